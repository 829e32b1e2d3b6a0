import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from meshclash import geometry
from oracles.hard_cases import triangle_pairs, triangles_intersect

CORNER = np.array([[0, 0], [1, 0], [0, 1]])


def assert_axes_separate(found, a, b):
    """`a` and `b` are stacks of the shapes' corners."""
    projected_a, projected_b = (np.einsum("nkd,nd->nk", c - a[:, :1], found.axis) for c in (a, b))
    size = np.ptp(np.concatenate([a, b], axis=1), axis=1).max(axis=1)
    assert np.all(
        abs(projected_b.min(axis=1) - projected_a.max(axis=1) - found.gap) <= 1e-14 * size
    )
    assert_allclose(np.linalg.norm(found.axis, axis=1), ~found.hit)


def test_one_axis():
    interval = geometry.interval_on_axis(CORNER, [2, -3])
    assert (interval.low, interval.high) == (-3, 2)
    found = geometry.overlap_on_axis(CORNER, CORNER + [3, 1], [[-5, 0], [0, 1], [0, 0]])
    assert found.hit.tolist() == [False, True, True]
    assert (found.axis[0].tolist(), found.gap[0]) == ([1, 0], 2)


def test_hard_triangles_are_only_called_hits_within_rounding():
    pairs = triangle_pairs(1, 3200)
    found = geometry.separating_axis(pairs.a, pairs.b)
    assert found.hit[pairs.intersect].all()
    clear = np.isin(pairs.family, ["grid", "coplanar", "degenerate", "random"])
    assert np.array_equal(found.hit[clear], pairs.intersect[clear])
    assert_axes_separate(found, pairs.a, pairs.b)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_tiny_grid_triangles_of_which_many_are_segments(dimensions):
    a, b = np.random.default_rng(2).integers(0, 3, (2, 1500, 3, dimensions))
    a[::2, 2], b[::3, 1], b[::6, 2] = a[::2, 0], b[::3, 0], b[::6, 0]
    spatial = np.pad([a, b], [(0, 0)] * 3 + [(0, 3 - dimensions)]).astype(float)
    assert geometry.separating_axis(a, b).hit.tolist() == [*map(triangles_intersect, *spatial)]


def corners_of(half_extents, poses):
    signs = np.array([*itertools.product([-1, 1], repeat=half_extents.shape[-1])])
    linear, shift = poses[:, :-1, :-1], poses[:, None, :-1, -1]
    return (signs * half_extents[:, None]) @ linear.swapaxes(1, 2) + shift


@pytest.mark.parametrize("dimensions", [2, 3])
def test_sheared_boxes_against_the_hull_of_their_difference(dimensions):
    rng = np.random.default_rng(3)
    sizes = rng.uniform(0.1, 1, (2, 300, dimensions))
    poses = rng.normal(size=(2, 300, dimensions + 1, dimensions + 1))
    poses[..., -1, :] = np.eye(dimensions + 1)[-1]
    a, b = map(corners_of, sizes, poses)
    hulls = [ConvexHull((p[:, None] - q).reshape(-1, dimensions)) for p, q in zip(a, b)]
    gaps = np.array([hull.equations[:, -1].max() for hull in hulls])
    found = geometry.obb_obb(*sizes, *poses)
    assert 50 < found.hit.sum() < 250 and np.array_equal(found.hit, gaps <= 0)
    assert_axes_separate(found, a, b)


@pytest.mark.parametrize("twist", [0, 1e-16, 1e-13])
def test_boxes_with_parallel_edges(twist):
    rng = np.random.default_rng(4)
    first, second = np.tile(np.eye(4), (2, 500, 1, 1))
    first[:, :3, :3] = Rotation.from_quat(rng.normal(size=(500, 4))).as_matrix()
    second[:, :3, :3] = Rotation.from_rotvec(twist * rng.normal(size=(500, 3))).as_matrix()
    gaps = rng.choice([-1e-9, 1e-9], 500)
    second[:, :3, 3] = np.column_stack([2 + gaps, rng.uniform(-1, 1, (500, 2))])
    found = geometry.obb_obb([1, 2, 3], [1, 1, 1], first, first @ second)
    assert np.array_equal(found.hit, gaps < 0)


def test_boxes_that_touch_hit():
    assert geometry.obb_obb([1, 1], [2, 2], None, [[0, -1, 3], [1, 0, 3], [0, 0, 1]])
