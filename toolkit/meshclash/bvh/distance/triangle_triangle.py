"""The distance between two triangles: float32 lower bounds for eight pairs, and the float64 value.

Each lower bound is the separation of the triangles' projections on some axis, in a `PairSpace`.
The distance itself is the least over the six vertex-face and the nine edge-edge pairs (Ericson,
"Real-Time Collision Detection", section 5.1.10). Whether it is zero is decided exactly.
"""

import math

from meshclash.bvh.margins.distance import MIN_SQUARED_LENGTH
from meshclash.bvh.sat_filters import centroid_axis, normals, projections, separation
from meshclash.geometry.nearest import (
    distance_squared,
    nearest_between_segments,
    nearest_on_triangle,
)
from meshclash.geometry.shared_region import MOST_CORNERS, shared_region
from meshclash.geometry.triangle_triangle import APART, classify_intersection, is_degenerate
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, splat3
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, select, splat, square_root
from meshclash.kernel.memory import stack_points
from meshclash.kernel.vectors import NOWHERE, ZERO, Triangle, Vec3, along, greater, load3, sub

# Disjoint faces whose witness points round to one point get this distance, the least float64.
_MIN_DISTANCE = 5e-324

_Witnesses = tuple[float, Vec3, Vec3]  # a distance or its square, and the closest point on each


@inlined
def face_lower_bounds(a: Triangles, b: Triangles) -> Lanes:
    """Bound the distance cheaply, along the two normals and the axis through the centroids."""
    by_normals = maximum(_separation_along(normals(a), a, b), _separation_along(normals(b), a, b))
    return maximum(by_normals, _separation_along(centroid_axis(a, b), a, b))


@inlined
def edge_lower_bounds(a: Triangles, b: Triangles) -> Lanes:
    """Bound the distance along the shortest vector between an edge of each triangle.

    For disjoint triangles, either this bound or that along a normal is the distance itself.
    """
    return _separation_along(edge_axis(a, b), a, b)


@inlined
def edge_axis(a: Triangles, b: Triangles) -> Vectors:
    """Return the shortest vector from an edge of `a` to an edge of `b`."""
    axis, least = splat3(ZERO), splat(math.inf)
    for p, q in ((a[0], a[1]), (a[1], a[2]), (a[2], a[0])):
        for r, s in ((b[0], b[1]), (b[1], b[2]), (b[2], b[0])):
            vector = between_segments(sub(r, p), sub(q, p), sub(s, r))
            shorter, least = dots(vector, vector) < least, minimum(dots(vector, vector), least)
            axis = select3(shorter, vector, axis)
    return axis


@inlined
def axis_lengths(axes: Vectors) -> Lanes:
    """Return lengths that are safe to divide by, even for an axis of zero."""
    return square_root(dots(axes, axes) + MIN_SQUARED_LENGTH)


@out_of_line
def triangle_distance(a: Triangle, b: Triangle, bound: float) -> _Witnesses:
    """Return the distance and its witness points, or NaN beyond `bound` or for a zero-area face."""
    square, point_a, point_b = closest_points(a, b)
    distance = greater(math.sqrt(square), _MIN_DISTANCE)
    intersect = classify_intersection(a, b) != APART
    if not (intersect or distance <= bound) or is_degenerate(a) or is_degenerate(b):
        return math.nan, NOWHERE, NOWHERE
    if intersect:
        corners = stack_points(MOST_CORNERS)
        shared_region(a, b, corners)
        return 0.0, load3(corners, 0), load3(corners, 0)
    return distance, point_a, point_b


@inlined
def _separation_along(axis: Vectors, a: Triangles, b: Triangles) -> Lanes:
    return separation(projections(axis, a), projections(axis, b)) / axis_lengths(axis)


@inlined
def between_segments(offset: Vectors, u: Vectors, v: Vectors) -> Vectors:
    """Return the shortest vector from the segment `s * u` to the segment `offset + t * v`.

    The result only serves as an axis, so it need not be accurate.
    """
    uu, uv, vv, ou, ov = dots(u, u), dots(u, v), dots(v, v), dots(offset, u), dots(offset, v)
    s = _clamp01((ou * vv - ov * uv) / (uu * vv - uv * uv))
    t = _clamp01((s * uv - ov) / vv)
    return along(along(offset, v, t), u, -_clamp01((t * uv + ou) / uu))


@inlined
def select3(mask: Mask, a: Vectors, b: Vectors) -> Vectors:
    return select(mask, a[0], b[0]), select(mask, a[1], b[1]), select(mask, a[2], b[2])


@inlined
def _clamp01(t: Lanes) -> Lanes:
    """Clamp to [0, 1]. A NaN, which parallel edges give, becomes 0."""
    return minimum(maximum(t, 0.0), 1.0)


@inlined
def closest_points(a: Triangle, b: Triangle) -> _Witnesses:
    """Return the squared distance and the witness points of two disjoint triangles."""
    best = math.inf, NOWHERE, NOWHERE
    for i in range(3):
        best = _closer(best, a[i], nearest_on_triangle(a[i], b[0], b[1], b[2])[0])
        best = _closer(best, nearest_on_triangle(b[i], a[0], a[1], a[2])[0], b[i])
        for j in range(3):
            p, q = nearest_between_segments(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3])
            best = _closer(best, p, q)
    return best


@inlined
def _closer(best: _Witnesses, p: Vec3, q: Vec3) -> _Witnesses:
    square = distance_squared(p, q)
    return (square, p, q) if square < best[0] else best
