"""The intersection of two triangles: a point, a segment or a convex polygon.

The triangles must be known to intersect. In different planes, each covers an interval of the
planes' common line, as in `triangle_triangle.py`, and the result is the overlap of the intervals.
Every branch depends on an exact predicate, so only the coordinates are rounded.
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
    side_of,
    sides_of,
)
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.memory import stack_points
from meshclash.kernel.vectors import Triangle, Vec3, along, load3, rotated, store3, sub

MOST_CORNERS = 6

# A polygon's corners are among the vertices of both triangles and the nine crossings of edges.
_CANDIDATES = 3 + 3 + 9


@out_of_line
def shared_region(a: Triangle, b: Triangle, corners: Floats) -> int:
    """Write the region's corners in order to a `(MOST_CORNERS, 3)` array. Return their count."""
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
    """Return the ends of the segment that two triangles in `canonical_form` share.

    The interval of `a` runs from its edge 0-2 to its edge 0-1, and that of `b` from 0-1 to 0-2.
    """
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
    """Return where an edge crosses a plane. Swapping `p` and `q` gives the same bits."""
    a, b, c = plane
    return _zero_crossing(p, q, volume(a, b, c, p), volume(a, b, c, q))


@compiled
def _zero_crossing(p: Vec3, q: Vec3, value_p: float, value_q: float) -> Vec3:
    """Find where a linear function with opposite signs at `p` and `q` is zero.

    Interpolating from the nearer end is more accurate, and does not depend on their order.
    """
    if abs(value_q) < abs(value_p) or (abs(value_q) == abs(value_p) and q < p):
        p, q, value_p, value_q = q, p, value_q, value_p
    return along(p, sub(q, p), value_p / (value_p - value_q))


@out_of_line
def _coplanar_region(a: Triangle, b: Triangle, corners: Floats) -> int:
    """Intersect coplanar triangles by sorting their contained vertices and edge crossings."""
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
    """Return the edges. At zero area, the first spans the triangle and the rest are points."""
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
    """Return a coordinate axis not parallel to the triangles' plane. Any will do if collinear."""
    (p, q), (r, s) = _edges(a)[0], _edges(b)[0]
    for triangle in (a, b, (p, q, r), (p, q, s)):
        axis = projection_axis(triangle)
        if axis >= 0:
            return axis
    return 0


@out_of_line
def _contains(triangle: Triangle, point: Vec3, axis: int) -> bool:
    """Return whether a point in the triangle's plane lies in the triangle."""
    if is_degenerate(triangle):
        first, last = _edges(triangle)[0]
        return first <= point <= last and is_degenerate((first, last, point))
    (p, q, r), x = project_triangle(triangle, axis), project_point(point, axis)
    orientations = orientation(p, q, x), orientation(q, r, x), orientation(r, p, x)
    return min(orientations) >= 0 or max(orientations) <= 0


@out_of_line
def _separates(p: Vec3, q: Vec3, r: Vec3, s: Vec3, axis: int) -> bool:
    """Return whether the line `pq` passes strictly between `r` and `s`."""
    start, end, first = project_triangle((p, q, r), axis)
    return orientation(start, end, first) * orientation(start, end, project_point(s, axis)) < 0


@compiled
def _extruded_plane(p: Vec3, q: Vec3, axis: int) -> Triangle:
    """Return three points of the plane that contains `pq` and is parallel to the axis."""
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
    """Write the two ends of a set of collinear points. Return 1 if they are equal, or else 2."""
    first = last = load3(points, 0)
    for index in range(1, count):
        point = load3(points, index)
        first, last = _ordered(first, point)[0], _ordered(last, point)[1]
    store3(corners, 0, first)
    store3(corners, 1, last)
    return 1 if first == last else 2


@compiled
def _sort_by_angle(points: Floats, count: int, axis: int, corners: Floats) -> int:
    """Insertion-sort a convex polygon's corners by their angle about the first."""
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
