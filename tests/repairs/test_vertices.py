"""What a mesh holds besides its shape goes through a repair."""

import numpy as np
import pytest

import meshclash as mc
from oracles.damage import block, damaged
from oracles.faults import ball, box, flipped, nudged, of_triangles, triangles

MATERIALS = [mc.Material(name=axis) for axis in "xyz"]


def sides(mesh):
    """For each face of a box, the axis of its side. A face without area counts as x."""
    return np.abs(mesh.face_normals).argmax(axis=1)


def painted(mesh):
    """The UVs and colours of each corner: linear on each side of a box, with seams between."""
    corners, side = triangles(mesh), sides(mesh)[:, None, None]
    return corners[..., :2] + corners[..., 2:] + 10 * side, (corners + 2 + side) / 8


@pytest.mark.parametrize("seed", range(4))
def test_uvs_colours_and_materials_stay_on_their_sides(seed):
    broken = damaged(block(), seed, each=6)
    uv, colors = painted(broken)
    mended = mc.repair(
        of_triangles(
            triangles(broken),
            uv=uv.reshape(-1, 2),
            colors=colors.reshape(-1, 3),
            materials=MATERIALS,
            face_material=sides(broken),
            precision=1e-9,
        )
    ).mesh
    uv, colors = painted(mended)
    assert mended.uv[mended.faces] == pytest.approx(uv, abs=1e-5)
    assert mended.colors[mended.faces, :3] == pytest.approx(colors, abs=1e-5)
    assert (mended.face_material == sides(mended)).all()
    assert (mended.materials, mended.precision) == (tuple(MATERIALS), 1e-9)


@pytest.mark.parametrize("normals_are_right", [True, False])
def test_normals_end_up_looking_outward(normals_are_right):
    broken = flipped(box(), [0, 1, 2, 3, 4, 5, 6])
    normals = np.repeat((box() if normals_are_right else broken).face_normals, 3, axis=0)
    mended = mc.repair(of_triangles(triangles(broken)[:-1], normals=normals[:-3])).mesh
    assert (mended.normals[mended.faces] == box().face_normals[:, None]).all()


def test_source_faces_follow_their_faces():
    corners = triangles(ball())
    mesh = of_triangles(np.concatenate([corners[:1], corners]), source_face=np.arange(321) + 7)
    assert mc.repair(mesh).mesh.source_face.tolist() == [7, *range(9, 328)]


def test_the_sides_of_a_crack_share_a_vertex():
    points, faces = np.unique(nudged(box(), 1e-8).vertices, axis=0, return_inverse=True)
    mended = mc.repair(mc.Mesh(points, faces.reshape(-1, 3))).mesh
    assert sorted(mended.vertices.tolist()) == sorted(box().vertices.tolist())
