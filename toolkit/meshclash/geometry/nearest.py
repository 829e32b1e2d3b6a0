"""Closest points on segments and triangles, for compiled code.

The usual method (Ericson, section 5.1) solves normal equations. Their determinant is lost to
rounding for a sliver triangle or for nearly parallel segments. These functions use Gram-Schmidt
orthogonalisation against an edge instead. The error of the distance is then a few roundings of the
shapes' size, however thin the shapes are.
"""

from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import Vec2, Vec3, along, dot, greater, lesser, sub

SEGMENT = (0.0, 1.0)  # the range of a segment's parameter


@inlined
def distance_squared(a: Vec3, b: Vec3) -> float:
    return dot(sub(a, b), sub(a, b))


@inlined
def projection(vector: Vec3, direction: Vec3) -> float:
    """Return the t for which `t * direction` is closest to `vector`, or 0 for a zero direction."""
    size = dot(direction, direction)
    return dot(vector, direction) / size if size > 0.0 else 0.0


@inlined
def rejection(vector: Vec3, direction: Vec3) -> Vec3:
    """Return the component of `vector` that is perpendicular to `direction`."""
    return along(vector, direction, -projection(vector, direction))


@inlined
def clamped(t: float, span: Vec2) -> float:
    return lesser(greater(t, span[0]), span[1])


@inlined
def between(a: Vec3, b: Vec3, t: float) -> Vec3:
    """Interpolate from `a` at t = 0 to exactly `b` at t = 1."""
    return b if t == 1.0 else along(a, sub(b, a), t)


@compiled
def nearest_on_segment(point: Vec3, a: Vec3, b: Vec3) -> tuple[Vec3, float]:
    """Return the closest point, and its parameter from 0 at `a` to 1 at `b`."""
    t = clamped(projection(sub(point, a), sub(b, a)), SEGMENT)
    return between(a, b, t), t


@compiled
def nearest_on_triangle(point: Vec3, a: Vec3, b: Vec3, c: Vec3) -> tuple[Vec3, Vec3]:
    """Return the closest point and its barycentric coordinates, which are never negative.

    A triangle of zero area is treated as a segment or a point.
    """
    ab, bc, ca = distance_squared(a, b), distance_squared(b, c), distance_squared(c, a)
    if ab >= bc and ab >= ca:
        return _nearest_over_base(point, a, b, c)
    if bc >= ca:
        nearest, (v, w, u) = _nearest_over_base(point, b, c, a)
    else:
        nearest, (w, u, v) = _nearest_over_base(point, c, a, b)
    return nearest, (u, v, w)


@compiled
def _nearest_over_base(point: Vec3, a: Vec3, b: Vec3, apex: Vec3) -> tuple[Vec3, Vec3]:
    """Compute `nearest_on_triangle` when `ab` is the longest edge.

    The apex then projects onto `ab`. So if the point projects outside the triangle, its position
    along and across `ab` tells which edge is closest, and only that edge is tested.
    """
    base, side, offset = sub(b, a), sub(apex, a), sub(point, a)
    apex_at, point_at = projection(side, base), projection(offset, base)
    w = projection(along(offset, base, -point_at), along(side, base, -apex_at))
    if w <= 0.0:
        t = clamped(point_at, SEGMENT)
        return between(a, b, t), (1.0 - t, t, 0.0)
    v = point_at - w * apex_at
    if v >= 0.0 and v + w <= 1.0:
        return along(along(a, base, v), side, w), (1.0 - (v + w), v, w)
    if point_at < apex_at:
        nearest, t = nearest_on_segment(point, a, apex)
        return nearest, (1.0 - t, 0.0, t)
    nearest, t = nearest_on_segment(point, b, apex)
    return nearest, (0.0, 1.0 - t, t)


@compiled
def nearest_parameters(offset: Vec3, u: Vec3, s_span: Vec2, v: Vec3, t_span: Vec2) -> Vec2:
    """Return the `s` and `t` in their ranges that bring `s * u` closest to `offset + t * v`."""
    s = clamped(projection(rejection(offset, v), rejection(u, v)), s_span)
    return finish_parameters(s, offset, u, s_span, v, t_span)


@inlined
def finish_parameters(s: float, offset: Vec3, u: Vec3, s_span: Vec2, v: Vec3, t_span: Vec2) -> Vec2:
    """Finish `nearest_parameters`, given the best `s` for an unbounded `t`."""
    unclamped = -projection(along(offset, u, -s), v)
    t = clamped(unclamped, t_span)
    if t != unclamped:
        return clamped(projection(along(offset, v, t), u), s_span), t
    return s, t


@compiled
def nearest_between_segments(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[Vec3, Vec3]:
    """Return the closest points of the segments `ab` and `cd`. Either may be a point."""
    s, t = nearest_parameters(sub(c, a), sub(b, a), SEGMENT, sub(d, c), SEGMENT)
    return between(a, b, s), between(c, d, t)
