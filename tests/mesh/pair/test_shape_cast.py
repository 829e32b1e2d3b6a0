import numpy as np
import pytest
from scipy.spatial import ConvexHull

import meshclash as mc
from oracles.convex import entry_distance, pose, rotation
from oracles.pairs import affine_poses, box, in_world, inside_out, joined
from oracles.points import lumpy_ball

CUBES = [box(-1, 1), box(-1, 1, 2), mc.Box([1, 1, 1])]
EACH_A = pytest.mark.parametrize("a", CUBES, ids=["mesh", "fine mesh", "shape"])
EACH_B = pytest.mark.parametrize("b", CUBES, ids=["mesh", "fine mesh", "shape"])


def cluster(rng, count):
    """Return the points of some convex pieces, and one mesh of all their hulls."""
    pieces = [rng.normal(size=(12, 3)) * 0.3 + rng.normal(size=3) * 0.7 for _ in range(count)]
    return pieces, joined(*(mc.Mesh(points, ConvexHull(points).simplices) for points in pieces))


@pytest.mark.parametrize("hull", [None, 0, 1], ids=["meshes", "a is a shape", "b is a shape"])
def test_matches_the_minkowski_differences(hull):
    rng = np.random.default_rng(0)
    operands = [cluster(rng, 1 if index == hull else 4) for index in range(2)]
    a, b = (mc.Hull(p[0]) if index == hull else m for index, (p, m) in enumerate(operands))
    poses_a, poses_b = affine_poses(rng, 45, 0.3), affine_poses(rng, 45, 0.3)[::-1]
    starts = np.array([rotation(rng)[0] * 8 for _ in poses_a])
    poses_a[:, :3, 3] += starts
    moves = rng.normal(size=starts.shape) * 0.7 - starts * rng.uniform(0.7, 1.5, (45, 1))
    expected = [
        min(
            entry_distance(
                np.zeros((1, 3)),
                move[None],
                (in_world(q, pose_b)[:, None] - in_world(p, pose_a)).reshape(-1, 3),
            )[0]
            for p in operands[0][0]
            for q in operands[1][0]
        )
        for pose_a, pose_b, move in zip(poses_a, poses_b, moves)
    ]
    found = mc.sweep(a, b, moves, poses_a, poses_b)
    assert 8 < found.hit.sum() < 40
    np.testing.assert_allclose(found.distance, expected, atol=1e-8)
    assert np.isnan(found.point[~found.hit]).all()

    hit = found.hit
    directions = moves[hit] / np.linalg.norm(moves[hit], axis=1, keepdims=True)
    poses_a[hit, :3, 3] += directions * (found.distance[hit, None] - 1e-6)
    before = mc.distance(a, b, poses_a[hit], poses_b[hit])
    np.testing.assert_allclose(before.point_b, found.point[hit], atol=1e-4)
    normals = (before.point_a - before.point_b) / before.distance[:, None]
    np.testing.assert_allclose(normals, found.normal[hit], atol=1e-4)


@EACH_A
@EACH_B
def test_the_rules_of_a_cast(a, b):
    def sweep(start, move):
        return mc.sweep(a, b, move, pose(start))

    assert sweep((-5, 0, 0), (3, 0, 0)).distance == pytest.approx(3)  # at the very end
    assert not sweep((-5, 0, 0), (2.999, 0, 0))
    assert sweep((-5, 2, 0), (9, 0, 0)).distance == pytest.approx(3)  # grazing
    assert not sweep((-5, 2.000001, 0), (9, 0, 0))
    assert not sweep((-5, 0, 0), (0, 0, 0)) and not sweep((-5, 0, 0), (-9, 0, 0))
    for start, move in (((-2, 0, 0), (-1, 0, 0)), ((0.5, 0.3, 0.1), (0, 0, 0))):
        assert sweep(start, move).distance == 0 and not sweep(start, move).normal.any()
    assert sweep((-1e9, 0.3, 0), (2e9, 0, 0)).distance == pytest.approx(1e9 - 2, abs=1e-5)


@EACH_A
def test_a_flat_landing_has_the_floors_normal(a):
    rng, floor = np.random.default_rng(1), box((-8, -8, -1), (8, 8, 0), 4)
    turn = pose((100, 0, 0), rotation(rng))
    moves = np.column_stack([rng.integers(-4, 5, (40, 2)), np.full(40, -2)])
    found = mc.sweep(a, floor, moves @ turn[:3, :3].T, turn @ pose((0, 0, 2)), turn)
    np.testing.assert_allclose(found.distance, np.linalg.norm(moves, axis=1) / 2)
    np.testing.assert_allclose(found.normal, np.tile(turn[:3, 2], (40, 1)), atol=1e-12)


@EACH_A
def test_enclosure_and_cavities(a):
    enclosed = mc.sweep(a, box(-4, 4), (1, 0, 0))
    assert (
        enclosed.distance == 0 and not enclosed.normal.any() and np.abs(enclosed.point).max() <= 1
    )
    in_cavity = mc.sweep(a, joined(box(-4, 4), inside_out(box(-3, 3))), (0, 9, 0))
    assert in_cavity.distance == pytest.approx(2)
    np.testing.assert_allclose(in_cavity.normal, (0, -1, 0), atol=1e-9)


def test_a_point_is_a_ray():
    rng, mesh = np.random.default_rng(2), mc.Mesh(*lumpy_ball(3))
    starts = np.array([rotation(rng)[0] * 3 for _ in range(50)])
    moves = 2 * (rng.normal(size=starts.shape) * 0.7 - starts)
    rays = mesh.raycast(starts, moves, t_max=1)
    found = mc.sweep(mc.Sphere(0), mesh, moves, [pose(start) for start in starts])
    np.testing.assert_allclose(found.distance, rays.t * np.linalg.norm(moves, axis=1))
    np.testing.assert_allclose(found.point, rays.point, atol=1e-9)
    np.testing.assert_allclose(found.normal, rays.normal, atol=1e-6)


def test_nothing_tunnels_through_a_sheet():
    sheet = mc.Mesh([[-9, -9, 0], [9, -9, 0], [0, 9, 0]], [[0, 1, 2]])
    for bullet in (box(-1e-4, 1e-4), mc.Sphere(1e-4)):
        found = mc.sweep(bullet, sheet, (0, 0, 1e5), pose((0, 0, -100)))
        assert found.distance == pytest.approx(100 - 1e-4, abs=1e-9)
