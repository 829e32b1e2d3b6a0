"""Each floating-point filter alone, against rational arithmetic on near-ties.

A compiled helper that is called from Python runs as plain Python, with the same arithmetic.
So a test can cut off its exact fallback, or set its bound to zero to show that the cases need it.
"""

import math
from fractions import Fraction

import numpy as np
import pytest

from meshclash.geometry import (
    expansions,
    planes,
    predicates,
    ray_hits,
    separating_axes,
    slabs,
    triangle_filter,
)
from meshclash.geometry.predicates import EPSILON, difference
from meshclash.geometry.ray_hits import Ray
from meshclash.geometry.triangle_triangle import CROSSING
from oracles import rational
from oracles.boxes import exact_entry
from oracles.hard_cases import triangles_intersect
from oracles.rational import exact

COUNT = 600


@pytest.fixture(autouse=True)
def filters_alone(monkeypatch):
    """Replace the machine instructions by Python, and the exact fallbacks by NaN."""

    def fused_multiply_add(a, b, c):
        return float(Fraction(a) * Fraction(b) + Fraction(c))

    monkeypatch.setattr(expansions, "fused_multiply_add", fused_multiply_add)
    for module in ray_hits, triangle_filter:
        monkeypatch.setattr(module, "choose", lambda condition, a, b: a if condition else b)
    for name in "_exact_area", "volume", "stack_array", "expand_determinant", "estimate":
        monkeypatch.setattr(predicates, name, lambda *_: math.nan)
    monkeypatch.setattr(planes, "_exact_dot_minus", lambda *_: math.nan)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def assert_needed_and_enough(monkeypatch):
    """Check a filter's `answers()`, which are None where it is unsure, against the truth."""

    def check(answers, truth, module, **without_margin):
        given = [(ours, right) for ours, right in zip(answers(), truth) if ours is not None]
        assert len(given) > len(truth) / 10
        assert all(ours == right for ours, right in given)
        for name, value in without_margin.items():
            monkeypatch.setattr(module, name, value)
        assert any(ours not in (None, right) for ours, right in zip(answers(), truth))

    return check


def tuples(array):
    return tuple(map(tuples, array)) if np.ndim(array) else float(array)


def noise(rng, shape, largest=-10):
    """Offsets from far below one rounding up to `10**largest`."""
    return rng.normal(size=shape) * 10 ** rng.uniform(-19, largest)


def sign_if_sure(value):
    return None if math.isnan(value) else np.sign(value)


def determinant_and_permanent(points):
    u, v, w = exact(points[1:]) - exact(points[0])
    terms = [u[i] * v[j] * w[k] for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1))]
    terms += [-u[j] * v[i] * w[k] for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1))]
    return sum(terms), sum(map(abs, terms))


def nearly_coplanar(rng):
    for triangle in rng.normal(size=(COUNT, 3, 3)):
        yield tuples([*triangle, rng.dirichlet([1, 1, 1]) @ triangle + noise(rng, 3)])


def test_orient2d(rng, assert_needed_and_enough):
    ends = rng.normal(size=(COUNT, 2, 2))
    cases = [tuples([a, b, a + rng.normal() * (b - a) + noise(rng, 2)]) for a, b in ends]
    edges = [exact(case[1:]) - exact(case[0]) for case in cases]
    assert_needed_and_enough(
        lambda: [sign_if_sure(predicates.orient2d(*case)) for case in cases],
        [np.sign(u[0] * v[1] - u[1] * v[0]) for u, v in edges],
        predicates,
        _PLAIN_ERROR_2D=0.0,
    )


def test_orient3d(rng, assert_needed_and_enough):
    cases, bound = list(nearly_coplanar(rng)), predicates._PLAIN_ERROR_3D
    truth = list(map(determinant_and_permanent, cases))
    assert_needed_and_enough(
        lambda: [sign_if_sure(predicates.orient3d(*case)) for case in cases],
        [np.sign(value) for value, _ in truth],
        predicates,
        _PLAIN_ERROR_3D=0.0,
    )
    for case, (value, permanent) in zip(cases, truth):  # with no bound, this is the plain value
        assert abs(Fraction(predicates.orient3d(*case)) - value) < bound * permanent


