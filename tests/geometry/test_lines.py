import numpy as np
import pytest
from numpy.testing import assert_allclose

from meshclash import geometry
from oracles.nearest import segment_to_segment

X = [1, 0, 0]
FAR = 2**20  # further than any two of these small lines come closest


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    ("query", "first", "last"),
    [("segment_segment", 0, 1), ("ray_ray", 0, FAR), ("line_line", -FAR, FAR)],
)
def test_small_lines_against_rationals(query, first, last, dimensions):
    a, u, b, v = (
        np.random.default_rng(1).integers(-1, 2, (4, 400, dimensions)) * [1, 2, 1][:dimensions]
    )
    given = (a, a + u, b, b + v) if last == 1 else (a, u, b, v)
    found = getattr(geometry, query)(*given)
    segments = zip(a + first * u, a + last * u), zip(b + first * v, b + last * v)
    distances = np.array([*map(segment_to_segment, *segments)])
    assert np.array_equal(found.hit, distances == 0)
    assert_allclose(found.distance, distances)
    assert_allclose(found.point_a, a + found.t_a[:, None] * u, atol=1e-14)
    assert_allclose(found.point_b, b + found.t_b[:, None] * v, atol=1e-14)
    assert_allclose(np.linalg.norm(found.point_a - found.point_b, axis=1), distances, atol=1e-14)
    assert all(first <= t <= last for t in (*found.t_a, *found.t_b))


@pytest.mark.parametrize(
    ("origin", "direction", "kind", "hit"),
    [
        ([2, -3, 0], [0, 1, 0], "meeting", True),
        ([2, 3, 0], [0, 1, 0], "apart", False),
        ([2, -3, 1e-80], [0, 1, 0], "skew", False),
        ([0, 1, 0], [-2, 0, 0], "parallel", False),
        ([0, 0, 0], [-2, 0, 0], "coincident", True),
        ([-1, 0, 0], [-2, 0, 0], "coincident", False),
    ],
)
def test_how_two_rays_lie(origin, direction, kind, hit):
    found = geometry.ray_ray([0, 0, 0], X, origin, direction)
    assert (found.kind, found.hit) == (kind, hit)


def test_a_tolerance_lets_rounded_lines_intersect():
    point, u, v = np.random.default_rng(2).normal(size=(3, 50, 3))
    lines = point - 3 * u, u, point + 2 * v, v
    assert set(geometry.line_line(*lines).kind) == {"skew"}
    found = geometry.line_line(*lines, tolerance=1e-12)
    assert found.hit.all() and set(found.kind) == {"meeting"}
    assert_allclose([found.t_a, found.t_b], [[3] * 50, [-2] * 50])


def test_lines_one_rounding_from_parallel_intersect_where_they_should():
    found = geometry.line_line([0, 1], [1, 1], [0, 0], [1, 1 + 2.0**-52])
    assert found.kind == "meeting" and found.t_a == pytest.approx(2.0**52)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_planes_intersect_where_least_squares_says(dimensions):
    rng = np.random.default_rng(3)
    normals, offsets = rng.normal(size=(50, 2, dimensions)), rng.normal(size=(50, 2))
    found = geometry.plane_plane(normals[:, 0], offsets[:, 0], normals[:, 1], offsets[:, 1])
    assert set(found.kind) == {"meeting"}
    assert_allclose(found.point, [np.linalg.lstsq(*pair)[0] for pair in zip(normals, offsets)])
    assert_allclose(normals @ found.direction[..., None], 0, atol=1e-14)
    assert_allclose(np.linalg.norm(found.direction, axis=1), dimensions - 2)


def test_implicit_lines_that_are_parallel_or_coincide():
    found = geometry.plane_plane([3, 4], 25, [-9, -12], [-75, np.nextafter(-75, 0)])
    assert found.kind.tolist() == ["coincident", "parallel"] and found.hit.tolist() == [True, False]
    assert_allclose(found.point, [[3, 4], [np.nan, np.nan]])
