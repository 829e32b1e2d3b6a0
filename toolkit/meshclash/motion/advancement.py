"""Conservative advancement of one triangle against another, in float64 (Mirtich 1996).

The corners of triangle a follow parabolas, and b is fixed. Each iteration measures their distance,
and then advances as far as is certain to keep them more than a `floor` apart. As in C2A (Tang, Kim
and Manocha 2009), the bound is directional: a step lasts until a corner of a uses up its separation
from b along some axis. That time is the root of a quadratic, so it needs no further bound.

The triangles must be disjoint at the start. The search ensures it, since it goes forward in time.
"""

import math
from typing import NamedTuple

from meshclash.bvh.distance.triangle_triangle import closest_points
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.triangle_triangle import is_degenerate
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import (
    NOWHERE,
    Triangle,
    Vec3,
    add,
    along,
    cross,
    dot,
    greater,
    length,
    lesser,
    scaled,
    sub,
    unit,
)
from meshclash.motion.relative_motion import Parabolas


class _Corners(NamedTuple):
    """A triangle whose corners are at `position + step * velocity + step^2 * bend`."""

    position: Triangle
    velocity: Triangle
    bend: Triangle


@out_of_line
def advance_faces(
    a: Triangle, parabolas: Parabolas, b: Triangle, floor: float, reach: float, limit: float
) -> tuple[float, Vec3]:
    """Advance from s = -1 to at most `limit`, until the distance is at most `reach`.

    Return that s and the point midway between the faces, or infinity. `reach` must exceed `floor`.
    A face of zero area meets nothing.
    """
    middle, chord = map_triangle(parabolas.middle, a), map_triangle(parabolas.chord, a)
    bend, s = map_triangle(parabolas.bend, a), -1.0
    speed = _longest(chord) + 2 * _longest(bend)
    while s <= limit:
        position = _along(middle, _along(chord, bend, s), s)
        square, on_a, on_b = closest_points(position, b)
        distance = math.sqrt(square)
        if distance <= reach:
            if is_degenerate(a) or is_degenerate(b):
                break
            return s, scaled(add(on_a, on_b), 0.5)
        corners, towards = _Corners(position, _along(chord, bend, 2 * s), bend), sub(on_b, on_a)
        # The speed gives a step that is never zero. The normals serve where the faces are so close
        # that rounding spoils the direction between the closest points.
        step = (distance - floor) / speed
        for axis in (towards, _normal_towards(b, towards), _normal_towards(position, towards)):
            step = greater(_time_apart(corners, b, unit(axis), floor), step)
        s += step
    return math.inf, NOWHERE


@compiled
def _time_apart(a: _Corners, b: Triangle, axis: Vec3, floor: float) -> float:
    """Return for how long b stays more than `floor` ahead of a, along a unit or zero axis."""
    plane = lesser(lesser(dot(axis, b[0]), dot(axis, b[1])), dot(axis, b[2])) - floor
    time = math.inf
    for corner in range(3):
        gap = plane - dot(axis, a.position[corner])
        if not gap > 0.0:
            return 0.0
        time = lesser(
            _first_root(gap, dot(axis, a.velocity[corner]), dot(axis, a.bend[corner])), time
        )
    return time


@inlined
def _first_root(gap: float, linear: float, quadratic: float) -> float:
    """Return the least positive x with `linear x + quadratic x^2 = gap`, or infinity.

    `gap` is positive. Each sign of `linear` has the form of the root that does not cancel.
    """
    discriminant = linear * linear + 4 * quadratic * gap
    if linear > 0.0:
        return 2 * gap / (linear + math.sqrt(discriminant)) if discriminant >= 0.0 else math.inf
    return (math.sqrt(discriminant) - linear) / (2 * quadratic) if quadratic > 0.0 else math.inf


@inlined
def _normal_towards(face: Triangle, direction: Vec3) -> Vec3:
    normal = cross(sub(face[1], face[0]), sub(face[2], face[0]))
    return scaled(normal, math.copysign(1.0, dot(normal, direction)))


@inlined
def _along(origin: Triangle, direction: Triangle, s: float) -> Triangle:
    return (
        along(origin[0], direction[0], s),
        along(origin[1], direction[1], s),
        along(origin[2], direction[2], s),
    )


@inlined
def _longest(vectors: Triangle) -> float:
    return greater(greater(length(vectors[0]), length(vectors[1])), length(vectors[2]))
