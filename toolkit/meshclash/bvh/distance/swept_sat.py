"""The separating axis test (SAT) for a box or a triangle that moves in a straight line.

On each axis the two projections overlap for one interval of the travel, and the time of impact
(TOI) lies in all of those intervals (Ericson, "Real-Time Collision Detection", section 5.5.2).
Time is measured as the distance travelled. Shape a moves, and b is fixed.

The tests take eight pairs at once, in float32, in a `PairSpace`. They are conservative: the
interval that they return holds every contact. `margins/distance.py` derives their margin.
"""

from typing import NamedTuple

from meshclash.bvh.distance.pair_space import BoxPair, PairSpace, radii_along
from meshclash.bvh.margins.collide import error_along
from meshclash.bvh.margins.oriented import EXTRA_SWEEP_ERROR
from meshclash.bvh.oriented.boxes import (
    OrientedBoxes,
    across_edges,
    other_axes,
    radius,
    separating_axes,
)
from meshclash.bvh.sat_filters import normals, projections
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of, splat3
from meshclash.kernel.lanes import Lanes, maximum, minimum, splat
from meshclash.kernel.vectors import Vec3, cross, sub


class Motion(NamedTuple):
    direction: Vec3  # normalised, or zero
    travel: float  # how far a moves
    margin: float  # by how much each coordinate is padded


class ToiInterval(NamedTuple):
    """The part of the travel in which two shapes may touch. It is empty if `enter > exit`."""

    enter: Lanes
    exit: Lanes


@inlined
def box_toi_interval(space: PairSpace, boxes: BoxPair, motion: Motion) -> ToiInterval:
    """Test the boxes' six axes, and the cross product of each with the direction."""
    interval = ToiInterval(splat(0.0), splat(motion.travel))
    for x, y, z, _ in (space.a.axes, space.b.axes):
        for edge in (x, y, z):
            for axis in (edge, cross(edge, motion.direction)):
                centre, radii = dots(splat3(axis), boxes.between), radii_along(space, boxes, axis)
                interval = _clip(interval, splat3(axis), centre - radii, centre + radii, motion)
    return interval


@inlined
def oriented_toi_interval(
    interval: ToiInterval, a: OrientedBoxes, b: OrientedBoxes, motion: Motion
) -> ToiInterval:
    """Narrow an interval by two oriented boxes."""
    direction = splat3(motion.direction)
    motion = Motion(motion.direction, motion.travel, motion.margin + EXTRA_SWEEP_ERROR)
    sideways = across_edges(a, direction) + across_edges(b, direction)
    for axis in separating_axes(a, b) + other_axes(a, b) + sideways:
        centre, radii = dots(axis, sub(b.centre, a.centre)), radius(a, axis) + radius(b, axis)
        interval = _clip(interval, axis, centre - radii, centre + radii, motion)
    return interval


@inlined
def triangle_toi_interval(a: Triangles, b: Triangles, motion: Motion) -> ToiInterval:
    """Test the normals, the direction, and all cross products of the edges and the direction."""
    interval, direction = ToiInterval(splat(0.0), splat(motion.travel)), splat3(motion.direction)
    for axis in (normals(a), normals(b), direction):
        interval = _clip_to_triangles(interval, axis, a, b, motion)
    for first in _edges(a) + (direction,):
        for second in _edges(b) + (direction,):
            interval = _clip_to_triangles(interval, cross(first, second), a, b, motion)
    return interval


@inlined
def _edges(triangles: Triangles) -> Triangles:
    p, q, r = triangles
    return sub(q, p), sub(r, q), sub(p, r)


@inlined
def _clip_to_triangles(
    interval: ToiInterval, axis: Vectors, a: Triangles, b: Triangles, motion: Motion
) -> ToiInterval:
    (a0, a1, a2), (b0, b1, b2) = projections(axis, a), projections(axis, b)
    low = least_of(b0, b1, b2) - greatest_of(a0, a1, a2)
    return _clip(interval, axis, low, greatest_of(b0, b1, b2) - least_of(a0, a1, a2), motion)


@inlined
def _clip(
    interval: ToiInterval, axis: Vectors, low: Lanes, high: Lanes, motion: Motion
) -> ToiInterval:
    """Keep the part of the interval in which a's projection has moved by `low` to `high`.

    At a speed of zero the quotients are infinite, which keeps all of the interval or none.
    """
    margin = error_along(axis, splat(motion.margin))
    speed = dots(axis, splat3(motion.direction))
    first, second = (low - margin) / speed, (high + margin) / speed
    enter = maximum(minimum(first, second), interval.enter)
    return ToiInterval(enter, minimum(maximum(first, second), interval.exit))
