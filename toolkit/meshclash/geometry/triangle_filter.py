"""A floating-point filter for `triangle_triangle.classify_intersection`.

It is the same test (Guigue and Devillers 2003) in plain float64, and answers only if all eight
determinants exceed their error bound. It has no branch, so LLVM can run it on several pairs at
once, which makes it four times as fast.
"""

from meshclash.geometry.predicates import EPSILON
from meshclash.geometry.triangle_triangle import APART, CROSSING
from meshclash.kernel.instructions import choose
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Triangle, Vec3, cross, dot, greater, lesser, magnitude, sub

UNSURE = -1

# The float64 error of `_volume`, relative to size³. All six vertices are within `size` of one of
# them in each coordinate, so no difference exceeds 2 * size. The determinant has 6 terms of at most
# (2 * size)³. Each has 3 rounded differences and 5 more roundings, which makes 6 * 8 * 8 = 384
# times EPSILON. The rest covers second-order errors and the rounding of `size`.
_VOLUME_ERROR = 400 * EPSILON


@inlined
def filter_intersection(a: Triangle, b: Triangle) -> int:
    """Return `APART` or `CROSSING`, or `UNSURE` if any determinant is too close to zero."""
    size = greater(_max_offset(a, a[0]), _max_offset(b, a[0]))
    volumes_a, volumes_b = _plane_volumes(a, b), _plane_volumes(b, a)
    a, a_in_front, a_straddles = _from_isolated_vertex(a, volumes_a)
    b, b_in_front, b_straddles = _from_isolated_vertex(b, volumes_b)
    a, b = _with_winding(a, b_in_front), _with_winding(b, a_in_front)
    b_after_a, a_after_b = _volume(a[0], a[1], b[0], b[1]), _volume(a[0], a[2], b[2], b[0])
    least = lesser(
        lesser(_min_magnitude(volumes_a), _min_magnitude(volumes_b)),
        lesser(abs(b_after_a), abs(a_after_b)),
    )
    crossing = a_straddles & b_straddles & (b_after_a < 0.0) & (a_after_b < 0.0)
    return int(
        choose(
            least > _VOLUME_ERROR * size * size * size, choose(crossing, CROSSING, APART), UNSURE
        )
    )


@inlined
def _max_offset(triangle: Triangle, point: Vec3) -> float:
    p, q, r = sub(triangle[0], point), sub(triangle[1], point), sub(triangle[2], point)
    return greater(greater(magnitude(p), magnitude(q)), magnitude(r))


@inlined
def _volume(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> float:
    return dot(cross(sub(b, a), sub(c, a)), sub(d, a))


@inlined
def _plane_volumes(triangle: Triangle, plane: Triangle) -> Vec3:
    """Return `orient3d` of each vertex against a plane, without its exact fallback."""
    (a, b, c), (p, q, r) = plane, triangle
    return _volume(a, b, c, p), _volume(a, b, c, q), _volume(a, b, c, r)


@inlined
def _min_magnitude(volumes: Vec3) -> float:
    return lesser(lesser(abs(volumes[0]), abs(volumes[1])), abs(volumes[2]))


@inlined
def _from_isolated_vertex(triangle: Triangle, volumes: Vec3) -> tuple[Triangle, bool, bool]:
    """Rotate a triangle to start at the vertex that is alone on its side of the other's plane.

    Also return whether that vertex is in front, and whether the triangle straddles the plane at
    all.
    """
    (a, b, c), p, q, r = triangle, volumes[0] > 0.0, volumes[1] > 0.0, volumes[2] > 0.0
    turned = choose(q == r, (a, b, c), choose(p == r, (b, c, a), (c, a, b)))
    return turned, p ^ q ^ r, (p != q) | (q != r)


@inlined
def _with_winding(triangle: Triangle, keep: bool) -> Triangle:
    a, b, c = triangle
    return a, choose(keep, b, c), choose(keep, c, b)
