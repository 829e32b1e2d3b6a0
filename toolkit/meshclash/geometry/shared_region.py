"""What two triangles that meet have in common: a point, a segment or a convex polygon.

Every choice is made by an exact predicate, so only the coordinates are rounded.
"""

from meshclash.geometry.predicates import volume
from meshclash.geometry.triangle_triangle import (
    IN_PLANE,
    Sides,
    canonical_form,
    is_degenerate,
    isolated_vertex,
    orientation,
    project_point,
    project_triangle,
    projection_axis,
    rotated,
    side_of,
    sides_of,
)
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.memory import stack_points
from meshclash.kernel.vectors import Triangle, Vec3, along, load3, store3, sub

MOST_CORNERS = 6

# While a polygon is gathered: the corners of both triangles, and nine crossings of edges.
_CANDIDATES = 3 + 3 + 9


@out_of_line
def shared_region(a: Triangle, b: Triangle, corners: Floats) -> int:
    """Write the region's corners, in order round it, to `(MOST_CORNERS, 3)`; returns how many."""
    sides_a, sides_b = sides_of(a, b), sides_of(b, a)
    if sides_a == IN_PLANE and sides_b == IN_PLANE:
        return _coplanar_region(a, b, corners)
    if sides_b == IN_PLANE:
        start = end = _piercing_point(a, sides_a, b)
    elif sides_a == IN_PLANE:
        start = end = _piercing_point(b, sides_b, a)
    else:
        start, end = _shared_interval(*canonical_form(a, sides_a, b, sides_b))
    store3(corners, 0, start)
    store3(corners, 1, end)
    return 1 if start == end else 2


@compiled
def _shared_interval(a: Triangle, b: Triangle) -> tuple[Vec3, Vec3]:
    """For arranged triangles: `a`'s interval runs from its edge 02 to 01, `b`'s from 01 to 02."""
    a_starts_last = side_of((a[0], a[2], b[0]), b[1]) < 0
    start = _edge_plane_point(a[0], a[2], b) if a_starts_last else _edge_plane_point(b[0], b[1], a)
    a_ends_first = side_of((a[0], a[1], b[0]), b[2]) > 0
    end = _edge_plane_point(a[0], a[1], b) if a_ends_first else _edge_plane_point(b[0], b[2], a)
    p, q = (a[0], a[1]) if a_ends_first else (b[0], b[2])
    r, s = (b[0], b[1]) if a_ends_first else (a[0], a[2])
    if a_starts_last != a_ends_first and side_of((p, q, r), s) == 0:
        return start, start
    return start, end


@compiled
def _piercing_point(segment: Triangle, sides: Sides, plane: Triangle) -> Vec3:
    p, q, _ = rotated(segment, isolated_vertex(sides)[0])
    return _edge_plane_point(p, q, plane)


@out_of_line
def _edge_plane_point(p: Vec3, q: Vec3, plane: Triangle) -> Vec3:
    """Where an edge meets a plane. The edge's direction doesn't change a bit of the result."""
    a, b, c = plane
    return _zero_crossing(p, q, volume(a, b, c, p), volume(a, b, c, q))


@compiled
def _zero_crossing(p: Vec3, q: Vec3, value_p: float, value_q: float) -> Vec3:
    """Where a height of opposite signs at `p` and `q` is zero, measured from the nearer one."""
    if abs(value_q) < abs(value_p) or (abs(value_q) == abs(value_p) and q < p):
        p, q, value_p, value_q = q, p, value_q, value_p
    return along(p, sub(q, p), value_p / (value_p - value_q))


