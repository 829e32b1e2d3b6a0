"""When a box or a triangle that moves in a straight line can be touching another.

Along each axis their shadows overlap for one stretch of the travel, and a contact lies within all
those stretches. Eight pairs are taken at once, on a `PairSpace`.
"""

from typing import NamedTuple

from meshclash.bvh.distance.pair_space import BoxPair, PairSpace, reach_along
from meshclash.bvh.sat_filters import margin_along, normals, projections
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of, splat3
from meshclash.kernel.lanes import Lanes, maximum, minimum, splat
from meshclash.kernel.vectors import Vec3, cross, sub


class Motion(NamedTuple):
    direction: Vec3  # a's, at length 1 or zero
    travel: float
    error_bound: float


class ToiInterval(NamedTuple):
    """A stretch of the travel. It is empty if it closes before it opens."""

    enter: Lanes
    exit: Lanes


@inlined
def box_toi_interval(stage: PairSpace, boxes: BoxPair, course: Motion) -> ToiInterval:
    """By the six axes of the boxes, and the six that are square to one and to the heading."""
    window = ToiInterval(splat(0.0), splat(course.travel))
    for x, y, z, _ in (stage.a.axes, stage.b.axes):
        for side in (x, y, z):
            for axis in (side, cross(side, course.direction)):
                middle, reach = dots(splat3(axis), boxes.between), reach_along(stage, boxes, axis)
                window = _narrowed(window, splat3(axis), middle - reach, middle + reach, course)
    return window


@inlined
def triangle_toi_interval(a: Triangles, b: Triangles, course: Motion) -> ToiInterval:
    """By their normals, each two edges, and each edge with the heading: that is all there are."""
    window, heading = ToiInterval(splat(0.0), splat(course.travel)), splat3(course.direction)
    for axis in (normals(a), normals(b), heading):
        window = _narrowed_by(window, axis, a, b, course)
    for first in _edges(a) + (heading,):
        for second in _edges(b) + (heading,):
            window = _narrowed_by(window, cross(first, second), a, b, course)
    return window


@inlined
def _edges(triangles: Triangles) -> Triangles:
    p, q, r = triangles
    return sub(q, p), sub(r, q), sub(p, r)


@inlined
def _narrowed_by(
    window: ToiInterval, axis: Vectors, a: Triangles, b: Triangles, course: Motion
) -> ToiInterval:
    (a0, a1, a2), (b0, b1, b2) = projections(axis, a), projections(axis, b)
    low = least_of(b0, b1, b2) - greatest_of(a0, a1, a2)
    return _narrowed(window, axis, low, greatest_of(b0, b1, b2) - least_of(a0, a1, a2), course)


@inlined
def _narrowed(
    window: ToiInterval, axis: Vectors, low: Lanes, high: Lanes, course: Motion
) -> ToiInterval:
    """The shadows overlap while a's has moved by between `low` and `high`."""
    margin, speed = (
        margin_along(axis, splat(course.error_bound)),
        dots(axis, splat3(course.direction)),
    )
    first, second = (low - margin) / speed, (high + margin) / speed
    opens = maximum(minimum(first, second), window.enter)
    return ToiInterval(opens, minimum(maximum(first, second), window.exit))
