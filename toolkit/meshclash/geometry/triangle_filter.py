"""`triangle_triangle.meeting` for triangles in general position, without a branch.

The compiler can run this on several pairs at once, which makes it four times as fast.
"""

from meshclash.geometry.predicates import EPSILON
from meshclash.geometry.triangle_triangle import APART, CROSSING
from meshclash.kernel.instructions import choose
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Triangle, Vec3, cross, dot, greater, lesser, magnitude, sub

UNSURE = -1

# Of a determinant of points within 1 of one of them: 8 roundings of 6 products of up to 2³.
_ERROR = 400 * EPSILON


@inlined
def filter_intersection(a: Triangle, b: Triangle) -> int:
    """`APART`, `CROSSING`, or `UNSURE` if any determinant is too near zero."""
    size = greater(_reach(a, a[0]), _reach(b, a[0]))
    heights_a, heights_b = _heights(a, b), _heights(b, a)
    a, a_in_front, a_straddles = _from_lone_corner(a, heights_a)
    b, b_in_front, b_straddles = _from_lone_corner(b, heights_b)
    a, b = _wound(a, b_in_front), _wound(b, a_in_front)
    lead, trail = _volume(a[0], a[1], b[0], b[1]), _volume(a[0], a[2], b[2], b[0])
    least = lesser(lesser(_least(heights_a), _least(heights_b)), lesser(abs(lead), abs(trail)))
    crossing = a_straddles & b_straddles & (lead < 0.0) & (trail < 0.0)
    return int(
        choose(least > _ERROR * size * size * size, choose(crossing, CROSSING, APART), UNSURE)
    )


@inlined
def _reach(triangle: Triangle, point: Vec3) -> float:
    p, q, r = sub(triangle[0], point), sub(triangle[1], point), sub(triangle[2], point)
    return greater(greater(magnitude(p), magnitude(q)), magnitude(r))


@inlined
def _volume(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> float:
    return dot(cross(sub(b, a), sub(c, a)), sub(d, a))


@inlined
def _heights(triangle: Triangle, plane: Triangle) -> Vec3:
    (a, b, c), (p, q, r) = plane, triangle
    return _volume(a, b, c, p), _volume(a, b, c, q), _volume(a, b, c, r)


@inlined
def _least(heights: Vec3) -> float:
    return lesser(lesser(abs(heights[0]), abs(heights[1])), abs(heights[2]))


@inlined
def _from_lone_corner(triangle: Triangle, heights: Vec3) -> tuple[Triangle, bool, bool]:
    """Turned to start at the corner alone on its side; whether that is in front; if any is."""
    (a, b, c), p, q, r = triangle, heights[0] > 0.0, heights[1] > 0.0, heights[2] > 0.0
    turned = choose(q == r, (a, b, c), choose(p == r, (b, c, a), (c, a, b)))
    return turned, p ^ q ^ r, (p != q) | (q != r)


@inlined
def _wound(triangle: Triangle, as_it_is: bool) -> Triangle:
    a, b, c = triangle
    return a, choose(as_it_is, b, c), choose(as_it_is, c, b)
