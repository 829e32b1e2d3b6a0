from importlib.util import find_spec

import pytest

import meshclash as mc
from oracles.formats.usd import METRES, layer


@pytest.fixture(autouse=True)
def _needs_the_extra():
    if find_spec("pxr") is None:
        pytest.skip("the extra usd is not installed")


@pytest.fixture
def load(tmp_path):
    """Write prims as the layer `models/model.usda`, and load it."""
    (tmp_path / "models").mkdir()

    def load(*prims, header=METRES, **options):
        (tmp_path / "models/model.usda").write_text(layer(*prims, header=header))
        return mc.load(tmp_path / "models/model.usda", **options)

    return load
