"""A ball that swells among planes, and slides off those that it touches.

This is steepest ascent on the least distance to the planes: the way to go is the shortest vector
in the convex hull of the touching planes' normals, found as in GJK. It solves the linear program
of the Chebyshev centre, and moves no further than it must.
"""

from typing import NamedTuple

import numpy as np

from meshclash.geometry.nearest import nearest_on_triangle
from meshclash.kernel.arrays import Record, Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, along, dot, greater, length, lesser

# A triangle, and the plane that parts it from the ball: no point is nearer to the triangle than
# to that plane, so a ball that clears the plane clears the triangle.
WALL = np.dtype(
    [
        ("corners", np.float64, (3, 3)),
        ("normal", np.float64, 3),
        ("distance", np.float64),  # from the ball's centre
        ("key", np.int64),
    ],
    align=True,
)

_MOST_TURNS = 24
_LEVEL = 1e-14  # the square of a slope that is too gentle to follow


class Swelling(NamedTuple):
    shift: Vec3
    radius: float


@out_of_line
def inflate(walls: Records, radius: float, largest: float, furthest: float) -> Swelling:
    """From a ball that clears the walls. It grows to `largest` or moves `furthest` at most."""
    shift, touched, way, rate = ZERO, (ZERO, ZERO, ZERO), ZERO, np.inf
    for turn in range(_MOST_TURNS):
        growth = rate if turn else 1.0
        time = lesser(furthest / length(way), (largest - radius) / growth)
        blocker = -1
        for index in range(len(walls)):
            normal = _normal(walls[index])
            closing = growth - dot(normal, way)
            room = greater(walls[index].distance + dot(normal, shift) - radius, 0.0)
            if closing > _LEVEL and room < time * closing:
                time, blocker = room / closing, index
        shift, radius = along(shift, way, time), radius + time * growth
        furthest -= time * length(way)
        if blocker < 0:
            break
        normal = _normal(walls[blocker])
        touched, way = _steepest(touched if turn else (normal, normal, normal), normal)
        if not _LEVEL < dot(way, way) < rate:
            break
        rate = dot(way, way)
    return Swelling(shift, radius)


@inlined
def _normal(wall: Record) -> Vec3:
    return wall.normal[0], wall.normal[1], wall.normal[2]


@compiled
def _steepest(touched: Triangle, normal: Vec3) -> tuple[Triangle, Vec3]:
    """The normals that still matter once `normal` joins them, and the way up.

    One that drops out is replaced by a repeat of `normal`.
    """
    kept, way = (normal, normal, normal), normal
    for index in range(3):
        a, b = touched[index], touched[(index + 1) % 3]
        nearest, weights = nearest_on_triangle(ZERO, normal, a, b)
        if dot(nearest, nearest) < dot(way, way):
            kept = normal, a if weights[1] > 0.0 else normal, b if weights[2] > 0.0 else normal
            way = nearest
    return kept, way
