"""The float64 error of mapping between world space and a BVH's local space.

A pose x -> A x + b places a mesh whose local space has the centre c and the scale s. A vertex v has
the local coordinates p = (v - c) s, with |p| <= 1, and the world coordinates x = fl(A v + b).
`bvh/transform.py` computes two affine maps and two sizes:

    to_world   W(p) = (A / s) p + w   with w = fl(A c + b); A / s is exact
    to_local   L(x) = M x + m         with M near the inverse of A / s, and m = -fl(M w)
    N = |M|                           `inverse_norm`
    S = |A| (|c| + 1 / s) + |b|       `world_size`, which bounds |x|, |w| and |A / s|

Nothing is assumed of the accuracy of M. Its residual r = |fl(M A / s) - I| is measured instead.

How far is L(x) from p? In units of eps N S, where N S >= 1:

    4   x is rounded: a dot product of four terms, whose error L magnifies by N
    4   w is rounded in the same way
    3   m is rounded: a dot product of three terms
    3   the product M A / s is rounded, so the true residual may exceed r
    1   v - c is rounded before the BVH stores it
   --
   15   so |L(x) - p| <= r + 15 eps N S, if L is applied in exact arithmetic

Applying L to any point y in float64 adds 4 eps N |y| + eps N S, since m is rounded only in the last
sum. For y = x that makes 20 in all. Applying M to a vector d adds 3 eps N |d|.

`MAP_ERROR` is 32 eps. That leaves 16 eps N S and 28 eps N |y| for the float64 steps that a query
takes after mapping y. The ray traversal takes the most, 11 of each (see `ray.py`).
"""

from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import inlined

MAP_ERROR = 32 * EPSILON


@inlined
def vertex_error(residual: float, inverse_norm: float, world_size: float) -> float:
    """Bound how far `to_local` takes a vertex's world coordinates from its local ones."""
    return residual + MAP_ERROR * inverse_norm * world_size


@inlined
def point_error(inverse_norm: float, size: float) -> float:
    """Bound the further error of mapping a query point whose coordinates are at most `size`."""
    return MAP_ERROR * inverse_norm * size
