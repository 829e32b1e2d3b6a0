"""The ray from a point straight up the z axis, against triangles and edges.

The point is nudged by (e², e³, e) for an infinitesimal e (Edelsbrunner and Mücke 1990). The ray
then meets no edge or vertex, so each passage through a surface counts exactly once.
"""

import math

from meshclash.geometry.predicates import sign
from meshclash.geometry.triangle_triangle import flattened, shadow, side_of, turn
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import Triangle, Vec3, highest, lowest, sub


@out_of_line
def crossing(point: Vec3, triangle: Triangle) -> tuple[int, bool]:
    """1 if the ray leaves through the front, -1 if it enters, or 0; and whether it starts on it."""
    a, b, c = triangle
    facing, side = _nudged_turn(a, b, point), side_of(triangle, point)
    if side == 0:
        return 0, _holds(triangle, point)
    under = side == -facing and _nudged_turn(b, c, point) == _nudged_turn(c, a, point) == facing
    return facing if under else 0, False


@compiled
def curtain_angle(point: Vec3, start: Vec3, end: Vec3) -> float:
    """The solid angle of the triangle from an edge to infinitely far below.

    It is Van Oosterom and Strackee's formula (1983), and jumps exactly where `crossing` does.
    """
    (ax, ay, a_drop), (bx, by, b_drop) = _bearing(sub(start, point)), _bearing(sub(end, point))
    angle = math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by + a_drop * b_drop)
    return -2.0 * angle * _nudged_turn(start, end, point)


@inlined
def _bearing(offset: Vec3) -> Vec3:
    """A positive multiple of `x, y, length - z`, without cancellation near the ray."""
    x, y, z = offset
    aside = x * x + y * y
    if aside == 0.0:
        return (-1.0, 0.0, 0.0) if z > 0.0 else (0.0, 0.0, 1.0)
    far = math.sqrt(aside + z * z) + abs(z)
    return x, y, aside / far if z > 0.0 else far


@compiled
def _nudged_turn(a: Vec3, b: Vec3, point: Vec3) -> int:
    """Seen from above. Zero only for an upright edge."""
    exact = turn((a[0], a[1]), (b[0], b[1]), (point[0], point[1]))
    return exact if exact else sign(a[1] - b[1]) if a[1] != b[1] else sign(b[0] - a[0])


@compiled
def _holds(triangle: Triangle, point: Vec3) -> bool:
    """For a point in its plane. The box settles it for a triangle without area."""
    a, b, c = triangle
    if highest(lowest(lowest(a, b), c), lowest(point, highest(highest(a, b), c))) != point:
        return False
    for axis in range(3):
        (p, q, r), flat = shadow(triangle, axis), flattened(point, axis)
        turns = turn(p, q, flat), turn(q, r, flat), turn(r, p, flat)
        if min(turns) < 0 < max(turns):
            return False
    return True
