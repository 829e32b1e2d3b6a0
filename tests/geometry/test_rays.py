import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from meshclash import geometry
from oracles.boxes import exact_entry


@pytest.mark.parametrize(
    ("origin", "direction", "options", "kind", "t", "front"),
    [
        ([0, 5], [1, -2], {}, "hit", 2, True),
        ([0, 5], [1, -2], {"t_max": 2, "cull_backfaces": True}, "hit", 2, True),
        ([0, 5], [1, -2], {"t_max": 1.9}, "beyond", math.inf, False),
        ([0, -3], [1, 2], {}, "hit", 2, False),
        ([0, -3], [1, 2], {"cull_backfaces": True}, "culled", math.inf, False),
        ([0, 1], [1, 2], {}, "hit", 0, False),
        ([0, 5], [1, 2], {}, "behind", math.inf, False),
        ([0, 5], [1, 0], {}, "parallel", math.inf, False),
        ([0, 1], [1, 0], {}, "parallel", math.inf, False),
        ([0, 5], [1, -(2.0**-100)], {}, "hit", 2.0**102, True),
        ([0, 1], [0, 0], {}, "invalid", math.inf, False),
    ],
)
def test_planes(origin, direction, options, kind, t, front):
    found = geometry.ray_plane(origin, direction, [0, 7], 7, **options)
    assert (found.kind, found.t, found.front, found.hit) == (kind, t, front, kind == "hit")
    assert_allclose(found.point, origin + np.multiply(direction, t if found else np.nan))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_spheres_against_the_quadratic_in_whole_numbers(dimensions):
    rng = np.random.default_rng(1)
    origin, direction, center = rng.integers(-3, 4, (3, 4000, dimensions))
    radius, offset = rng.integers(1, 4, 4000), origin - center
    a, b = (direction**2).sum(axis=1), (offset * direction).sum(axis=1)
    c = (offset**2).sum(axis=1) - radius**2
    hit = (a > 0) & (b * b >= a * c) & ((c <= 0) | (b < 0))
    assert (hit & (b * b == a * c) & (c > 0)).any()  # tangents
    found = geometry.ray_sphere(origin, direction, center, radius)
    assert np.array_equal(found.hit, hit) and np.array_equal(found.inside, hit & (c <= 0))
    root = np.sqrt((b * b - a * c)[hit])
    assert_allclose(found.t[hit], ((-b[hit] - root) / a[hit]).clip(0), atol=1e-14)
    assert_allclose(found.t_exit[hit], (-b[hit] + root) / a[hit], atol=1e-14)
    assert_allclose(found.point[hit], origin[hit] + found.t[hit, None] * direction[hit], atol=1e-14)
    outward = (found.point - center) / radius[:, None] * ~found.inside[:, None]
    assert_allclose(found.normal, outward, atol=1e-14)
    bounded = geometry.ray_sphere(origin, direction, center, radius, t_max=0.5)
    assert np.array_equal(bounded.hit, found.t <= 0.5)


def test_a_small_sphere_far_away():
    found = geometry.ray_sphere([[-1e12, 0.6, 0], [-1e12, 1.001, 0]], [1, 0, 0], [0, 0, 0], 1)
    assert found.hit.tolist() == [True, False]
    assert_allclose(found.point[0], [-0.8, 0.6, 0])


@pytest.mark.parametrize("t_max", [1, math.inf])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_boxes_against_rationals(dimensions, t_max):
    origins, directions, *corners = np.random.default_rng(2).integers(-3, 4, (4, 1500, dimensions))
    boxes = np.sort(corners, axis=0).swapaxes(0, 1)
    found = geometry.ray_aabb(origins, directions, boxes, t_max=t_max)
    entries = [exact_entry(*case, t_max) for case in zip(boxes, origins, directions)]
    assert found.t.tolist() == [math.inf if t is None else float(t) for t in entries]
    assert np.array_equal(found.inside, found.t == 0)
    for i in np.flatnonzero(found.hit):
        way_back = exact_entry(boxes[i], origins[i] + 9 * directions[i], -directions[i])
        assert found.t_exit[i] == float(9 - way_back)
        if not found.inside[i]:
            (axis,) = np.flatnonzero(found.normal[i])
            assert found.normal[i, axis] == -np.sign(directions[i, axis])
            assert found.point[i, axis] == pytest.approx(
                boxes[i, int(directions[i, axis] < 0), axis]
            )
