"""Several files in one scene: units, up axes, names and notes."""

import pickle

import numpy as np
import pytest

import meshclash as mc
from files.boxes import MOUNT, box, clashing, names
from meshclash.files.combining import combine

CAD = {"units": "m", "display_units": "mm"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_without_a_unit_is_taken_in_the_display_unit(boxes, order):
    paths = [boxes("cad", box("a"), **CAD), boxes("bare", box("b", 5))]
    scene = mc.load(paths[::order])
    assert (scene.units, scene.display_units) == ("m", "mm")
    assert np.allclose(scene["b"].bounds[:, 0], [0.005, 0.006])
    (note,) = scene.notes
    assert (note.path, note.lossy) == (str(paths[1]), False)
    assert "in mm" in note.message
    assert "--assume-units" in note.message


def test_units_and_assume_units(boxes):
    cad, bare = boxes("cad", box("a"), **CAD), boxes("bare", box("b"))
    scene = mc.load(cad, bare, units="Centimetres", assume_units="in")
    assert (scene.units, scene.display_units, scene.notes) == ("cm", "mm", ())
    assert [part.bounds.max() for part in scene] == [100, 2.54]
    assert mc.load(bare, assume_units="in").display_units == "in"
    assert (mc.load(bare, bare).units, mc.load(bare, bare).notes) == (None, ())
    alone = mc.load(bare, units="mm")
    assert (alone.units, alone.bounds.max(), len(alone.notes)) == ("mm", 1, 1)


@pytest.mark.parametrize("first", "xyz")
@pytest.mark.parametrize("second", "xyz")
def test_up_axes_are_noted_or_aligned(boxes, first, second):
    paths = boxes("none", box("n")), boxes("a", box("a"), up=first), boxes("b", box("b"), up=second)
    left, turned = mc.load(paths), mc.load(paths, align_up=True)
    assert left.up == turned.up == first
    assert np.array_equal(left["b"].pose, np.eye(4))
    assert ["--align-up" in note.message for note in left.notes] == [True] * (first != second)
    rotation = turned["b"].pose
    assert rotation["xyz".index(first), "xyz".index(second)] == 1
    assert np.linalg.det(rotation) == 1
    assert len(turned.notes) == (first != second)


def test_unsplit_parts_have_the_same_names_with_and_without_split(boxes):
    paths = boxes("a", MOUNT), boxes("b", box("rib"), box("mount", 3)), boxes("c", MOUNT)
    assert names(mc.load(paths)) == ["mount", "rib", "mount_1", "mount_2"]
    scene = mc.load(paths, split=True)
    assert names(scene) == ["base", "rib_1", "rib", "mount_1", "base_1", "rib_2"]
    assert scene.select("mount") == ["base", "rib_1"]
    assert scene.select("mount_2") == ["base_1", "rib_2"]
    assert scene.select("b.boxes") == scene.select("b") == ["rib", "mount_1"]
    assert scene.select(str(paths[1])) == scene.select(f"{paths[1].parent.name}/b.boxes") != []
    assert scene.select("c/mount/r*") == ["rib_2"]


def test_an_ignored_pattern_does_not_spread_to_another_scene(boxes):
    first = mc.load(boxes("a", box("pin"), box("plate", 0.5), box("g", 9, children=[box("k")])))
    first.ignored |= {frozenset(["pi*", "pl*"]), frozenset(["g", "pin"])}
    both = combine([first, mc.load(boxes("b", box("pipe", 20), box("plug", 20.5)))])
    assert clashing(both) == {"pipe plug"}
    assert both.ignored == {frozenset(["pin", "plate"]), frozenset(["g", "pin"])}


def test_notes_and_missing_textures_survive(boxes, tmp_path):
    obj = tmp_path / "b.obj"
    obj.write_text("mtllib gone.mtl\no a\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    damaged = boxes("a", box("a"), lost="a solid is lost")
    scene = mc.load(damaged, obj)
    for twin in (scene, scene.copy(), pickle.loads(pickle.dumps(scene))):
        assert twin.notes[0] == mc.Note(str(damaged), "a solid is lost", lossy=True)
        assert [(note.path, note.lossy) for note in twin.notes[1:]] == [(str(obj), False)]
        assert twin.missing_textures == {"a_1": ("gone.mtl",)}
