"""The exact triangle-triangle intersection test, after Guigue and Devillers 2003.

If neither triangle lies wholly on one side of the other's plane, each covers an interval of the
planes' common line, and two orientation tests compare the intervals. Coplanar triangles are tested
in 2D, by their edges. Triangles are closed sets and may have zero area. Every branch depends only
on the exact signs from `predicates.py`.
"""

from meshclash.geometry.predicates import orient2d, orient3d, sign
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import Triangle, Vec2, Vec3, rotated, sub

APART = 0
TOUCHING = 1  # they share points, none of them interior to both
OVERLAPPING = 2  # they share an area of one plane
CROSSING = 3  # each passes through the other's interior

Sides = tuple[int, int, int]  # each vertex's side of a plane: 1 in front, 0 on it, -1 behind
Triangle2 = tuple[Vec2, Vec2, Vec2]  # a triangle projected along a coordinate axis

IN_PLANE = (0, 0, 0)


@out_of_line
def classify_intersection(a: Triangle, b: Triangle) -> int:
    """Return `APART`, `TOUCHING`, `OVERLAPPING` or `CROSSING`. Zero-area triangles only touch."""
    sides_a = sides_of(a, b)
    if abs(sides_a[0] + sides_a[1] + sides_a[2]) == 3:
        return APART
    sides_b = sides_of(b, a)
    if abs(sides_b[0] + sides_b[1] + sides_b[2]) == 3:
        return APART
    if sides_a == IN_PLANE and sides_b == IN_PLANE:
        return _classify_coplanar(a, b)
    # A zero-area triangle has no plane, so everything is "on" it.
    if sides_b == IN_PLANE:
        return _classify_segment(a, sides_a, b)
    if sides_a == IN_PLANE:
        return _classify_segment(b, sides_b, a)
    a, b = canonical_form(a, sides_a, b, sides_b)
    b_after_a, a_after_b = interval_order(a, b)
    if b_after_a > 0 or a_after_b > 0:
        return APART
    interior = b_after_a < 0 and a_after_b < 0 and _straddles(sides_a) and _straddles(sides_b)
    return CROSSING if interior else TOUCHING


@out_of_line
def classify_beyond_vertex(a: Triangle, b: Triangle) -> int:
    """Classify two triangles of non-zero area with the same first vertex, ignoring that vertex."""
    a1, a2 = side_of(b, a[1]), side_of(b, a[2])
    if a1 == 0 and a2 == 0:
        return _classify_coplanar_beyond_vertex(a, b)
    b1, b2 = side_of(a, b[1]), side_of(a, b[2])
    # The planes' common line passes through the shared vertex. A triangle covers a piece of that
    # line on one side of the vertex, or none, and the sign of a1 - a2 or b1 - b2 says which. The
    # pieces are on the same side exactly if those signs are opposite.
    if (a1 - a2) * (b1 - b2) >= 0:
        return APART
    return CROSSING if a1 * a2 * b1 * b2 != 0 else TOUCHING


@out_of_line
def classify_beyond_edge(a: Triangle, apex: Vec3) -> int:
    """Classify `a` against the triangle `a[0], a[1], apex`, ignoring their shared edge."""
    axis = projection_axis(a)
    p, q, r = project_triangle(a, axis)
    folded = orientation(p, q, r) == orientation(p, q, project_point(apex, axis))
    return OVERLAPPING if folded and side_of(a, apex) == 0 else APART


@compiled
def is_degenerate(triangle: Triangle) -> bool:
    """Return whether the area is exactly zero."""
    return projection_axis(triangle) < 0


@out_of_line
def projection_axis(triangle: Triangle) -> int:
    """Return a coordinate axis along which the triangle's projection has an area, or -1."""
    for axis in range(3):
        p, q, r = project_triangle(triangle, axis)
        if orientation(p, q, r) != 0:
            return axis
    return -1


@inlined
def project_point(point: Vec3, axis: int) -> Vec2:
    """Drop one coordinate. The other two keep their cyclic order."""
    x, y, z = point
    return (y, z) if axis == 0 else (z, x) if axis == 1 else (x, y)


@inlined
def project_triangle(triangle: Triangle, axis: int) -> Triangle2:
    return (
        project_point(triangle[0], axis),
        project_point(triangle[1], axis),
        project_point(triangle[2], axis),
    )


@out_of_line
def orientation(a: Vec2, b: Vec2, c: Vec2) -> int:
    return sign(orient2d(a, b, c))


@out_of_line
def side_of(plane: Triangle, point: Vec3) -> int:
    return sign(orient3d(plane[0], plane[1], plane[2], point))


@out_of_line
def sides_of(triangle: Triangle, plane: Triangle) -> Sides:
    """Return each vertex's side of a plane. Unlike three `side_of`s, it computes one normal."""
    a, b, c = plane
    return (
        sign(orient3d(a, b, c, triangle[0])),
        sign(orient3d(a, b, c, triangle[1])),
        sign(orient3d(a, b, c, triangle[2])),
    )


