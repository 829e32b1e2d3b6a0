"""`intersects` and `distance` of two meshes."""

from fractions import Fraction

import numpy as np
import pytest

import meshclash as mc
from oracles.convex import pose, rotation
from oracles.corpus import REPORTED
from oracles.hard_cases import triangle_pairs
from oracles.pairs import affine_poses, box, in_world, inside_out, joined, surface_gap
from oracles.points import face_distances, lumpy_ball, surface_distances

CUBE = box(-1, 1)


def triangle(corners):
    return mc.Mesh(corners, [[0, 1, 2]])


def test_surfaces_match_brute_force():
    rng = np.random.default_rng(0)
    a, b = mc.Mesh(*lumpy_ball(2)), joined(mc.Mesh(*lumpy_ball(1)), box((0, 0, 0), (3, 0.01, 0.1)))
    poses_a, poses_b = affine_poses(rng, 30, 1.2), affine_poses(rng, 30, 1.2)[::-1]
    expected = np.array([surface_gap(a, b, *poses) for poses in zip(poses_a, poses_b)])
    found = mc.distance(a, b, poses_a, poses_b, solid=False)
    assert 5 < np.count_nonzero(expected) < 25
    np.testing.assert_allclose(found.distance, expected, rtol=1e-11)
    assert (mc.intersects(a, b, poses_a, poses_b, solid=False) == (expected == 0)).all()
    np.testing.assert_allclose(np.linalg.norm(found.point_a - found.point_b, axis=1), expected)
    for mesh, *rows in (
        (a, poses_a, found.face_a, found.point_a),
        (b, poses_b, found.face_b, found.point_b),
    ):
        for matrix, face, point in zip(*rows):
            assert face_distances(in_world(mesh.vertices, matrix), mesh.faces, point)[face] < 1e-13


@pytest.mark.parametrize(
    ("scale", "origin", "apart"),
    [(1, 1e9, 3), (1e-30, 0, 3), (1e30, 0, 3), (1, 0, 1e4), (1, 0, 1e8)],
)
def test_any_size_and_position(scale, origin, apart):
    rng, mesh = np.random.default_rng(1), mc.Mesh(*lumpy_ball(1))
    for _ in range(4):
        pose_a = pose(np.full(3, origin), rotation(rng) * scale)
        pose_b = pose(origin + rotation(rng)[0] * apart * scale, rotation(rng) * scale)
        found = mc.distance(mesh, mesh, pose_a, pose_b)
        expected = surface_gap(mesh, mesh, pose_a, pose_b)
        assert found.distance == pytest.approx(expected, rel=1e-14, abs=2e-15 * origin)


def test_a_tiny_mesh_beside_a_large_mesh():
    mesh = mc.Mesh(*lumpy_ball(2))
    tiny = pose((1.5, 0.2, 0.1), np.eye(3) * 1e-9)
    expected = surface_distances(mesh.vertices, mesh.faces, in_world(CUBE.vertices, tiny)).min()
    assert mc.distance(mesh, CUBE, None, tiny).distance == pytest.approx(expected, abs=1e-14)


def test_distance_is_zero_exactly_where_hard_triangles_intersect():
    cases = triangle_pairs(0, 300)
    for a, b, expected in zip(map(triangle, cases.a), map(triangle, cases.b), cases.intersect):
        if not (a.degenerate[0] or b.degenerate[0]):
            assert mc.intersects(a, b) == expected
            assert (mc.distance(a, b).distance == 0) == expected


@pytest.mark.parametrize("name", [n for n, c in REPORTED.items() if c["kind"] == "mesh_mesh"])
def test_reported_meshes(name):
    a, b = (mc.Mesh(**REPORTED[name]["input"][key]) for key in "ab")
    expected = REPORTED[name]["expected"]
    for pair in ((a, b), (b, a)):
        assert mc.intersects(*pair, solid=False) == expected["surfaces_meet"]
        assert mc.distance(*pair, solid=False).distance == expected["surface_distance"]
        assert mc.intersects(*pair) is True
        assert mc.distance(*pair).distance == 0


def test_reported_near_miss():
    case = REPORTED["tri_near_miss"]
    a, b = (triangle(case["input"][key]) for key in "ab")
    assert not mc.intersects(a, b)
    assert mc.distance(a, b).distance == pytest.approx(case["expected"]["distance"], rel=1e-13)


HOLLOW = joined(box(-4, 4), inside_out(box(-2, 2)))
SHEET = mc.Mesh([[-9, -9, 0], [9, -9, 0], [0, 9, 0]], [[0, 1, 2]])


@pytest.mark.parametrize(
    ("a", "b", "distance"),
    [
        (box(-4, 4), CUBE, 0),
        (inside_out(box(-4, 4)), CUBE, 0),
        (HOLLOW, CUBE, 1),
        (HOLLOW, box(2.5, 3.5), 0),
        (HOLLOW, box(-3, 3), 0),
        (box(-4, 4), joined(box(10, 11), box(20, 21), CUBE), 0),
        (box(-20, 20), SHEET, 0),
        (SHEET, box((0, 0, 0.25), 1), 0.25),
        (mc.Mesh(box(-4, 4, 2).vertices, box(-4, 4, 2).faces[3:]), CUBE, 0),
    ],
    ids=[
        *("nested", "inside out", "cavity", "in the wall", "round the cavity", "last shell"),
        *("nested sheet", "over a sheet", "a hole in the surface"),
    ],
)
def test_containment(a, b, distance):
    for matrix in (np.eye(4), pose((1e6, 0, 5), -rotation(np.random.default_rng(2)))):
        for pair in ((a, b), (b, a)):
            assert mc.intersects(*pair, matrix, matrix) == (distance == 0)
            assert not mc.intersects(*pair, matrix, matrix, solid=False)
            found = mc.distance(*pair, matrix, matrix)
            assert found.distance == pytest.approx(distance, abs=1e-9)
    if not distance:
        point = mc.distance(a, b).point_a
        assert a.contains(point) and b.contains(point)