def test_the_double_double_determinant(rng):
    unsure = 0
    for index, (a, b, c, d) in enumerate(nearly_coplanar(rng)):
        if index % 2:  # three nearly collinear points make the determinant about EPSILON squared
            c, d = (tuples(np.add(a, t * np.subtract(b, a))) for t in rng.normal(size=2))
        value, permanent = determinant_and_permanent([a, b, c, d])
        edges = difference(b, a), difference(c, a), difference(d, a)
        error = abs(Fraction(predicates._doubled_determinant(*edges)) - value)
        assert error < predicates._DOUBLED_ERROR_3D * permanent + EPSILON * abs(value)
        if math.isnan(filtered := predicates.determinant(*edges)):
            unsure += 1
        else:
            assert abs(Fraction(filtered) - value) <= 2**-40 * abs(value)
    assert 0 < unsure < COUNT


def test_the_side_of_a_plane(rng, assert_needed_and_enough):
    vectors = rng.normal(size=(COUNT, 2, 3))
    cases = [(tuples(a), tuples(b), float(a @ b + noise(rng, (), 4))) for a, b in vectors]
    truth = [exact(a) @ exact(b) - Fraction(offset) for a, b, offset in cases]

    def is_accurate(case, value):
        ours = planes.dot_minus(*case)
        return None if math.isnan(ours) else abs(Fraction(ours) - value) <= 2**-38 * abs(value)

    assert_needed_and_enough(
        lambda: list(map(is_accurate, cases, truth)), [True] * COUNT, planes, _ACCURATE_FRACTION=0.0
    )


def nearly_touching_triangles(rng):
    """A vertex of `b` is near the inside of `a`, or an edge of `b` passes near an edge of `a`."""
    for index, (a, b) in enumerate(rng.normal(size=(COUNT, 2, 3, 3))):
        if index % 2:
            normal = np.cross(a[1] - a[0], a[2] - a[0])
            b = b * np.sign(b @ normal)[:, None] * [[0], [1], [1]] + rng.dirichlet([1, 1, 1]) @ a
        else:
            b = np.array([b[0], -b[0], b[2]]) + rng.dirichlet([1, 1]) @ a[:2]
        yield tuples(a), tuples(b + noise(rng, 3, -7))


def test_the_triangle_filter(rng, assert_needed_and_enough):
    cases, bound = list(nearly_touching_triangles(rng)), triangle_filter._VOLUME_ERROR

    def answers():
        kinds = (triangle_filter.filter_intersection(*case) for case in cases)
        return [None if kind == triangle_filter.UNSURE else kind == CROSSING for kind in kinds]

    truth = [triangles_intersect(*case) for case in cases]
    assert_needed_and_enough(answers, truth, triangle_filter, _VOLUME_ERROR=0.0)
    # The error is greatest with the points near the corners of the cube of half-width `size`.
    for points in rng.choice([-1, 1], (COUNT, 4, 3)) * rng.uniform(0.9, 1, (COUNT, 4, 3)):
        value, _ = determinant_and_permanent(points)
        assert abs(Fraction(triangle_filter._volume(*tuples(points))) - value) < bound


def test_separating_axes_of_triangles(rng, assert_needed_and_enough):
    cases = list(nearly_touching_triangles(rng))
    assert_needed_and_enough(
        lambda: [separating_axes.separate_triangles(*case, True).gap > 0 or None for case in cases],
        [not triangles_intersect(*case) for case in cases],
        separating_axes,
        _GAP_ERROR=0.0,
    )


