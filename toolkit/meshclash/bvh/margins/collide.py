"""The error margins of the filters that search for intersecting triangles.

The separating axis tests (SAT) in `bvh/sat_filters.py` compare two shapes, a and b, whose float32
coordinates are at most M in size. Their argument `error_bound`, here e, must meet two conditions:

    (1)  a coordinate of a is off by at most e_a, and one of b by at most e_b, where e_a + e_b <= e
    (2)  u M <= e / 2

`relative_error` gives such a bound for two BVHs, and `storage_error` for one. `margin_along` and
`orient2d_margin` turn it into a bound on the error of each test. The notation is in `__init__.py`.
"""

import math

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.margins.transform import MAP_ERROR
from meshclash.bvh.transform import BvhTransform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Vectors
from meshclash.kernel.lanes import Lanes, multiply_add

# No test has more than 20 results that can underflow, each by 2^-150, and none of those errors is
# then multiplied by more than 24, which bounds the 1-norm of a normal in local space.
UNDERFLOW = 2.0**-120

# Below this size, a product of three mapped coordinates is far from float32's limit of 2^128.
_MAX_MAP_SIZE = 2.0**30


@inlined
def relative_error(source: BvhTransform, target: BvhTransform, size: float) -> float:
    """Bound the error of comparing a mapped point or box of `source` with one of `target`.

    The map is p -> A p + t, composed in float64, and `size` is s = |A| + |t|. Affine maps keep
    intersections, so the true points are the world vertices under the exact `target.to_local`.

    In float64, a target vertex is off by `target.error_bound`. A source vertex is off by 12 eps
    `target.inverse_norm` `source.world_size`: 4 for its world coordinates, 4 for the translation
    of `to_world`, and 4 for composing the maps. `MAP_ERROR` covers that.

    In float32, a box with centre c and half extents h maps to (A c + t) -+ (abs(A) h + e). Since
    |c_j| + h_j <= 1, the two brackets share each of these errors. In units of u s:

        0.5  the source's coordinates were rounded when they were stored
        1    c and h are computed from the box's corners
        1    A and t are rounded to float32
        1    the three products are rounded
        3    the three sums are rounded
        1    the brackets are added or subtracted
        ---
        7.5  for a box; a point skips the second and the last row, which leaves 5.5

    The target's stored coordinates add 0.5 u. Padding a mapped triangle's box by e adds u s, and
    padding the target's box adds u. So 7.5 u s + 1.5 u covers every use. The last factor covers the
    five roundings of e itself. Condition (2) holds because M is about max(s, 1).
    """
    in_float64 = target.error_bound + MAP_ERROR * target.inverse_norm * source.world_size
    in_float32 = (8 * size + 2) * F32_ROUNDOFF
    return (in_float64 + in_float32) * (1 + 8 * F32_ROUNDOFF) if size < _MAX_MAP_SIZE else math.inf


@inlined
def storage_error(magnitude: Lanes) -> Lanes:
    """Bound the error of comparing two triangles of one BVH, whose largest coordinate is given.

    Each coordinate was rounded once, so e_a = e_b = u M. Then e = 2 u M meets both conditions with
    equality. The float64 subtraction before that rounding adds eps M = 2^-29 u M, which the
    rounding up of the two margins below covers.
    """
    return magnitude * (2 * F32_ROUNDOFF)


@inlined
def error_along(axis: Vectors, error: Lanes) -> Lanes:
    """Bound how far a projection on `axis` moves if each coordinate moves by at most `error`."""
    return multiply_add(abs(axis[0]) + abs(axis[1]) + abs(axis[2]), error, UNDERFLOW)


@inlined
def margin_along(axis: Vectors, error_bound: Lanes) -> Lanes:
    """Bound the error of n . p - n . q for an axis n, a vertex p of a and a vertex q of b.

    The axis has no error, since any vector is a valid axis. In units of e times the 1-norm of n:

        1    p and q are off by e_a and e_b
        1.5  n . p is a dot product of three terms, and 3 u M <= 1.5 e
        1.5  so is n . q
        ---
        4
    """
    return error_along(axis, error_bound * 4.5)


@inlined
def orient2d_margin(extent: Lanes, error_bound: Lanes) -> Lanes:
    """Bound the error of (q - p) x (r - p) for three 2D vertices in a square of side L = `extent`.

    Moving one vertex by e along x changes the result by e times the difference in y of the other
    two, and the three differences add up to at most 2 L. With the same for y, the inputs contribute
    4 L e, and 4 e^2 at second order. There are two formulas. Their roundings, with L <= 2 M:

        (q - p) x (r - p)            2 products of size L^2, with 3 roundings each:  6 u L^2
        d x r - d x p, d = q - p     d is rounded: 2 u L^2; each cross product has
                                     2 terms of size L M, with 2 roundings each:     8 u L M

    Either way that is at most 12 u L M <= 6 L e. The total is 10 L e + 4 e^2.
    """
    return multiply_add(extent + error_bound, error_bound * 11.0, UNDERFLOW)


# The vertex fans' test is in float64. Any positive multiple of an edge is a valid direction, so an
# error in the edge's length does not count. A box of directions is padded by this much, and is then
# projected on a normal n. In units of eps times the 1-norm of n:
#
#     2  a direction's component is a difference, which is then scaled
#     1  the padding is added
#     4  the box's centre and extent take one sum and one dot product each, and together they are
#        at most 1 in size
#    --
#     7
FAN_DIRECTION_ERROR = 8 * EPSILON

# The sign of n . l, where l is the unit vector between two hubs and n is at most 2 long. Each
# component of l has 2 roundings and the dot product has 3, so the error is at most 10 eps.
HUB_ORDER_ERROR = 12 * EPSILON
