import pytest

import meshclash as mc
from meshclash.files.reading import read_model


@pytest.fixture
def read(tmp_path):
    """Write a file, and read it as a model."""

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_model(tmp_path / name, **options)

    return read


@pytest.fixture
def refusal(read):
    """Why a file is unreadable."""

    def refusal(name, content, **options):
        with pytest.raises(mc.LoadError) as caught:
            read(name, content, **options)
        assert caught.value.path.endswith(name)
        return caught.value.reason

    return refusal
