import pytest


@pytest.fixture
def load(read):
    """Read an `Fbx`, and return its scene."""
    return lambda fbx, **options: read("model.fbx", fbx.content(), **options).scene
