"""Lower bounds in float32 on the distance from the origin to eight boxes or triangles.

Project a triangle on any unit axis: it is at least as far from the origin as its projection is. So
rounding in the search for a good axis can only weaken a bound, however thin the triangle is.
`margins/point.py` bounds the rounding of the projection itself.
"""

from meshclash.bvh.margins.collide import UNDERFLOW
from meshclash.bvh.margins.point import BOUND_ERROR
from meshclash.bvh.sat_filters import normals, projections
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, select, square_root
from meshclash.kernel.vectors import absolute, add, along, sub


@inlined
def squared_box_distances(low: Vectors, high: Vectors) -> Lanes:
    nearest = (
        greatest_of(low[0], -high[0], 0.0),
        greatest_of(low[1], -high[1], 0.0),
        greatest_of(low[2], -high[2], 0.0),
    )
    return dots(nearest, nearest)


@inlined
def bound_errors(triangles: Triangles) -> Lanes:
    """Return how much the two tests below may overstate each triangle's distance."""
    x, y, z = add(add(absolute(triangles[0]), absolute(triangles[1])), absolute(triangles[2]))
    return (x + y + z) * BOUND_ERROR


@inlined
def certainly_beyond(triangles: Triangles, radius: Lanes) -> Mask:
    """Return the triangles that are beyond `radius` along the axis through their centroid.

    This test is quick, and tight for a triangle that is small compared with its distance.
    """
    axis = add(add(triangles[0], triangles[1]), triangles[2])
    a, b, c = projections(axis, triangles)
    least = least_of(a, b, c)
    return least * abs(least) > dots(axis, axis) * (radius * radius) + UNDERFLOW


@inlined
def lower_bounds(triangles: Triangles) -> Lanes:
    """Return tight bounds, along the normal or the axis to the closest point on an edge."""
    a, b, c = triangles
    on_edge = _shorter(
        _shorter(_closest_on_edge(a, b), _closest_on_edge(b, c)), _closest_on_edge(c, a)
    )
    return maximum(_bound_along(on_edge, triangles), _bound_along(normals(triangles), triangles))


@inlined
def _bound_along(axis: Vectors, triangles: Triangles) -> Lanes:
    a, b, c = projections(axis, triangles)
    clearance = maximum(least_of(a, b, c), -greatest_of(a, b, c))
    return maximum(clearance / square_root(dots(axis, axis) + UNDERFLOW), 0.0)


@inlined
def _closest_on_edge(start: Vectors, end: Vectors) -> Vectors:
    edge = sub(end, start)
    return along(start, edge, minimum(maximum(-dots(start, edge) / dots(edge, edge), 0.0), 1.0))


@inlined
def _shorter(a: Vectors, b: Vectors) -> Vectors:
    first = dots(a, a) < dots(b, b)
    return select(first, a[0], b[0]), select(first, a[1], b[1]), select(first, a[2], b[2])
