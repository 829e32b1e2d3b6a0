"""Orientation predicates and determinants with exact signs, after Shewchuk 1997.

Each is first evaluated in float64, and that value is returned if it exceeds its error bound. A 3D
determinant is next evaluated in double-double precision. The last resort is expansion arithmetic.
No step may underflow, which holds when every coordinate is zero or at least 1e-90 in magnitude.
"""

from typing import NamedTuple

import numpy as np

from meshclash.geometry.expansions import (
    add_product,
    add_triple_product,
    estimate,
    two_product,
    two_sum,
)
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import Vec2, Vec3, absolute, cross, dot, sub

EPSILON = 2.0**-53  # the largest relative error of one rounding

# The next three bounds are relative to the permanent P: the sum of the magnitudes of a
# determinant's terms. Below, u is EPSILON. The last addition cannot change a sign, so it is left
# out of the counts.

# A term is the rounded product of two rounded differences, which makes 3 roundings. With the
# second-order errors and the rounding of P itself, Shewchuk's bound is (3 + 16u)u.
_PLAIN_ERROR_2D = 4 * EPSILON

# A term has 3 differences, 2 products, the minor's subtraction and 1 addition, which makes
# 7 roundings. Shewchuk's bound is (7 + 56u)u.
_PLAIN_ERROR_3D = 8 * EPSILON

# `_doubled_determinant` recovers every first-order error. A tail is at most u times its head, and
# what remains is:
#   3u²P   the terms with two tails, which are dropped;
#   24u²P  the terms with one tail, which total at most 3uP and are each rounded 8 times;
#   27u²P  the recovered errors of the three products, at most 3uP, each rounded 9 times;
#   5u²P   the recovered errors of the two sums, at most uP each, rounded 3 and 2 times.
# That is 59u²P in all, plus terms in u³.
_DOUBLED_ERROR_3D = 256 * EPSILON**2

ACCURACY = 2.0**40  # `determinant` exceeds its error by this factor

# The lengths of the expansions, with one more item that `expansions._grow` writes past the count.
# A 3D determinant has 8 choices of head or tail, each with 6 triple products of 4 floats. A 2D one
# has 6 products of 2 floats.
DETERMINANT_TERMS = 8 * 6 * 4 + 1
_AREA_TERMS = 6 * 2 + 1


class ExactVector(NamedTuple):
    """A vector held without rounding, as the sum of `head` and the much smaller `tail`."""

    head: Vec3
    tail: Vec3


@inlined
def sign(value: float) -> int:
    return int(value > 0.0) - int(value < 0.0)


@compiled
def orient2d(a: Vec2, b: Vec2, c: Vec2) -> float:
    """Return twice the area of `abc`, positive if it is anticlockwise. Only the sign is exact."""
    left = (b[0] - a[0]) * (c[1] - a[1])
    right = (b[1] - a[1]) * (c[0] - a[0])
    if abs(left - right) >= _PLAIN_ERROR_2D * (abs(left) + abs(right)):
        return left - right
    return _exact_area(a, b, c)


@out_of_line
def _exact_area(a: Vec2, b: Vec2, c: Vec2) -> float:
    if b == c:
        return 0.0
    terms, count = stack_array(_AREA_TERMS, np.float64), 0
    for p, q in ((a, b), (b, c), (c, a)):
        count = add_product(terms, add_product(terms, count, p[0], q[1]), -p[1], q[0])
    return estimate(terms, count)


@compiled
def orient3d(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> float:
    """Return `((b - a) x (c - a)) . (d - a)`, positive if `d` is in front. The sign is exact."""
    u, v, w = sub(b, a), sub(c, a), sub(d, a)
    value = dot(cross(u, v), w)
    # With >=, a permanent of zero passes. That is the common case of points in an axis plane.
    if abs(value) >= _PLAIN_ERROR_3D * _permanent(u, v, w):
        return value
    return volume(a, b, c, d)


@out_of_line
def volume(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> float:
    """Return `orient3d` with an accurate value too: its relative error is below 2**-40."""
    if d == b or d == c or b == c:  # noqa: SIM109
        return 0.0
    return determinant(difference(b, a), difference(c, a), difference(d, a))


@inlined
def difference(a: Vec3, b: Vec3) -> ExactVector:
    """Return `a - b` exactly."""
    x, y, z = two_sum(a[0], -b[0]), two_sum(a[1], -b[1]), two_sum(a[2], -b[2])
    return ExactVector((x[0], y[0], z[0]), (x[1], y[1], z[1]))


@out_of_line
def determinant(u: ExactVector, v: ExactVector, w: ExactVector) -> float:
    """Return `(u x v) . w` with the exact sign and a relative error below 2**-40."""
    value, threshold = try_determinant(u, v, w)
    if abs(value) >= threshold:
        return value
    terms = stack_array(DETERMINANT_TERMS, np.float64)
    return estimate(terms, expand_determinant(terms, u, v, w))


@inlined
def try_determinant(u: ExactVector, v: ExactVector, w: ExactVector) -> tuple[float, float]:
    """Evaluate in double-double precision. Also return `ACCURACY` times a bound on the error."""
    threshold = ACCURACY * _DOUBLED_ERROR_3D * _permanent(u.head, v.head, w.head)
    return _doubled_determinant(u, v, w), threshold


@out_of_line
def expand_determinant(terms: Floats, u: ExactVector, v: ExactVector, w: ExactVector) -> int:
    """Write `(u x v) . w` as an expansion, and return its count."""
    count = 0
    for p in (u.head, u.tail):
        for q in (v.head, v.tail):
            for r in (w.head, w.tail):
                if _permanent(p, q, r) != 0.0:  # most tails are zero
                    count = _add_determinant(terms, count, p, q, r)
    return count


@out_of_line
def _add_determinant(terms: Floats, count: int, p: Vec3, q: Vec3, r: Vec3) -> int:
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        count = add_triple_product(terms, count, p[i], q[j], r[k])
        count = add_triple_product(terms, count, -p[j], q[i], r[k])
    return count


@inlined
def _permanent(u: Vec3, v: Vec3, w: Vec3) -> float:
    p, q = absolute(u), absolute(v)
    minors = p[1] * q[2] + p[2] * q[1], p[2] * q[0] + p[0] * q[2], p[0] * q[1] + p[1] * q[0]
    return dot(minors, absolute(w))


@inlined
def _doubled_determinant(u: ExactVector, v: ExactVector, w: ExactVector) -> float:
    """Return the heads' determinant, corrected by its rounding errors and by the tails."""
    p, q, r = u.head, v.head, w.head
    x, error_x = _doubled_term(p[1], q[2], p[2], q[1], r[0])
    y, error_y = _doubled_term(p[2], q[0], p[0], q[2], r[1])
    z, error_z = _doubled_term(p[0], q[1], p[1], q[0], r[2])
    partial, error_first = two_sum(x, y)
    total, error_second = two_sum(partial, z)
    tails = dot(cross(p, q), w.tail) + dot(cross(q, r), u.tail) + dot(cross(r, p), v.tail)
    return total + (error_x + error_y + error_z + error_first + error_second + tails)


@inlined
def _doubled_term(a: float, b: float, c: float, d: float, e: float) -> tuple[float, float]:
    """Return `(a * b - c * d) * e`, and its rounding error to first order."""
    left, error_left = two_product(a, b)
    right, error_right = two_product(c, d)
    minor, error_minor = two_sum(left, -right)
    term, error_term = two_product(minor, e)
    return term, error_term + (error_left - error_right + error_minor) * e
