"""The exact ray-triangle test, and the exact order of two hits along a ray.

`quick_hit` is a Möller-Trumbore test in float64 with error bounds. Where it cannot be sure,
`exact_hit` takes the exact signs of the ray against the three edges. Triangles that share an edge
get the same answer for it, so no ray passes between them. `doubled_hit` is the part of `exact_hit`
that needs no branch, for loops that vectorise. The ray must satisfy `is_castable`.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from meshclash.geometry.expansions import LONGEST, add_product, estimate, rescale
from meshclash.geometry.predicates import (
    ACCURACY,
    DETERMINANT_TERMS,
    EPSILON,
    ExactVector,
    determinant,
    difference,
    expand_determinant,
    sign,
    try_determinant,
)
from meshclash.geometry.triangle_triangle import IN_PLANE, sides_of
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Floats
from meshclash.kernel.instructions import choose
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import (
    ZERO,
    Triangle,
    Vec3,
    absolute,
    cross,
    dot,
    lesser,
    magnitude,
    sub,
)

# The float64 error of a determinant in `quick_hit`, relative to the product of the infinity norms
# of its three vectors. Below, u is EPSILON. The determinant has 6 terms. Each has 3 rounded
# differences and 5 more roundings, which makes 48u. A determinant with the ray's direction, which
# is not rounded, has 42u. `weight_a` combines three of those, and its first subtraction adds 6u,
# so it has 48u too. The rest of the 64u covers second-order errors and the bound's own rounding.
_DETERMINANT_ERROR = 64 * EPSILON

# `quick_hit` answers only if the numerator and denominator of t exceed their error bounds by this
# factor. Each then has a relative error below 2**-28, and t has one below 2**-26.
_T_MARGIN = 2.0**28

# Two values of t that differ by this relative amount are in the right order: it is twice the sum
# of their errors.
T_ERROR = 2.0**-24

# The same for `_accurate_t`. It divides two determinants with relative errors below 2**-40, so two
# of its values have errors that sum to 2**-38, and this is twice that.
_ACCURATE_T_ERROR = 2.0**-37

# Expansions scaled to this exponent can be multiplied with no overflow and little underflow.
_PRODUCT_EXPONENT = 500
_RATIO_TERMS = 2 * DETERMINANT_TERMS

Point = TypeVar("Point", int, Vec3)
Corners = tuple[Point, Point, Point]


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3
    t_max: float


class Hit(NamedTuple):
    t: float  # infinite on a miss
    u: float  # the barycentric coordinates of the second and third vertices
    v: float
    front: bool
    edges: int  # bit k is set if the hit is exactly on the edge opposite vertex k


@inlined
def is_castable(ray: Ray) -> bool:
    """Return false for a ray with a NaN, an infinity or no direction, or that is out of range."""
    (x, y, z), (dx, dy, dz) = ray.origin, ray.direction
    size = abs(dx) + abs(dy) + abs(dz)
    in_range = abs(x) + abs(y) + abs(z) + size <= 6 * MAX_MAGNITUDE
    return in_range & (size >= 1 / MAX_MAGNITUDE) & (ray.t_max >= 0.0)


@inlined
def ray_hit(ray: Ray, triangle: Triangle) -> Hit:
    """Intersect exactly. Edges, vertices, t = 0 and `t_max` hit. A ray in the plane misses."""
    hit = quick_hit(ray, triangle)
    return exact_hit(ray, triangle) if math.isnan(hit.t) else hit


@inlined
def quick_hit(ray: Ray, triangle: Triangle) -> Hit:
    """Return `ray_hit` if float64 can prove it, and otherwise a NaN `t`. There is no branch."""
    a, b, c = triangle
    ab, ac, offset = sub(b, a), sub(c, a), sub(a, ray.origin)
    normal, moment = cross(ab, ac), cross(ray.direction, offset)
    denominator, numerator = dot(normal, ray.direction), dot(normal, offset)
    facing = math.copysign(1.0, denominator)
    weight_b, weight_c = -facing * dot(moment, ac), facing * dot(moment, ab)
    weight_a = abs(denominator) - weight_b - weight_c

    size_b, size_c, size_offset = magnitude(ab), magnitude(ac), magnitude(offset)
    area_error, size_direction = _DETERMINANT_ERROR * size_b * size_c, magnitude(ray.direction)
    weight_error = size_direction * (
        area_error + _DETERMINANT_ERROR * size_offset * (size_b + size_c)
    )
    denominator_ok = abs(denominator) > _T_MARGIN * weight_error
    numerator_ok = abs(numerator) > _T_MARGIN * area_error * size_offset
    t, least = numerator / denominator, lesser(lesser(weight_a, weight_b), weight_c)
    hits = (
        denominator_ok
        & (least > weight_error)
        & numerator_ok
        & (t > 0.0)
        & surely_before(t, ray.t_max)
    )
    misses = denominator_ok & ((least < -weight_error) | (numerator_ok & (t < 0.0)))
    t, inverse = choose(hits, t, choose(misses, math.inf, math.nan)), 1.0 / abs(denominator)
    u, v = choose(hits, weight_b * inverse, math.nan), choose(hits, weight_c * inverse, math.nan)
    return Hit(t, u, v, hits & (denominator < 0.0), 0)


@inlined
def no_hit() -> Hit:
    return Hit(math.inf, math.nan, math.nan, False, 0)


@inlined
def surely_before(t: float, other: float) -> bool:
    """Return whether one hit's t is less than another's, whatever their rounding errors."""
    return t * (1.0 + T_ERROR) < other


@inlined
def doubled_hit(ray: Ray, triangle: Triangle) -> Hit:
    """Return `exact_hit` if double-double precision proves it, and otherwise a NaN `t`."""
    a, b, c = triangle
    u, v, w = _doubled_weight(ray, b, c), _doubled_weight(ray, c, a), _doubled_weight(ray, a, b)
    volume, threshold = try_determinant(
        difference(b, a), difference(c, a), difference(a, ray.origin)
    )
    hit = _weighted_hit((u.value, v.value, w.value), volume, ray.t_max)
    is_accurate = u.is_accurate & v.is_accurate & w.is_accurate & (abs(volume) >= threshold)
    proven = is_accurate & ((hit.t == math.inf) | surely_before(hit.t, ray.t_max))
    # A miss needs only the signs of two weights.
    proven |= (u.is_positive | v.is_positive | w.is_positive) & (
        u.is_negative | v.is_negative | w.is_negative
    )
    return Hit(choose(proven, hit.t, math.nan), hit.u, hit.v, hit.front, hit.edges)


class _Weight(NamedTuple):
    """An estimate of `_edge_weight`, and what is proven of it."""

    value: float
    is_accurate: bool  # it is that function's value
    is_positive: bool
    is_negative: bool


@inlined
def _doubled_weight(ray: Ray, p: Vec3, q: Vec3) -> _Weight:
    """Estimate an edge's weight. No precision proves a zero, so look for its usual cause."""
    direction = ExactVector(ray.direction, ZERO)
    value, threshold = try_determinant(difference(p, ray.origin), difference(q, p), direction)
    is_zero = _passes_through(ray, p) | _passes_through(ray, q)
    value = choose(is_zero, 0.0, value)
    is_accurate = is_zero | (abs(value) >= threshold)
    return _Weight(value, is_accurate, ACCURACY * value > threshold, ACCURACY * value < -threshold)


