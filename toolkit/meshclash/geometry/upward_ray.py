"""The ray from a point straight up the z axis, against triangles and edges.

The point is nudged by (e², e³, e) for an infinitesimal e (Edelsbrunner and Mücke 1990). The ray
then meets no edge or vertex, so each passage through a surface counts exactly once.
"""

import math

from meshclash.geometry.predicates import sign
from meshclash.geometry.triangle_triangle import (
    orientation,
    project_point,
    project_triangle,
    side_of,
)
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import Triangle, Vec3, highest, lowest, sub


@out_of_line
def crossing(point: Vec3, triangle: Triangle) -> tuple[int, bool]:
    """1 if the ray leaves through the front, -1 if it enters, or 0; and whether it starts on it."""
    a, b, c = triangle
    facing, side = _perturbed_orientation(a, b, point), side_of(triangle, point)
    if side == 0:
        return 0, _contains(triangle, point)
    below = (
        side == -facing
        and _perturbed_orientation(b, c, point) == _perturbed_orientation(c, a, point) == facing
    )
    return facing if below else 0, False


@compiled
def curtain_angle(point: Vec3, start: Vec3, end: Vec3) -> float:
    """The solid angle of the triangle from an edge to infinitely far below.

    It is Van Oosterom and Strackee's formula (1983), and jumps exactly where `crossing` does.
    """
    (ax, ay, aw), (bx, by, bw) = _stereographic(sub(start, point)), _stereographic(sub(end, point))
    angle = math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by + aw * bw)
    return -2.0 * angle * _perturbed_orientation(start, end, point)


@inlined
def _stereographic(offset: Vec3) -> Vec3:
    """A positive multiple of `x, y, length - z`, without cancellation near the ray."""
    x, y, z = offset
    radius_squared = x * x + y * y
    if radius_squared == 0.0:
        return (-1.0, 0.0, 0.0) if z > 0.0 else (0.0, 0.0, 1.0)
    far = math.sqrt(radius_squared + z * z) + abs(z)
    return x, y, radius_squared / far if z > 0.0 else far


@compiled
def _perturbed_orientation(a: Vec3, b: Vec3, point: Vec3) -> int:
    """Seen from above. Zero only for an upright edge."""
    exact = orientation((a[0], a[1]), (b[0], b[1]), (point[0], point[1]))
    return exact if exact else sign(a[1] - b[1]) if a[1] != b[1] else sign(b[0] - a[0])


@compiled
def _contains(triangle: Triangle, point: Vec3) -> bool:
    """For a point in its plane. The box settles it for a triangle without area."""
    a, b, c = triangle
    if highest(lowest(lowest(a, b), c), lowest(point, highest(highest(a, b), c))) != point:
        return False
    for axis in range(3):
        (p, q, r), flat = project_triangle(triangle, axis), project_point(point, axis)
        orientations = orientation(p, q, flat), orientation(q, r, flat), orientation(r, p, flat)
        if min(orientations) < 0 < max(orientations):
            return False
    return True