def test_separating_axes_of_boxes(rng, assert_needed_and_enough):
    cases, truth = [], []
    for axes in rng.normal(size=(COUNT // 4, 3, 3)):  # two boxes with the same axes, face to face
        sizes = rng.uniform(0.5, 1, (2, 3))
        local = sizes.sum(axis=0) * [1, *rng.uniform(-0.9, 0.9, 2)]
        centres = np.zeros(3), local @ axes + noise(rng, 3)
        boxes = zip(tuples(centres), [tuples(axes)] * 2, tuples(sizes))
        cases.append([separating_axes.OrientedBox(*box) for box in boxes])
        normal = rational.cross(*exact(axes[1:]))
        truth.append(
            exact(centres[1]) @ normal / (exact(axes[0]) @ normal) > exact(sizes)[:, 0].sum()
        )
    assert_needed_and_enough(
        lambda: [separating_axes.separate_boxes(*case).gap > 0 or None for case in cases],
        truth,
        separating_axes,
        _GAP_ERROR=0.0,
    )


def test_rays_near_the_edges_of_a_triangle(rng, assert_needed_and_enough):
    cases = []
    for origin, *triangle in rng.normal(size=(COUNT, 4, 3)):
        target = rng.permutation([*rng.dirichlet([1, 1]), 0]) @ triangle + noise(rng, 3, -7)
        cases.append((Ray(tuples(origin), tuples(target - origin), math.inf), tuples(triangle)))

    def answers():
        ts = (ray_hits.quick_hit(*case).t for case in cases)
        return [None if math.isnan(t) else t < math.inf for t in ts]

    truth = [rational.ray_hit(*ray[:2], triangle) is not None for ray, triangle in cases]
    assert_needed_and_enough(answers, truth, ray_hits, _DETERMINANT_ERROR=0.0)


def test_the_t_of_a_ray_that_grazes_a_triangle_or_starts_near_it(rng, assert_needed_and_enough):
    cases = []
    for index, triangle in enumerate(rng.normal(size=(COUNT, 3, 3))):
        target, near = rng.dirichlet([3, 3, 3], 2) @ triangle
        origin = (near if index % 2 else target) + rng.normal(size=3) * 10 ** rng.uniform(-11, 0)
        cases.append((Ray(tuples(origin), tuples(target - origin), math.inf), tuples(triangle)))

    def is_accurate(ray, triangle):
        if math.isnan(t := ray_hits.quick_hit(ray, triangle).t):
            return None
        right, _ = rational.ray_hit(*ray[:2], triangle)
        return t < math.inf and abs(Fraction(t) - right) < ray_hits.T_ERROR / 4 * right

    assert_needed_and_enough(
        lambda: [is_accurate(*case) for case in cases], [True] * COUNT, ray_hits, _T_MARGIN=1.0
    )


def test_the_order_of_two_hits_that_nearly_tie(rng, monkeypatch, assert_needed_and_enough):
    monkeypatch.setattr(ray_hits, "sides_of", lambda *_: None)
    for name in "stack_array", "_exact_t", "_compare":
        monkeypatch.setattr(ray_hits, name, lambda *_: None)
    cases = []
    for origin, target, *vertices in rng.normal(size=(COUNT, 8, 3)):
        a, b = (each - each.mean(axis=0) + target for each in np.reshape(vertices, (2, 3, 3)))
        ray = Ray(tuples(origin), tuples(target - origin), math.inf)
        cases.append((ray, tuples(a), tuples(b + noise(rng, 3, -5))))
    ts = [[rational.ray_hit(*ray[:2], each)[0] for each in pair] for ray, *pair in cases]

    def order(ray, a, b):
        t_a, t_b = ray_hits.quick_hit(ray, a).t, ray_hits.quick_hit(ray, b).t
        return ray_hits.hit_order(ray, t_a, a, t_b, b)

    assert_needed_and_enough(
        lambda: [order(*case) for case in cases],
        [np.sign(t_a - t_b) for t_a, t_b in ts],
        ray_hits,
        T_ERROR=0.0,
        _ACCURATE_T_ERROR=0.0,
    )


def test_rays_past_the_corner_of_a_box(rng, assert_needed_and_enough):
    cases = []
    for origin, *corners in rng.normal(size=(4 * COUNT, 3, 3)):
        low, high = np.sort(corners, axis=0)
        target = np.where(rng.random(3) < 0.5, low, high) + noise(rng, 3)
        cases.append(tuples([low, high, origin, (target - origin) * rng.uniform(1, 2)]))
    assert_needed_and_enough(
        lambda: [slabs.box_entry(*case, math.inf) == math.inf or None for case in cases],
        [exact_entry(case[:2], *case[2:]) is None for case in cases],
        slabs,
        _WIDEN=1.0,
    )
