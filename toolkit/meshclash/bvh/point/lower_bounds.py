"""Lower bounds in float32 on the distance from the origin to eight boxes or triangles.

A triangle is at least as far as its lowest corner along any direction. So the rounding in the
search for a good direction can only weaken a bound, however thin the triangle is.
"""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.sat_filters import UNDERFLOW, normals, projections
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, select, square_root
from meshclash.kernel.vectors import absolute, add, along, sub

# Relative to a corner's distance: four roundings of each coordinate move it by 7, its height along
# a direction adds 6, that direction's length 6, and the comparison 4.
BOUND_ERROR = 32 * F32_ROUNDOFF


@inlined
def box_gaps(low: Vectors, high: Vectors) -> Lanes:
    """Squared distances."""
    gap = (
        greatest_of(low[0], -high[0], 0.0),
        greatest_of(low[1], -high[1], 0.0),
        greatest_of(low[2], -high[2], 0.0),
    )
    return dots(gap, gap)


@inlined
def bound_errors(triangles: Triangles) -> Lanes:
    """By how much the bounds below may overstate."""
    x, y, z = add(add(absolute(triangles[0]), absolute(triangles[1])), absolute(triangles[2]))
    return (x + y + z) * BOUND_ERROR


@inlined
def roughly_beyond(triangles: Triangles, reach: Lanes) -> Mask:
    """A quick test along the direction of the centroid, which is tight from afar."""
    axis = add(add(triangles[0], triangles[1]), triangles[2])
    a, b, c = projections(axis, triangles)
    height = least_of(a, b, c)
    return height * abs(height) > dots(axis, axis) * (reach * reach) + UNDERFLOW


@inlined
def lower_bounds(triangles: Triangles) -> Lanes:
    """The distances, but for rounding: the nearest point is on an edge or along the normal."""
    a, b, c = triangles
    on_edge = _shorter(_shorter(_on_edge(a, b), _on_edge(b, c)), _on_edge(c, a))
    return maximum(_bound_along(on_edge, triangles), _bound_along(normals(triangles), triangles))


@inlined
def _bound_along(axis: Vectors, triangles: Triangles) -> Lanes:
    a, b, c = projections(axis, triangles)
    clearance = maximum(least_of(a, b, c), -greatest_of(a, b, c))
    return maximum(clearance / square_root(dots(axis, axis) + UNDERFLOW), 0.0)


@inlined
def _on_edge(start: Vectors, end: Vectors) -> Vectors:
    edge = sub(end, start)
    return along(start, edge, minimum(maximum(-dots(start, edge) / dots(edge, edge), 0.0), 1.0))


@inlined
def _shorter(a: Vectors, b: Vectors) -> Vectors:
    first = dots(a, a) < dots(b, b)
    return select(first, a[0], b[0]), select(first, a[1], b[1]), select(first, a[2], b[2])
