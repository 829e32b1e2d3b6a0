"""The gap between two triangles: lower bounds in float32 for eight pairs, and the gap itself."""

import math

from meshclash.bvh.sat_filters import gap, normals, projections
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
from meshclash.kernel.vectors import NOWHERE, ZERO, Triangle, Vec3, add, along, greater, load3, sub

_LEAST_GAP = 5e-324  # of faces that are apart by less than their closest points' rounding
_UNDERFLOW = 2.0**-100

_Closest = tuple[float, Vec3, Vec3]


@inlined
def rough_bounds(a: Triangles, b: Triangles) -> Lanes:
    """Along the two normals, and from centre to centre."""
    between = sub(add(add(b[0], b[1]), b[2]), add(add(a[0], a[1]), a[2]))
    across = maximum(_gap_along(normals(a), a, b), _gap_along(normals(b), a, b))
    return maximum(across, _gap_along(between, a, b))


@inlined
def edge_bounds(a: Triangles, b: Triangles) -> Lanes:
    """Along the shortest line between two edges. Either this or a normal gives the gap itself."""
    axis, least = splat3(ZERO), splat(math.inf)
    for p, q in ((a[0], a[1]), (a[1], a[2]), (a[2], a[0])):
        for r, s in ((b[0], b[1]), (b[1], b[2]), (b[2], b[0])):
            line = _between_edges(sub(r, p), sub(q, p), sub(s, r))
            shorter, least = dots(line, line) < least, minimum(dots(line, line), least)
            axis = _either(shorter, line, axis)
    return _gap_along(axis, a, b)


@inlined
def lengths(vectors: Vectors) -> Lanes:
    """Never too small, so that a bound is never too large."""
    return square_root(dots(vectors, vectors) + _UNDERFLOW)


@out_of_line
def face_gap(a: Triangle, b: Triangle, bound: float) -> _Closest:
    """The distance and the closest points. NaN beyond `bound`, or if a face has no area."""
    square, point_a, point_b = _closest_points(a, b)
    distance = greater(math.sqrt(square), _LEAST_GAP)
    meet = classify_intersection(a, b) != APART
    if not (meet or distance <= bound) or is_degenerate(a) or is_degenerate(b):
        return math.nan, NOWHERE, NOWHERE
    if meet:
        corners = stack_points(MOST_CORNERS)
        shared_region(a, b, corners)
        return 0.0, load3(corners, 0), load3(corners, 0)
    return distance, point_a, point_b


@inlined
def _gap_along(axis: Vectors, a: Triangles, b: Triangles) -> Lanes:
    return gap(projections(axis, a), projections(axis, b)) / lengths(axis)


@inlined
def _between_edges(offset: Vectors, u: Vectors, v: Vectors) -> Vectors:
    """From `s * u` to `offset + t * v`. It serves as a direction, so it need not be accurate."""
    uu, uv, vv, ou, ov = dots(u, u), dots(u, v), dots(v, v), dots(offset, u), dots(offset, v)
    s = _clamped((ou * vv - ov * uv) / (uu * vv - uv * uv))
    t = _clamped((s * uv - ov) / vv)
    return along(along(offset, v, t), u, -_clamped((t * uv + ou) / uu))


@inlined
def _either(mask: Mask, a: Vectors, b: Vectors) -> Vectors:
    return select(mask, a[0], b[0]), select(mask, a[1], b[1]), select(mask, a[2], b[2])


@inlined
def _clamped(t: Lanes) -> Lanes:
    return minimum(maximum(t, 0.0), 1.0)


@inlined
def _closest_points(a: Triangle, b: Triangle) -> _Closest:
    """Of triangles that are apart: a corner and a face, or two edges. First the squared gap."""
    best = math.inf, NOWHERE, NOWHERE
    for i in range(3):
        best = _closer(best, a[i], nearest_on_triangle(a[i], b[0], b[1], b[2])[0])
        best = _closer(best, nearest_on_triangle(b[i], a[0], a[1], a[2])[0], b[i])
        for j in range(3):
            p, q = nearest_between_segments(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3])
            best = _closer(best, p, q)
    return best


@inlined
def _closer(best: _Closest, p: Vec3, q: Vec3) -> _Closest:
    square = distance_squared(p, q)
    return (square, p, q) if square < best[0] else best
