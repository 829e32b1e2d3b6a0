from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh.transformations import fix_rigid

import meshclash as mc
from files.boxes import CUBE, at, names
from files.writers import POINTS, TRIANGLES
from meshclash.plugins import LoadOptions, Node, Patch, ReadContext, build_scene

MESH = Patch(POINTS.tolist(), TRIANGLES.tolist()).to_mesh()


def build(*roots, **options):
    return build_scene(ReadContext(Path("model.xyz")), roots, **options)


def test_a_node_with_two_parents_is_instanced_in_each():
    bolt = Node("bolt", mesh=MESH)
    roots = Node("lid", children=[bolt]), Node("base", children=[bolt]), Node(mesh=MESH)
    assert [part.name for part in build(*roots)] == ["bolt", "bolt_1", "model"]
    scene = build(*roots, qualify_names=True)
    assert [part.name for part in scene] == ["bolt@lid", "bolt@base", "model"]
    assert all(part.mesh is MESH for part in scene)


@pytest.mark.parametrize(
    ("units", "symbol", "scale"),
    [(None, None, 1), ("Millimetres", "mm", 1), (0.0254, "in", 1), (0.5, "m", 0.5)],
)
def test_a_unit_is_given_by_its_name_or_its_size(units, symbol, scale):
    scene = build(Node(mesh=MESH), units=units)
    assert (scene.units, scene["model"].pose[0, 0]) == (symbol, scale)


@pytest.mark.parametrize("digits", [3, 7, 16])
def test_a_rounded_rotation_is_made_rigid_as_trimesh_does(digits):
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec([1, 2, 3]).as_matrix().round(digits), [4, 5, 6]]
    (part,) = build(Node("a", matrix, MESH))
    assert np.array_equal(part.pose, fix_rigid(matrix, 1e-5))
    assert np.array_equal(part.pose, matrix) == (digits != 7)


def built(*roots, **options):
    return build_scene(ReadContext(Path("a.xyz"), options=LoadOptions(**options)), roots, 0.5)


def test_a_part_takes_its_path_metadata_and_visibility_from_the_tree():
    door = Node("door", children=[Node(mesh=CUBE, metadata={"a": "b"})], metadata={"id": "1"})
    door.children.append(Node("knob", mesh=CUBE))
    scene = built(Node("site", children=[door], visible=False), Node(mesh=CUBE))
    assert [(part.name, part.path, part.metadata, part.visible) for part in scene] == [
        ("door", ("site", "door"), {"id": "1", "a": "b"}, False),
        ("knob", ("site", "door", "knob"), {}, False),
        ("a", ("a",), {}, True),
    ]


def test_an_absolute_node_ignores_its_ancestors_but_not_the_unit():
    (part,) = built(Node("g", at(8), children=[Node("skin", at(2), CUBE, absolute=True)]))
    assert part.bounds[:, 0].tolist() == [1, 1.5]


def test_bodies_are_parts_only_under_split():
    bodies = [Node("pin", mesh=CUBE), Node("pin", at(2), CUBE), Node(mesh=CUBE)]
    mount = Node("mount", at(4), CUBE, metadata={"id": "7"}, bodies=bodies)
    roots = mount, Node("pin", mesh=CUBE, bodies=bodies[:1])
    assert names(built(*roots)) == ["mount", "pin"]
    scene = built(*roots, split=True)
    assert names(scene) == ["pin_2", "pin_1", "mount.3", "pin"]
    assert scene.select("mount") == names(scene)[:3]
    assert scene["pin_1"].path == ("mount", "pin_1")
    assert scene["pin_1"].metadata == {"id": "7/pin_1", "body_of": "mount"}
    assert scene["pin_1"].bounds[0, 0] == 3


def test_a_pose_is_made_rigid_only_if_that_moves_no_vertex_far():
    scale = np.diag([1 + 4e-7, 1 + 4e-7, 1, 1])
    far = mc.Mesh(CUBE.vertices + 5e6, CUBE.faces)
    roots = [Node("near", scale, CUBE), Node("far", scale, far)]
    scene = build_scene(ReadContext(Path("a.xyz")), roots)
    assert np.array_equal(scene["near"].pose, np.eye(4))
    assert np.array_equal(scene["far"].pose, scale)


def test_precision_survives_joining_and_flattening():
    patches = [Patch(CUBE.vertices, CUBE.faces, precision=each) for each in (0, None, 1e-3)]
    assert Patch.join(patches[:2]).to_mesh().precision == CUBE.precision > 0
    mesh = Patch.join(patches).to_mesh()
    (flat,) = built(Node("a", np.diag([8.0, 2, 0, 1]), mesh))
    assert (mesh.precision, flat.mesh.precision) == (1e-3, 4e-3)
