"""What two triangles that meet have in common: a point, a segment or a convex polygon.

Every choice is made by an exact predicate, so only the coordinates are rounded.
"""

from meshclash.geometry.predicates import volume
from meshclash.geometry.triangle_triangle import (
    IN_PLANE,
    Sides,
    arranged,
    flattened,
    is_degenerate,
    lone_corner,
    rotated,
    shadow,
    side_of,
    sides_of,
    turn,
    viewing_axis,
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
        return _flat_region(a, b, corners)
    if sides_b == IN_PLANE:
        start = end = _piercing_point(a, sides_a, b)
    elif sides_a == IN_PLANE:
        start = end = _piercing_point(b, sides_b, a)
    else:
        start, end = _shared_interval(*arranged(a, sides_a, b, sides_b))
    store3(corners, 0, start)
    store3(corners, 1, end)
    return 1 if start == end else 2


@compiled
def _shared_interval(a: Triangle, b: Triangle) -> tuple[Vec3, Vec3]:
    """For arranged triangles: `a`'s interval runs from its edge 02 to 01, `b`'s from 01 to 02."""
    a_starts_last = side_of((a[0], a[2], b[0]), b[1]) < 0
    start = _cut(a[0], a[2], b) if a_starts_last else _cut(b[0], b[1], a)
    a_ends_first = side_of((a[0], a[1], b[0]), b[2]) > 0
    end = _cut(a[0], a[1], b) if a_ends_first else _cut(b[0], b[2], a)
    p, q = (a[0], a[1]) if a_ends_first else (b[0], b[2])
    r, s = (b[0], b[1]) if a_ends_first else (a[0], a[2])
    if a_starts_last != a_ends_first and side_of((p, q, r), s) == 0:
        return start, start
    return start, end


@compiled
def _piercing_point(segment: Triangle, sides: Sides, plane: Triangle) -> Vec3:
    p, q, _ = rotated(segment, lone_corner(sides)[0])
    return _cut(p, q, plane)


@out_of_line
def _cut(p: Vec3, q: Vec3, plane: Triangle) -> Vec3:
    """Where an edge meets a plane. The edge's direction doesn't change a bit of the result."""
    a, b, c = plane
    return _between(p, q, volume(a, b, c, p), volume(a, b, c, q))


@compiled
def _between(p: Vec3, q: Vec3, height_p: float, height_q: float) -> Vec3:
    """Where a height of opposite signs at `p` and `q` is zero, measured from the nearer one."""
    if abs(height_q) < abs(height_p) or (abs(height_q) == abs(height_p) and q < p):
        p, q, height_p, height_q = q, p, height_q, height_p
    return along(p, sub(q, p), height_p / (height_p - height_q))


@out_of_line
def _flat_region(a: Triangle, b: Triangle, corners: Floats) -> int:
    """The hull of the corners of each that lie in the other, and of the edges' crossings."""
    axis = _faithful_axis(a, b)
    points = stack_points(_CANDIDATES)
    count = 0
    for inner, outer in ((a, b), (b, a)):
        for corner in inner:
            if _holds(outer, corner, axis):
                count = _add_new(points, count, corner)
    for p, q in _edges(a):
        for r, s in _edges(b):
            if _parts(p, q, r, s, axis) and _parts(r, s, p, q, axis):
                count = _add_new(points, count, _cut(p, q, _wall(r, s, axis)))
    if is_degenerate(a) or is_degenerate(b):
        return _extremes(points, count, corners)
    return _in_order(points, count, axis, corners)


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
def _faithful_axis(a: Triangle, b: Triangle) -> int:
    """An axis that does not lie in the plane of the two. If they are collinear, any will do."""
    (p, q), (r, s) = _edges(a)[0], _edges(b)[0]
    for triangle in (a, b, (p, q, r), (p, q, s)):
        axis = viewing_axis(triangle)
        if axis >= 0:
            return axis
    return 0


@out_of_line
def _holds(triangle: Triangle, point: Vec3, axis: int) -> bool:
    """Whether a point of the triangle's plane lies in it."""
    if is_degenerate(triangle):
        first, last = _edges(triangle)[0]
        return first <= point <= last and is_degenerate((first, last, point))
    (p, q, r), x = shadow(triangle, axis), flattened(point, axis)
    turns = turn(p, q, x), turn(q, r, x), turn(r, p, x)
    return min(turns) >= 0 or max(turns) <= 0


@out_of_line
def _parts(p: Vec3, q: Vec3, r: Vec3, s: Vec3, axis: int) -> bool:
    """Whether the line `pq` passes strictly between `r` and `s`."""
    start, end, first = shadow((p, q, r), axis)
    return turn(start, end, first) * turn(start, end, flattened(s, axis)) < 0


@compiled
def _wall(p: Vec3, q: Vec3, axis: int) -> Triangle:
    """The plane that holds `pq` and the axis."""
    return _at_level(p, axis, 0.0), _at_level(q, axis, 0.0), _at_level(p, axis, 1.0)


@compiled
def _at_level(p: Vec3, axis: int, level: float) -> Vec3:
    return level if axis == 0 else p[0], level if axis == 1 else p[1], level if axis == 2 else p[2]


@out_of_line
def _add_new(points: Floats, count: int, point: Vec3) -> int:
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
def _in_order(points: Floats, count: int, axis: int, corners: Floats) -> int:
    """Sort a convex polygon's corners by their angle about the first, by insertion."""
    pivot = flattened(load3(points, 0), axis)
    for index in range(count):
        point, place = load3(points, index), index
        while place > 1:
            before = load3(corners, place - 1)
            if turn(pivot, flattened(before, axis), flattened(point, axis)) >= 0:
                break
            store3(corners, place, before)
            place -= 1
        store3(corners, place, point)
    return count
