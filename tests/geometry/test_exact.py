from itertools import permutations

import numpy as np
import pytest

import meshclash as mc
from meshclash import geometry
from oracles import rational
from oracles.corpus import REPORTED
from oracles.hard_cases import triangle_pairs
from oracles.soups import SCALES_AND_OFFSETS, lattice_soup, random_rotation


@pytest.fixture(scope="module")
def pairs():
    return triangle_pairs(0, 3200)


def nudged(rng, points):
    return points + rng.integers(-1, 2, points.shape) * np.spacing(points)


def test_orient2d_near_a_line():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 1000, 2))
    c = nudged(rng, a + (b - a) * rng.integers(-2, 3, (1000, 1)))
    (ux, uy), (vx, vy) = ((rational.exact(p) - rational.exact(a)).T for p in (b, c))
    assert geometry.orient2d(a, b, c).tolist() == np.sign(ux * vy - uy * vx).tolist()


@pytest.mark.parametrize("grain", [2.0**-10, 2.0**-30, 2.0**-60])
def test_orient3d_near_a_plane(grain):
    rng = np.random.default_rng(1)
    a, b, c = np.round(rng.normal(size=(3, 500, 3)) / grain) * grain + 4
    d = a + (b - a) * rng.integers(-2, 3, (500, 1)) + (c - a) * rng.integers(-2, 3, (500, 1))
    d[::2] = nudged(rng, d[::2] + 2.0**-60)
    rows = rational.exact(np.stack([a, b, c, d], axis=1))
    expected = [np.sign(rational.normal_of(row) @ (row[3] - row[0])) for row in rows]
    assert geometry.orient3d(a, b, c, d).tolist() == expected
    assert set(expected) == {-1, 0, 1}


def test_triangles_in_every_order(pairs):
    for order in permutations(range(3)):
        assert np.array_equal(mc.triangles_intersect(pairs.a[:, order], pairs.b), pairs.intersect)
        assert np.array_equal(mc.triangles_intersect(pairs.b, pairs.a[:, order]), pairs.intersect)


@pytest.mark.parametrize("scale", [2.0**-90, 2.0**90])
def test_triangles_at_any_scale(pairs, scale):
    assert np.array_equal(mc.triangles_intersect(pairs.a * scale, pairs.b * scale), pairs.intersect)


def test_the_reported_near_miss():
    case = REPORTED["tri_near_miss"]
    assert mc.triangles_intersect(**case["input"]) is case["expected"]["intersects"]


def test_the_shared_region_has_the_extent_of_the_exact_one(pairs):
    found, axes = geometry.triangle_intersection(pairs.a, pairs.b), np.random.default_rng(2)
    axes = axes.normal(size=(3, 12))
    assert np.array_equal(found.hit, pairs.intersect)
    assert set(found.count.tolist()) >= {0, 1, 2, 3, 4, 5}
    for i in np.flatnonzero(pairs.intersect):
        a, b = sorted((pairs.a[i], pairs.b[i]), key=rational.has_area)
        if rational.has_area(b):
            expected = np.array(list(rational.shared_points(a, b)), float) @ axes
            ours = found.corners[i, : found.count[i]] @ axes
            assert np.abs(ours.max(axis=0) - expected.max(axis=0)).max() <= 1e-11 * abs(b).max()
            assert found.count[i] == 1 or len(expected) > 1


def test_two_triangles_of_no_area_share_a_point_or_a_segment():
    along_x = [[0, 0, 0], [2, 0, 0], [4, 0, 0]]
    crossing = geometry.triangle_intersection(along_x, [[1, -1, -1], [1, 1, 1], [1, 1, 1]])
    assert crossing.corners[: crossing.count].tolist() == [[1, 0, 0]]
    along = geometry.triangle_intersection(along_x, [[3, 0, 0], [9, 0, 0], [5, 0, 0]])
    assert along.corners[: along.count].tolist() == [[3, 0, 0], [4, 0, 0]]


def test_a_shared_polygon_is_in_order():
    star = geometry.triangle_intersection([[0, 0], [6, 0], [3, 6]], [[0, 4], [6, 4], [3, -2]])
    x, y = star.corners.T
    assert star.count == 6
    assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(12)


@pytest.mark.parametrize(("scale", "offset"), SCALES_AND_OFFSETS)
@pytest.mark.parametrize("turned", [False, True])
def test_rays_against_rationals(scale, offset, turned):
    rng = np.random.default_rng(3)
    turn = random_rotation(rng) if turned else np.eye(3)
    triangles = lattice_soup(rng, 500, size=1) @ turn * scale + offset
    origins = rng.integers(0, 3, (500, 3)) @ turn * scale + offset
    directions = rng.integers(-2, 3, (500, 3)) @ turn * scale
    found = geometry.ray_triangle(origins, directions, triangles)
    limited = geometry.ray_triangle(origins, directions, triangles, t_max=0.5)
    culled = geometry.ray_triangle(origins, directions, triangles, cull_backfaces=True)
    assert found.hit.sum() > 30
    for i, expected in enumerate(map(rational.ray_hit, origins, directions, triangles)):
        assert found.hit[i] == (expected is not None)
        assert limited.hit[i] == (expected is not None and expected[0] <= 0.5)
        if expected:
            denominator = rational.normal_of(rational.exact(triangles[i])) @ rational.exact(
                directions[i]
            )
            assert found.front[i] == culled.hit[i] == (denominator < 0)
            assert found.t[i] == pytest.approx(float(expected[0]), rel=1e-9, abs=0)
            assert found.barycentric[i] == pytest.approx(np.array(expected[1], float), abs=1e-9)


def test_predicates_name_a_wrong_dimension():
    with pytest.raises(mc.ArgumentError, match="a must be 2D"):
        geometry.orient2d([0, 0, 0], [1, 0, 0], [0, 1, 0])
    with pytest.raises(mc.ArgumentError, match=r"b\[0, 1\] is nan"):
        mc.triangles_intersect(np.eye(3), [[0, np.nan, 0], [1, 0, 0], [0, 1, 0]])