@inlined
def _passes_through(ray: Ray, point: Vec3) -> bool:
    """Return whether a point is exactly at t = 1, or on the line of a ray along an axis."""
    offset, rounding = difference(point, ray.origin)
    is_target = (magnitude(sub(offset, ray.direction)) == 0.0) & (magnitude(rounding) == 0.0)
    (x, y, z), (dx, dy, dz) = absolute(offset), absolute(ray.direction)
    return (
        is_target | (x + y + dx + dy == 0.0) | (y + z + dy + dz == 0.0) | (z + x + dz + dx == 0.0)
    )


@out_of_line
def exact_hit(ray: Ray, triangle: Triangle) -> Hit:
    """Return `ray_hit` by exact arithmetic alone."""
    a, b, c = triangle
    volume = determinant(difference(b, a), difference(c, a), difference(a, ray.origin))
    t, u, v, front, edges = _weighted_hit(_edge_weights(ray, triangle), volume, ray.t_max)
    if t == math.inf or (not surely_before(t, ray.t_max) and _exceeds_limit(ray, triangle)):
        return no_hit()
    return Hit(min(t, ray.t_max), u, v, front, edges)


@inlined
def _weighted_hit(weights: Vec3, volume: float, t_max: float) -> Hit:
    """Return the hit that the exact signs imply. One within rounding of `t_max` counts as a hit.

    `volume` is the determinant of the triangle seen from the ray's origin: the numerator of t.
    """
    a, b, c = weights
    total = a + b + c
    t = abs(volume / total)
    inside = ((a > 0.0) | (b > 0.0) | (c > 0.0)) != ((a < 0.0) | (b < 0.0) | (c < 0.0))
    ahead = (volume == 0.0) | ((volume > 0.0) == (total > 0.0))
    hits = inside & ahead & (not surely_before(t_max, t))
    u, v = choose(hits, abs(b / total), math.nan), choose(hits, abs(c / total), math.nan)
    edges = (a == 0.0) + 2 * (b == 0.0) + 4 * (c == 0.0)
    return Hit(choose(hits, t, math.inf), u, v, hits & (total < 0.0), choose(hits, edges, 0))


