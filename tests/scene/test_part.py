import pickle
from dataclasses import replace

import pytest

import meshclash as mc
from files.boxes import CUBE


def test_only_a_default_path_follows_the_name():
    assert replace(pickle.loads(pickle.dumps(mc.Part("a", CUBE))), name="b").path == ("b",)
    assert replace(mc.Part("a", CUBE, path=["g", "a"]), name="b").path == ("g", "a")


def test_metadata_is_a_read_only_copy():
    given = {"id": "1"}
    part = mc.Part("a", CUBE, metadata=given)
    given.clear()
    assert pickle.loads(pickle.dumps(part)).metadata == {"id": "1"}
    with pytest.raises(TypeError):
        part.metadata["id"] = "2"


@pytest.mark.parametrize(
    "bad", [{"path": "a/b"}, {"path": ()}, {"path": [1]}, {"metadata": {"id": 1}}, {"metadata": []}]
)
def test_a_bad_path_or_metadata_is_named(bad):
    with pytest.raises(mc.ArgumentError, match=f"the {next(iter(bad))} of 'a'"):
        mc.Part("a", CUBE, **bad)
