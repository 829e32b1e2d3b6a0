"""The groups of an OBJ file under the option `split`."""

import numpy as np
import pytest
from trimesh import creation

from files import writers
from files.writers import surface, triangles
from meshclash.plugins import LoadOptions

BOX = creation.box()
SIDES = [np.flatnonzero(BOX.face_normals @ way > 0.5) for way in (*np.eye(3), *-np.eye(3))]
SPLIT = LoadOptions(split=True)


def group(name, shift=0, faces=slice(None)):
    """Some faces of a cube, with their own vertices and relative indices."""
    return f"g {name}\n".encode() + writers.obj(BOX.vertices + shift, BOX.faces[faces] - 9)


def by_sides(name, shift=0, sides=SIDES):
    return b"".join(group(f"{name}{n}", shift, each) for n, each in enumerate(sides))


@pytest.fixture
def bodies(read):
    def bodies(content):
        whole, split = read("a.obj", content).scene, read("a.obj", content, options=SPLIT).scene
        assert surface(triangles(split)) == surface(triangles(whole))
        return {part.name: len(part.mesh.faces) for part in split}

    return bodies


def test_groups_are_parts_only_when_split(read):
    content = b"o rig\n" + group("left") + b"usemtl red\n" + group("right", [0.75, 0.1, 0.2])
    assert [part.name for part in read("a.obj", content).scene] == ["rig"]
    scene = read("a.obj", content, options=SPLIT).scene
    assert [part.path for part in scene] == [("rig", "left"), ("rig", "right")]
    assert scene["right"].mesh.source_face.tolist() == list(range(12, 24))
    assert [len(part.mesh.materials) for part in scene] == [0, 1]
    assert [clash.depth for clash in scene.clashes()] == pytest.approx([0.25], rel=0.05)


@pytest.mark.parametrize("shift", [0, [1, 0, 0], [1, 1, 0]])
def test_closed_groups_stay_apart_where_their_vertices_coincide(bodies, shift):
    assert bodies(group("x") + group("y", shift)) == {"x": 12, "y": 12}


def test_groups_with_one_name_or_none(bodies):
    unnamed = writers.obj(BOX.vertices, BOX.faces)
    assert list(bodies(unnamed + group("bolt", 2) + group("bolt", 4))) == ["a.1", "bolt", "bolt_1"]


def test_groups_that_share_vertices_are_one_body(bodies):
    def faces(some):
        return writers.obj([], BOX.faces[some])

    halves = writers.obj(BOX.vertices, []) + b"g red\n" + faces(slice(6))
    rest = b"g blue\n" + faces(slice(6, 12))
    assert bodies(halves + rest) == {"a": 12}
    assert bodies(halves + group("other", 3) + rest) == {"red": 12, "other": 12}


@pytest.mark.parametrize("shift", [0, 0.5, [1, 0, 0], [1, 1, 0]])
def test_groups_that_close_each_others_seams_are_one_body(bodies, shift):
    assert bodies(by_sides("x") + by_sides("y", shift)) == {"x0": 12, "y0": 12}


def test_a_divided_surface_may_have_a_hole(bodies):
    assert bodies(by_sides("x", sides=SIDES[1:])) == {"a": 10}


@pytest.mark.parametrize("shift", [0, [0, 1, 0]])
def test_open_groups_that_do_not_close_each_other_stay_apart(bodies, shift):
    cup = np.concatenate(SIDES[1:])
    assert bodies(group("x", 0, cup) + group("y", shift, cup)) == {"x": 10, "y": 10}


def test_closed_groups_that_share_a_vertex_are_noted(read):
    second = np.where(BOX.faces == 0, 7, BOX.faces + 8)
    content = group("x") + b"g y\n" + writers.obj(BOX.vertices + 1, second)
    model = read("a.obj", content, options=SPLIT)
    assert len(model.scene) == 1
    assert "'y' shares vertices" in model.notes[0]
