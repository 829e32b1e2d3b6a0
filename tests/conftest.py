import pytest
from hypothesis import settings

from oracles.corpus import CORPUS
from workspace import Workspace, forget_plugins

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real models. Tests that ask for it skip where it is absent."""
    if not CORPUS.is_dir():
        pytest.skip("the model corpus is absent")
    return CORPUS


@pytest.fixture
def workspace(tmp_path, monkeypatch, capfd):
    yield Workspace(tmp_path, monkeypatch, capfd)
    forget_plugins()
