"""Nearest points on segments and triangles, for compiled code.

The textbook solves normal equations, whose determinant is all rounding for a sliver or for nearly
parallel segments. These take the part of each vector that is square to an edge (Gram-Schmidt), so
the distance is right to a few roundings of the shapes' size, however thin they are.
"""

from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import Vec2, Vec3, along, dot, greater, lesser, sub

SEGMENT = (0.0, 1.0)  # a span of parameters


@inlined
def distance_squared(a: Vec3, b: Vec3) -> float:
    return dot(sub(a, b), sub(a, b))


@inlined
def projection(vector: Vec3, direction: Vec3) -> float:
    """The multiple of `direction` that is nearest to `vector`; 0 if there is no direction."""
    size = dot(direction, direction)
    return dot(vector, direction) / size if size > 0.0 else 0.0


@inlined
def rejection(vector: Vec3, direction: Vec3) -> Vec3:
    """The part of `vector` that is square to `direction`."""
    return along(vector, direction, -projection(vector, direction))


@inlined
def clamped(t: float, span: Vec2) -> float:
    return lesser(greater(t, span[0]), span[1])


@inlined
def between(a: Vec3, b: Vec3, t: float) -> Vec3:
    """The point at `t` from `a` to `b`: exactly `b` at 1."""
    return b if t == 1.0 else along(a, sub(b, a), t)


@compiled
def nearest_on_segment(point: Vec3, a: Vec3, b: Vec3) -> tuple[Vec3, float]:
    """The nearest point, and its parameter from 0 at `a` to 1 at `b`."""
    t = clamped(projection(sub(point, a), sub(b, a)), SEGMENT)
    return between(a, b, t), t


@compiled
def nearest_on_triangle(point: Vec3, a: Vec3, b: Vec3, c: Vec3) -> tuple[Vec3, Vec3]:
    """The nearest point, and its weights of `a`, `b` and `c`, which are never negative.

    A zero-area triangle is the segment or point that it is.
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
    """`ab` is the longest edge, so the apex stands over it, and only one edge needs a look."""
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
    """The `s` and `t` within their spans that bring `s * u` nearest to `offset + t * v`."""
    s = clamped(projection(rejection(offset, v), rejection(u, v)), s_span)
    return finish_parameters(s, offset, u, s_span, v, t_span)


@inlined
def finish_parameters(s: float, offset: Vec3, u: Vec3, s_span: Vec2, v: Vec3, t_span: Vec2) -> Vec2:
    """Finish `nearest_parameters` from an `s` that is best against the second's whole line."""
    unclamped = -projection(along(offset, u, -s), v)
    t = clamped(unclamped, t_span)
    if t != unclamped:
        return clamped(projection(along(offset, v, t), u), s_span), t
    return s, t


@compiled
def nearest_between_segments(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[Vec3, Vec3]:
    """A point of `ab` and a point of `cd` that are nearest. Either segment may be a point."""
    s, t = nearest_parameters(sub(c, a), sub(b, a), SEGMENT, sub(d, c), SEGMENT)
    return between(a, b, s), between(c, d, t)