@out_of_line
def _coplanar_region(a: Triangle, b: Triangle, corners: Floats) -> int:
    """The hull of the corners of each that lie in the other, and of the edges' crossings."""
    axis = _common_projection_axis(a, b)
    points = stack_points(_CANDIDATES)
    count = 0
    for inner, outer in ((a, b), (b, a)):
        for corner in inner:
            if _contains(outer, corner, axis):
                count = _append_unique(points, count, corner)
    for p, q in _edges(a):
        for r, s in _edges(b):
            if _separates(p, q, r, s, axis) and _separates(r, s, p, q, axis):
                count = _append_unique(
                    points, count, _edge_plane_point(p, q, _extruded_plane(r, s, axis))
                )
    if is_degenerate(a) or is_degenerate(b):
        return _extremes(points, count, corners)
    return _sort_by_angle(points, count, axis, corners)


@compiled
def _edges(triangle: Triangle) -> tuple[tuple[Vec3, Vec3], ...]:
    """A zero-area triangle has one edge, between its extremes, and two of no length."""
    a, b, c = triangle
    if is_degenerate(triangle):
        first, last = _ordered(a, b)
        first, last = _ordered(first, c)[0], _ordered(last, c)[1]
        return (first, last), (first, first), (last, last)
    return (a, b), (b, c), (c, a)


@compiled
def _ordered(p: Vec3, q: Vec3) -> tuple[Vec3, Vec3]:
    return (p, q) if p < q else (q, p)


@compiled
def _common_projection_axis(a: Triangle, b: Triangle) -> int:
    """An axis that does not lie in the plane of the two. If they are collinear, any will do."""
    (p, q), (r, s) = _edges(a)[0], _edges(b)[0]
    for triangle in (a, b, (p, q, r), (p, q, s)):
        axis = projection_axis(triangle)
        if axis >= 0:
            return axis
    return 0


@out_of_line
def _contains(triangle: Triangle, point: Vec3, axis: int) -> bool:
    """Whether a point of the triangle's plane lies in it."""
    if is_degenerate(triangle):
        first, last = _edges(triangle)[0]
        return first <= point <= last and is_degenerate((first, last, point))
    (p, q, r), x = project_triangle(triangle, axis), project_point(point, axis)
    orientations = orientation(p, q, x), orientation(q, r, x), orientation(r, p, x)
    return min(orientations) >= 0 or max(orientations) <= 0


@out_of_line
def _separates(p: Vec3, q: Vec3, r: Vec3, s: Vec3, axis: int) -> bool:
    """Whether the line `pq` passes strictly between `r` and `s`."""
    start, end, first = project_triangle((p, q, r), axis)
    return orientation(start, end, first) * orientation(start, end, project_point(s, axis)) < 0


@compiled
def _extruded_plane(p: Vec3, q: Vec3, axis: int) -> Triangle:
    """The plane that holds `pq` and the axis."""
    return (
        _with_coordinate(p, axis, 0.0),
        _with_coordinate(q, axis, 0.0),
        _with_coordinate(p, axis, 1.0),
    )


@compiled
def _with_coordinate(p: Vec3, axis: int, value: float) -> Vec3:
    return value if axis == 0 else p[0], value if axis == 1 else p[1], value if axis == 2 else p[2]


@out_of_line
def _append_unique(points: Floats, count: int, point: Vec3) -> int:
    for index in range(count):
        if load3(points, index) == point:
            return count
    store3(points, count, point)
    return count + 1


@compiled
def _extremes(points: Floats, count: int, corners: Floats) -> int:
    first = last = load3(points, 0)
    for index in range(1, count):
        point = load3(points, index)
        first, last = _ordered(first, point)[0], _ordered(last, point)[1]
    store3(corners, 0, first)
    store3(corners, 1, last)
    return 1 if first == last else 2


@compiled
def _sort_by_angle(points: Floats, count: int, axis: int, corners: Floats) -> int:
    """Sort a convex polygon's corners by their angle about the first, by insertion."""
    pivot = project_point(load3(points, 0), axis)
    for index in range(count):
        point, position = load3(points, index), index
        while position > 1:
            before = load3(corners, position - 1)
            if orientation(pivot, project_point(before, axis), project_point(point, axis)) >= 0:
                break
            store3(corners, position, before)
            position -= 1
        store3(corners, position, point)
    return count
