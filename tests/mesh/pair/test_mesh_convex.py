"""`intersects` and `distance` where one or both are convex shapes."""

import numpy as np
import pytest

import meshclash as mc
from oracles.convex import pose, rotation, support_value
from oracles.pairs import affine_poses, box, in_world, inside_out, joined
from oracles.points import lumpy_ball, surface_distances

SHAPES = [
    mc.Sphere(0.6),
    mc.Box([0.2, 0.5, 0.9]),
    mc.Capsule(0.3, 0.8),
    mc.Cylinder(0.5, 0.4),
    mc.Cone(0.6, 0.7),
    mc.Hull(np.random.default_rng(0).normal(size=(20, 3)) * 0.4 + 0.3),
]


def kind(shape):
    return type(shape).__name__


@pytest.mark.parametrize("shape", SHAPES, ids=kind)
def test_matches_every_face_taken_alone(shape):
    rng, mesh = np.random.default_rng(1), mc.Mesh(*lumpy_ball(2))
    poses, own = affine_poses(rng, 24, 1.2), affine_poses(rng, 24, 0.1)[::-1]
    faces = [mc.Hull(corners) for corners in mesh.vertices[mesh.faces]]
    expected = np.min([mc.gjk.distance(face, shape, own, poses).distance for face in faces], axis=0)
    expected[
        mesh.contains([in_world(shape.vertices[:1], m)[0] for m in np.linalg.inv(own) @ poses])
    ] = 0
    assert 3 < np.count_nonzero(expected) < 21
    forth, back = mc.distance(mesh, shape, own, poses), mc.distance(shape, mesh, poses, own)
    np.testing.assert_allclose([forth.distance, back.distance], [expected] * 2, atol=1e-8)
    np.testing.assert_allclose(
        np.linalg.norm(forth.point_a - forth.point_b, axis=1), expected, atol=1e-8
    )
    np.testing.assert_equal(forth.point_a, back.point_b)
    assert (forth.face_a[expected > 0] >= 0).all() and (forth.face_b == -1).all()
    assert (mc.intersects(shape, mesh, poses, own) == (expected == 0)).all()


@pytest.mark.parametrize("origin", [0, 1e7])
def test_a_ball_against_the_closed_form(origin):
    mesh, centres = mc.Mesh(*lumpy_ball(3)), np.random.default_rng(2).normal(size=(60, 3)) * 0.7
    poses, mesh_pose = [pose(origin + centre) for centre in centres], pose(np.full(3, origin))
    distances = np.maximum(surface_distances(mesh.vertices, mesh.faces, centres) - 0.1, 0)
    inside, ball = mesh.contains(centres), mc.Sphere(0.1)
    assert (inside & (distances > 0)).any()
    for solid, expected in ((False, distances), (True, np.where(inside, 0, distances))):
        found = mc.distance(mesh, ball, mesh_pose, poses, solid=solid).distance
        np.testing.assert_allclose(found, expected, atol=1e-9 + 1e-15 * origin)


@pytest.mark.parametrize("shape", SHAPES, ids=kind)
@pytest.mark.parametrize("room", [box(-3, 3), mc.Box([3, 3, 3])], ids=kind)
def test_a_shape_within_a_box(room, shape):
    for matrix in affine_poses(np.random.default_rng(3), 3, 0.3):
        expected = 3 - max(support_value(shape, matrix, axis) for axis in (*np.eye(3), *-np.eye(3)))
        assert mc.intersects(room, shape, None, matrix)
        assert not mc.intersects(shape, room, matrix, solid=False)
        found = mc.distance(room, shape, None, matrix, solid=False)
        assert found.distance == pytest.approx(expected, abs=1e-8)
        assert np.abs(found.point_a).max() == pytest.approx(3)


def test_a_shape_in_a_cavity():
    hollow = joined(box(-4, 4), inside_out(box(-2, 2)))
    assert mc.distance(hollow, mc.Cylinder(1, 1.5)).distance == pytest.approx(0.5)


def test_a_mesh_within_a_ball():
    mesh, ball = mc.Mesh(*lumpy_ball(3)), mc.Sphere(2)
    assert mc.intersects(mesh, ball) and not mc.intersects(mesh, ball, solid=False)
    expected = 2 - np.linalg.norm(mesh.vertices, axis=1).max()
    assert mc.distance(ball, mesh, solid=False).distance == pytest.approx(expected)
    with_satellite = joined(mesh, box((2.1, -1, -1), 3))
    assert mc.distance(with_satellite, ball, solid=False).distance == pytest.approx(0.1)


@pytest.mark.parametrize("cube", [box(-1, 1), mc.Box([1, 1, 1])], ids=kind)
def test_surfaces_that_cross_share_the_point(cube):
    rng = np.random.default_rng(4)
    for radius in (1.05, 1.3, 1.6):
        centre = rotation(rng)[0] * 0.1
        found = mc.distance(cube, mc.Sphere(radius), None, pose(centre), solid=False)
        assert found.distance == 0 and (found.point_a == found.point_b).all()
        assert np.abs(found.point_a).max() == pytest.approx(1, abs=1e-7)
        assert np.linalg.norm(found.point_a - centre) == pytest.approx(radius, abs=1e-7)


def test_solids_that_overlap_share_the_point():
    found = mc.distance(mc.Box([2, 2, 0.01]), mc.Sphere(1), None, pose((0.3, 0, 0.2)))
    assert found.distance == 0 and (found.point_a == found.point_b).all()
    assert (
        abs(found.point_a[2]) <= 0.01 + 1e-9 and np.linalg.norm(found.point_a - (0.3, 0, 0.2)) <= 1
    )


def test_tolerance_and_max_distance():
    cube, ball, beside = box(-1, 1), mc.Sphere(1), pose((2.25, 0, 0))
    assert mc.intersects(cube, ball, None, pose((2, 0, 0)))
    assert not mc.intersects(cube, ball, None, beside)
    assert mc.intersects(cube, ball, None, beside, tolerance=0.3)
    for a in (cube, mc.Box([1, 1, 1])):
        assert mc.distance(a, ball, None, beside, max_distance=0.2).distance == np.inf
        assert mc.distance(a, ball, None, beside, max_distance=0.25).distance == 0.25


def broken_support(direction, parameters):
    """Support a point, but fail in a band of directions too narrow for the constructor's check."""
    return np.nan if 1e-9 < abs(direction[0]) < 1e-3 else 0.0, 0.0, 0.0


def test_a_support_function_that_fails_is_named():
    mesh = mc.Mesh([[-1, 0, -1], [1, 0, -1], [0, 0, 2]], [[0, 1, 2]])
    shape, beside = mc.SupportShape(broken_support), pose((0.001, 3, 0))
    with pytest.raises(mc.ArgumentError, match="support function failed"):
        mc.distance(mesh, shape, None, beside)
    with pytest.raises(mc.ArgumentError, match="support function failed"):
        mc.sweep(mesh, shape, [0, 3, 0], None, beside)