def test_containment_is_exact_within_a_rounding_of_the_surface():
    """A sheet that rests on a cube is rotated with it, and rounding puts it on either side."""
    rng, sides = np.random.default_rng(3), set()
    sheet = triangle([[0.9, 0.5, 1], [0.5, 0.3, 1], [0.8, 0.1, 1]])
    below = face_distances(CUBE.vertices, CUBE.faces, sheet.vertices.mean(axis=0)).argmin()
    for _ in range(80):
        matrix = pose(rng.normal(size=3), rotation(rng))
        exact = np.vectorize(Fraction, otypes=[object])
        p, q, r = exact(in_world(CUBE.vertices[CUBE.faces[below]], matrix))
        offsets = (exact(in_world(sheet.vertices, matrix)) - p) @ np.cross(q - p, r - p)
        assert mc.intersects(CUBE, sheet, matrix, matrix) == (min(offsets) <= 0)
        sides.add((min(offsets) > 0, max(offsets) < 0))
    assert len(sides) == 3


def test_max_distance_and_tolerance():
    poses = [pose((x, 0, 0)) for x in (1, 2.25, 2.5, 3)]
    found = mc.distance(CUBE, CUBE, None, poses, max_distance=0.5)
    assert found.distance.tolist() == [0, 0.25, 0.5, np.inf]
    assert np.isnan(found.point_a[3]).all() and found.face_a[3] == -1
    assert mc.distance(CUBE, box(-4, 4), max_distance=0).distance == 0
    assert mc.intersects(CUBE, CUBE, None, poses, tolerance=0.25).tolist() == [1, 1, 0, 0]
    assert mc.distance(CUBE, CUBE, None, poses, tolerance=0.25).distance.tolist() == [0, 0, 0.5, 1]


@pytest.mark.parametrize("a", [CUBE, mc.Box([1, 1, 1])], ids=["mesh", "shape"])
@pytest.mark.parametrize("b", [CUBE, mc.Box([1, 1, 1])], ids=["mesh", "shape"])
def test_results_have_the_shape_of_the_poses(a, b):
    left = np.array([[pose((-x, 0, 0))] for x in (0, 2)], np.float32)
    right = [pose((x, 0, 0)).tolist() for x in (1, 3, 5)]
    np.testing.assert_allclose(mc.distance(a, b, left, right).distance, [[0, 1, 3], [1, 3, 5]])
    assert mc.distance(a, b, left, right).point_b.shape == (2, 3, 3)
    assert mc.intersects(a, b, left, right).tolist() == [[True, False, False], [False] * 3]
    assert mc.intersects(a, b) is True and type(mc.distance(a, b).distance) is float
    none = np.empty((0, 4, 4))
    assert mc.intersects(a, b, none).shape == mc.distance(a, b, None, none).distance.shape == (0,)
    assert mc.sweep(a, b, [1, 0, 0], none).hit.shape == (0,)


@pytest.mark.parametrize("other", [CUBE, mc.Sphere(1)], ids=["mesh", "shape"])
@pytest.mark.parametrize("faces", [np.empty((0, 3), int), [[0, 1, 1]]], ids=["empty", "no area"])
def test_a_mesh_without_a_surface_intersects_nothing(faces, other):
    nothing = mc.Mesh([[0, 0, 0], [3, 0, 0]], faces)
    for pair in ((nothing, other), (other, nothing)):
        assert not mc.intersects(*pair)
        assert mc.distance(*pair).distance == np.inf
        assert not mc.sweep(*pair, [1, 0, 0])


def test_threads_change_nothing():
    mesh, poses = mc.Mesh(*lumpy_ball(2)), affine_poses(np.random.default_rng(4), 200, 1.5)
    answers = []
    for count in (1, 3):
        mc.set_threads(count)
        answers.append((mc.intersects(mesh, mesh, poses), mc.distance(mesh, mesh, poses).point_a))
    mc.set_threads(None)
    np.testing.assert_equal(*answers)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mc.intersects(CUBE, "cube"), "b must be a Mesh or a convex shape, not str"),
        (lambda: mc.distance(CUBE, CUBE, np.eye(3)), "pose_a must have shape"),
        (lambda: mc.distance(CUBE, CUBE, None, np.diag([1, 1, 0, 1])), "pose_b is singular"),
        (lambda: mc.intersects(CUBE, CUBE, pose((np.nan, 0, 0))), r"pose_a\[0, 3\] is nan"),
        (lambda: mc.intersects(CUBE, CUBE, [np.eye(4)] * 2, [np.eye(4)] * 3), "do not broadcast"),
        (lambda: mc.distance(CUBE, CUBE, max_distance=-1), "max_distance must be"),
        (lambda: mc.intersects(CUBE, CUBE, tolerance=-1), "tolerance must be"),
        (lambda: mc.sweep(CUBE, CUBE, [np.inf, 0, 0]), r"displacement\[0\] is inf"),
        (lambda: mc.distance(CUBE, triangle(np.full((3, 3), np.nan))), "vertex 0 of the mesh"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(mc.ArgumentError, match=message):
        call()
