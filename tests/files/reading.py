"""Helpers and fixtures that read a file with the installed plugins' readers."""

import pytest

import meshclash as mc
from meshclash.files import reading
from meshclash.plugins import discovery


def read_model(path, readers=(), **options):
    """Read a model. `readers` are asked before the installed ones."""
    return reading.read_model(path, readers=(*readers, *discovery.readers()), **options)


@pytest.fixture
def read(tmp_path):
    """Write a file, and read it as a model."""

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_model(tmp_path / name, **options)

    return read


@pytest.fixture
def refusal(read):
    """Write a file that must be unreadable, and return the reason."""

    def refusal(name, content, **options):
        with pytest.raises(mc.LoadError) as caught:
            read(name, content, **options)
        assert caught.value.path.endswith(name)
        return caught.value.reason

    return refusal
