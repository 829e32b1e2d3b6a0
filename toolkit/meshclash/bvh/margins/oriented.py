"""The error margins of the oriented boxes. The notation is in `__init__.py`.

A box has the centre c and the half edges h1, h2 and h3. Its axes k are orthonormal, and its faces
are within sqrt(3) of the origin. So a coordinate of one of its corners, |c_j| + |h1_j| + |h2_j| +
|h3_j| at most, is within sqrt(3) (|k1_j| + |k2_j| + |k3_j|) <= 3. That is three times the bound for
an axis-aligned box.
"""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.margins.collide import error_along
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Vectors
from meshclash.kernel.lanes import Lanes

# How far the axes may be from orthonormal. That moves a point of the box by a small multiple of
# this, which is 2^-16 u.
AXES_ERROR = 2.0**-40

# What a half edge is lengthened by, so that the float64 box holds every exact local vertex x. In
# units of u |k|_1, where |k|_1 <= sqrt(3):
#
#     0.5  x was rounded when it was stored
#     1    k is rounded to float32
#     3    k . x is a dot product of three terms
#    ----
#     4.5  and 4.5 sqrt(3) = 7.8
BOX_PADDING = 8 * F32_ROUNDOFF

# Two boxes of one tree need no map. In the table below s is then 1, and the second row drops out.
# That leaves 48 u, which is 12 e.
ONE_TREE_ERROR = 4 * F32_ROUNDOFF


@inlined
def oriented_margin(axis: Vectors, error_bound: Lanes) -> Lanes:
    """Bound the error of the gap along an axis n between a mapped box and one of the target's.

    `error_bound` is that of `collide.relative_error`: e >= (8 s + 2) u, and it covers the errors
    in float64. The terms of the two boxes add up to at most 3 s |n|_1 and 3 |n|_1. Their roundings:

        source  target
        1       1       the box is rounded to float32
        5               the map: its entries, the products and three sums
        7       7       a term of h: its dot product (3), two sums in the radius, the sum of the
                        radii, and the subtraction; a term of c has only 5
        --      --
        13      8

    An axis-aligned box that stands in has 1.5 in the first row, but a third of the size. The total
    is (39 s + 24) u |n|_1. That is at most 12 e |n|_1, whatever s is.
    """
    return error_along(axis, error_bound * 12.5)


# In a `PairSpace` the terms of both boxes together add up to at most 3 |n|_1, and each has 13
# roundings, as a source's has above. So a gap is off by 39 u |n|_1, where `distance.py` counts
# 23.1. As a distance, that is sqrt(3) 15.9 = 27.6 u more than `PROJECTION_ERROR` covers.
# Subtracting this adds 1.8 u.
EXTRA_DISTANCE_ERROR = 30 * F32_ROUNDOFF

# In the swept test `low` and `high` are off by that 39, not 14. The next row of the table for
# `SWEEP_ERROR` is relative to them, so it has 6, not 2.
EXTRA_SWEEP_ERROR = 29 * F32_ROUNDOFF
