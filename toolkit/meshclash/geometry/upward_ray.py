"""The ray from a point along +z, against triangles and edges, for inside tests.

The point is perturbed by (e², e³, e) for an infinitesimal e, which is simulation of simplicity
(Edelsbrunner and Mücke 1990). The ray then hits no edge or vertex, so each passage through a
surface counts exactly once.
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
    """Return the ray's signed crossing of a triangle, and whether the point lies on it.

    The crossing is 1 if the ray leaves through the front, -1 if it enters there, and 0 on a miss.
    """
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
    """Return the signed solid angle of the strip that an edge sweeps to z = -infinity.

    The formula is that of Van Oosterom and Strackee (1983). It jumps exactly where `crossing` does.
    """
    (ax, ay, aw), (bx, by, bw) = _stereographic(sub(start, point)), _stereographic(sub(end, point))
    angle = math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by + aw * bw)
    return -2.0 * angle * _perturbed_orientation(start, end, point)


@inlined
def _stereographic(offset: Vec3) -> Vec3:
    """Return a positive multiple of `x, y, length - z`, without cancellation near the ray.

    Those are the homogeneous coordinates of the direction's stereographic projection from +z.
    """
    x, y, z = offset
    radius_squared = x * x + y * y
    if radius_squared == 0.0:
        return (-1.0, 0.0, 0.0) if z > 0.0 else (0.0, 0.0, 1.0)
    far = math.sqrt(radius_squared + z * z) + abs(z)
    return x, y, radius_squared / far if z > 0.0 else far


@compiled
def _perturbed_orientation(a: Vec3, b: Vec3, point: Vec3) -> int:
    """Return the xy orientation of an edge and the perturbed point; 0 only for a vertical edge."""
    exact = orientation((a[0], a[1]), (b[0], b[1]), (point[0], point[1]))
    return exact if exact else sign(a[1] - b[1]) if a[1] != b[1] else sign(b[0] - a[0])


@compiled
def _contains(triangle: Triangle, point: Vec3) -> bool:
    """Return whether a coplanar point is in the triangle. The box test is for zero-area ones."""
    a, b, c = triangle
    if highest(lowest(lowest(a, b), c), lowest(point, highest(highest(a, b), c))) != point:
        return False
    for axis in range(3):
        (p, q, r), flat = project_triangle(triangle, axis), project_point(point, axis)
        orientations = orientation(p, q, flat), orientation(q, r, flat), orientation(r, p, flat)
        if min(orientations) < 0 < max(orientations):
            return False
    return True