@out_of_line
def _edge_weights(ray: Ray, triangle: Triangle) -> Vec3:
    """Return the unnormalised barycentric coordinates of the ray's line, with exact signs."""
    a, b, c = triangle
    return _edge_weight(ray, b, c), _edge_weight(ray, c, a), _edge_weight(ray, a, b)


@compiled
def _edge_weight(ray: Ray, p: Vec3, q: Vec3) -> float:
    direction = ExactVector(ray.direction, ZERO)
    return determinant(difference(p, ray.origin), difference(q, p), direction)


@inlined
def shares_hit(edges: int, corners: Corners[Point], others: Corners[Point]) -> bool:
    """Return whether another triangle has the vertex or the edge of `corners` that was hit.

    If so, the ray meets it at the same point, or lies in its plane. The corners are given as
    points or as vertex indices, and `edges` is that of the `Hit`.
    """
    (a, b, c), (p, q, r) = corners, others
    return (
        (bool(edges & 1) | (a == p) | (a == q) | (a == r))
        & (bool(edges & 2) | (b == p) | (b == q) | (b == r))
        & (bool(edges & 4) | (c == p) | (c == q) | (c == r))
    )


@compiled
def hit_order(ray: Ray, t_a: float, a: Triangle, t_b: float, b: Triangle) -> int:
    """Order two hits of a ray exactly: -1 if `a` is first, 1 if `b` is, and 0 for a tie."""
    if surely_before(t_a, t_b):
        return -1
    if surely_before(t_b, t_a):
        return 1
    return _exact_order(ray, a, b)


class _Ratio(NamedTuple):
    """A quotient of two expansions."""

    numerator: Floats
    denominator: Floats


@out_of_line
def _exact_order(ray: Ray, a: Triangle, b: Triangle) -> int:
    if sides_of(a, b) == IN_PLANE:
        return 0
    t_a, t_b = _accurate_t(ray, a), _accurate_t(ray, b)
    if abs(t_a - t_b) > _ACCURATE_T_ERROR * t_a:
        return sign(t_a - t_b)
    first, second = stack_array(_RATIO_TERMS, np.float64), stack_array(_RATIO_TERMS, np.float64)
    return _compare(_exact_t(ray, a, first), _exact_t(ray, b, second))


@out_of_line
def _accurate_t(ray: Ray, triangle: Triangle) -> float:
    """Return the t at the triangle's plane, with a relative error of at most 2**-39."""
    a, b, c = triangle
    ab, ac = difference(b, a), difference(c, a)
    numerator = determinant(ab, ac, difference(a, ray.origin))
    return numerator / determinant(ab, ac, ExactVector(ray.direction, ZERO))


@out_of_line
def _exceeds_limit(ray: Ray, triangle: Triangle) -> bool:
    """Return exactly whether the ray crosses the triangle's plane after `t_max`."""
    terms, limit = stack_array(_RATIO_TERMS, np.float64), stack_array(2, np.float64)
    limit[0], limit[1] = ray.t_max, 1.0
    t_max = _Ratio(limit[: int(ray.t_max != 0.0)], limit[1:])
    return _compare(_exact_t(ray, triangle, terms), t_max) > 0


@out_of_line
def _exact_t(ray: Ray, triangle: Triangle, terms: Floats) -> _Ratio:
    a, b, c = triangle
    ab, ac = difference(b, a), difference(c, a)
    numerator, denominator = terms[:DETERMINANT_TERMS], terms[DETERMINANT_TERMS:]
    return _Ratio(
        numerator[: expand_determinant(numerator, ab, ac, difference(a, ray.origin))],
        denominator[: expand_determinant(denominator, ab, ac, ExactVector(ray.direction, ZERO))],
    )


@out_of_line
def _compare(a: _Ratio, b: _Ratio) -> int:
    """Return the sign of `a - b` for nearly equal ratios, by cross-multiplying. Overwrite both."""
    shift = (
        _normalise(a.numerator)
        + _normalise(b.denominator)
        - _normalise(b.numerator)
        - _normalise(a.denominator)
    )
    terms, count = stack_array(LONGEST, np.float64), 0
    for left, right, factor in (
        (a.numerator, b.denominator, 1.0),
        (b.numerator, a.denominator, -(2.0**shift)),
    ):
        if abs(shift) > _PRODUCT_EXPONENT:  # nearly equal, so one of the ratios is zero
            return len(a.numerator) - len(b.numerator)
        for i in range(len(left)):
            for j in range(len(right)):
                count = add_product(terms, count, factor * left[i], right[j])
    return sign(estimate(terms, count)) * sign(a.denominator[-1]) * sign(b.denominator[-1])


@compiled
def _normalise(terms: Floats) -> int:
    return rescale(terms, len(terms), _PRODUCT_EXPONENT)