@compiled
def isolated_vertex(sides: Sides) -> tuple[int, bool]:
    """Return the vertex that a plane separates from the other two, and whether it is in front.

    Both edges from that vertex touch or cross the plane, and neither lies in it.
    """
    for vertex in range(3):
        own, second, third = sides[vertex], sides[(vertex + 1) % 3], sides[(vertex + 2) % 3]
        if own != second and own != third and second * third >= 0 and own * (second + third) <= 0:
            return vertex, own > second
    return 0, True


@compiled
def canonical_form(
    a: Triangle, sides_a: Sides, b: Triangle, sides_b: Sides
) -> tuple[Triangle, Triangle]:
    """Reorder the vertices as Guigue and Devillers do, for `interval_order`.

    Each triangle starts at its isolated vertex, and is wound to face the other's isolated vertex.
    """
    vertex_a, a_in_front = isolated_vertex(sides_a)
    vertex_b, b_in_front = isolated_vertex(sides_b)
    a, b = rotated(a, vertex_a), rotated(b, vertex_b)
    return a if b_in_front else (a[0], a[2], a[1]), b if a_in_front else (b[0], b[2], b[1])


@inlined
def interval_order(a: Triangle, b: Triangle) -> tuple[int, int]:
    """Compare the intervals that triangles in canonical form cover on their planes' common line.

    Return the signs of b's start minus a's end, and of a's start minus b's end.
    """
    return side_of((a[0], a[1], b[0]), b[1]), side_of((a[0], a[2], b[2]), b[0])


@inlined
def _straddles(sides: Sides) -> bool:
    return sides[0] * sides[1] < 0 or sides[1] * sides[2] < 0 or sides[2] * sides[0] < 0


@out_of_line
def _classify_segment(segment: Triangle, sides: Sides, triangle: Triangle) -> int:
    """Classify a zero-area triangle that touches or crosses the other's plane in one point."""
    p, q, _ = rotated(segment, isolated_vertex(sides)[0])
    a, b, c = triangle
    around = side_of((p, q, a), b), side_of((p, q, b), c), side_of((p, q, c), a)
    return APART if _straddles(around) else TOUCHING


@out_of_line
def _classify_coplanar(a: Triangle, b: Triangle) -> int:
    """Classify triangles that are coplanar, or that both have zero area."""
    axis = projection_axis(a)
    if axis >= 0 and not is_degenerate(b):
        return _classify_2d(project_triangle(a, axis), project_triangle(b, axis))
    p, q = a[0], a[1] if a[1] != a[0] else a[2]
    r, s = b[0], b[1] if b[1] != b[0] else b[2]
    if side_of((p, q, r), s) != 0:
        return APART
    # At least one of the three axis projections is one-to-one on their plane.
    for axis in range(3):
        if _lies_above(a, b, axis) or _lies_above(b, a, axis):
            return APART
        if _classify_2d(project_triangle(a, axis), project_triangle(b, axis)) == APART:
            return APART
    return TOUCHING


@compiled
def _lies_above(a: Triangle, b: Triangle, axis: int) -> bool:
    return min(a[0][axis], a[1][axis], a[2][axis]) > max(b[0][axis], b[1][axis], b[2][axis])


@compiled
def _classify_2d(a: Triangle2, b: Triangle2) -> int:
    by_a = _classify_by_edges(a, b)
    return APART if by_a == APART else min(by_a, _classify_by_edges(b, a))


@out_of_line
def _classify_by_edges(a: Triangle2, b: Triangle2) -> int:
    """Return `APART` if `b` is outside an edge of `a`, and `TOUCHING` if it is outside or on one.

    Otherwise return `OVERLAPPING`. If `a` has no area, its edges run both ways along a line, so
    either side serves as the outside.
    """
    inward = -1 if orientation(a[0], a[1], a[2]) < 0 else 1
    kind = OVERLAPPING
    for p, q in ((a[0], a[1]), (a[1], a[2]), (a[2], a[0])):
        deepest = -1
        for vertex in b:
            deepest = max(deepest, inward * orientation(p, q, vertex))
            if deepest > 0:
                break
        if deepest < 0:
            return APART
        if deepest == 0:
            kind = TOUCHING
    return kind


@out_of_line
def _classify_coplanar_beyond_vertex(a: Triangle, b: Triangle) -> int:
    axis = projection_axis(a)
    flat_a, flat_b = project_triangle(a, axis), project_triangle(b, axis)
    if _classify_2d(flat_a, flat_b) == OVERLAPPING:
        return OVERLAPPING
    for i, j in ((1, 1), (1, 2), (2, 1), (2, 2)):
        same_way = _signs(sub(a[i], a[0])) == _signs(sub(b[j], a[0]))
        if same_way and orientation(flat_a[0], flat_a[i], flat_b[j]) == 0:
            return TOUCHING
    return APART


@inlined
def _signs(vector: Vec3) -> Sides:
    return sign(vector[0]), sign(vector[1]), sign(vector[2])
