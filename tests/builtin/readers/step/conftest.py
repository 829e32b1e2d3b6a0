from importlib.util import find_spec

import pytest

import meshclash as mc


@pytest.fixture(autouse=True)
def _needs_cascadio():
    if find_spec("cascadio") is None:
        pytest.skip("the cad extra is absent")


@pytest.fixture
def load(tmp_path):
    """Write a STEP file's text, and load it."""

    def load(text, **options):
        (tmp_path / "a.step").write_bytes(text.encode() if isinstance(text, str) else text)
        return mc.load(tmp_path / "a.step", **options)

    return load
