"""A scene's record of everything but its parts survives each way of copying or joining it."""

import copy
import pickle
from dataclasses import dataclass

import pytest

import meshclash as mc
from meshclash.scene.info import SceneInfo

TRIANGLE = mc.Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])


def pairs(*names):
    return frozenset(map(frozenset, names))


@pytest.fixture
def scene():
    scene = mc.Scene([mc.Part(name, TRIANGLE) for name in "abc"])
    scene.units = "mm"
    scene.ignored.add(frozenset("ab"))
    return scene


@pytest.mark.parametrize(
    "duplicate",
    [
        mc.Scene.copy,
        copy.deepcopy,
        lambda scene: pickle.loads(pickle.dumps(scene)),
        lambda scene: scene.with_parts(scene.parts[:2]),
    ],
)
def test_a_duplicate_keeps_the_info_and_is_independent(scene, duplicate):
    twin = duplicate(scene)
    assert twin._info == SceneInfo(units="mm", ignored=pairs("ab"))
    twin.units = "m"
    twin.ignored.clear()
    assert (scene.units, scene.ignored) == ("mm", pairs("ab"))


def test_with_parts_holds_only_the_given_parts(scene):
    assert scene.with_parts([scene["c"]]).parts == [scene["c"]]
    assert len(scene) == 3


def test_assigning_the_unit_keeps_the_same_ignored_set(scene):
    ignored, before = scene.ignored, scene._info
    scene.units = "m"
    ignored.add(frozenset("bc"))
    assert scene._info == SceneInfo(units="m", ignored=pairs("ab", "bc"))
    assert before == SceneInfo(units="mm", ignored=pairs("ab"))


def test_renaming_drops_pairs_with_an_unknown_part():
    info = SceneInfo(units="mm", ignored=pairs("ab", "ac"))
    assert info.renamed({"a": "x", "b": "y"}) == SceneInfo(units="mm", ignored=pairs("xy"))


def test_merging_handles_each_field_by_its_type():
    @dataclass(frozen=True, kw_only=True)
    class Wider(SceneInfo):
        notes: tuple[str, ...] = ()

    infos = [
        Wider(ignored=pairs("ab"), notes=("first",)),
        Wider(units="mm", notes=("second",)),
        Wider(units="m", ignored=pairs("cd")),
    ]
    expected = Wider(units="mm", ignored=pairs("ab", "cd"), notes=("first", "second"))
    assert Wider.merged(infos) == expected
    assert Wider.merged([]) == Wider()
