"""The margins of ray casts: the BVH's node test and leaf filter, and the scene's traversal.

`ray/traversal.py` writes a ray in local space as the line q(z) = offset + slope z, where |slope|
is 1 and the offset is 0 along the ray's major axis. Both filters must accept a face that the ray
hits. So suppose that it does, and bound the errors on the way to that hit.

**The float64 part.** The face has a point p, in local coordinates, within eta of a point q(z) of
the computed line. Let o be the ray's origin, and let N, S and the residual r be as in
`margins/transform.py`. The local origin and its distance to p are at most D = N (|o| + S). The
terms of eta, besides r, are:

    15 eps N S                  the vertices (`margins/transform.py`)
     4 eps N |o| + eps N S      mapping the origin
     3 eps D                    mapping the direction
     2 eps D                    scaling it to the slope: a reciprocal and a product
     3 eps D                    moving the origin to z = 0: a product, and a sum of at most 2 D
     3 eps D                    taking the major axis's slope as exactly 1, and its offset as 0

The sum is 27 eps N S + 15 eps N |o|, so eta <= `vertex_error` + `point_error`.

A tree of `ray/upright.py` is built on turned vertices. Its pose, rounded as in that analysis, takes
them to within a measured *drift* of the mesh's own. That adds N times the drift to eta.

**The node test** widens each slab by the error bound e. The box holds p, so |p| and |z| are at most
1 and |offset| is at most 2. (What eta adds to these sizes is a term of second order.) The z at a
plane is computed as `plane * rate + shift`. Measured along the slab's axis, its errors are, in u:

    0.5   the plane is stored in float32
    0.5   the slope is rounded to float32 (and moved from 0 by 2^-40), times |z|
    1     rate = 1 / slope is rounded, times |z|
    1     the offset is rounded to float32
    2     -offset * rate is rounded
    2     the margin is added to that, giving the shift
    1     plane * rate is rounded, if there is no FMA
    ---
    8     so e >= eta + 8 u is enough

The last sum and the ray's own limits on z are rounded monotonically, which costs nothing.

**The leaf filter** shears each corner to `p[minor] + shear * p[major] - offset`. Its errors, in u:

    1     the two coordinates are stored in float32
    0.5   the shear is rounded to float32
    0.5   the product is rounded, if there is no FMA
    1     the sum, at most 2, is rounded
    1     the offset is rounded to float32
    2     the difference, at most 4, is rounded
    ---
    6

Two coordinates enter, so eta counts twice. A sheared coordinate is therefore off by at most
d = 2 eta + 6 u, and its size R is at most 4. `edge_function_error` needs 4 d + 2 u R < 5 e, which
holds if e >= 2 eta + 6.4 u.

Both filters use e = 2 eta + 9 u.

**A bundle** (`ray/bundles.py`) takes the node test for one line, whose offset and slope are float32
numbers. Along a minor axis, a member's line is at most |its offset - that offset| + |its slope -
that slope| away, since |z| <= 1. Its *reach* is that sum plus its e. With the greatest reach r as
the margin, the analysis of the node test holds, but for these further errors, in u:

    1.5   the member's offset and slope were rounded to float32
    3 r   the reach is rounded: each term has a difference and two sums
    2 r   the margin is rounded to float32, and so is its product with the rate
    3 r   the offset may exceed 2 by r, and the shift by 2 r; each is rounded
"""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import inlined
from meshclash.kernel.lanes import Lanes

TRAVERSAL_ERROR = 9 * F32_ROUNDOFF

# The scene's traversal skips a box if the ray enters it after `t_max * BOX_ENTRY_FACTOR`. The entry
# is `(plane - origin) / direction` in float64, which is two roundings. The product is a third.
BOX_ENTRY_FACTOR = 1.0 + 4 * EPSILON


@inlined
def ray_error(mapping_error: float) -> float:
    """Return e, the margin of both filters in local units, given a bound on eta."""
    return TRAVERSAL_ERROR + 2.0 * mapping_error


@inlined
def drift_error(inverse_norm: float, drift: float) -> float:
    """Return what a drift adds to eta. It was rounded, and so are the norm and this product."""
    return inverse_norm * drift * (1.0 + 8 * EPSILON)


@inlined
def bundle_error(reach: float) -> float:
    """Return the margin of a bundle's node test, given the greatest reach of its rays."""
    return reach + (2.0 + 9.0 * reach) * F32_ROUNDOFF


@inlined
def edge_function_error(radius: Lanes, error_bound: Lanes) -> Lanes:
    """Bound the float32 error of `ax * by - ay * bx`, for coordinates of size at most `radius`.

    Let R be the radius and e the error bound, and let each coordinate be off by at most d <= e.
    Each product is then off by 2 d R + d^2, and by u R^2 more when it is rounded. The total is
    (4 d + 2 u R) R + 2 d^2. That is under 5 e (R + e) if the caller makes 4 d + 2 u R < 5 e. The
    difference's own rounding is relative, and so of second order when it is near the bound.
    """
    return (radius + error_bound) * (error_bound * 5.0)
