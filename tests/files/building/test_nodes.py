from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh.transformations import fix_rigid

from files.writers import POINTS, TRIANGLES
from meshclash.plugins import Node, Patch, ReadContext, build_scene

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
