"""When a box or a triangle that moves in a straight line can be touching another.

Along each axis their shadows overlap for one stretch of the travel, and a contact lies within all
those stretches. Eight pairs are taken at once, on a `Stage`.
"""

from typing import NamedTuple

from meshclash.bvh.distance.pair_space import BoxPair, Stage, reach_along
from meshclash.bvh.sat_filters import heights, margin_along, normals
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of, splat3
from meshclash.kernel.lanes import Lanes, maximum, minimum, splat
from meshclash.kernel.vectors import Vec3, cross, sub


class Course(NamedTuple):
    heading: Vec3  # a's, at length 1 or zero
    travel: float
    slack: float


class Window(NamedTuple):
    """A stretch of the travel. It is empty if it closes before it opens."""

    opens: Lanes
    closes: Lanes


@inlined
def box_window(stage: Stage, boxes: BoxPair, course: Course) -> Window:
    """By the six axes of the boxes, and the six that are square to one and to the heading."""
    window = Window(splat(0.0), splat(course.travel))
    for x, y, z, _ in (stage.a.axes, stage.b.axes):
        for side in (x, y, z):
            for axis in (side, cross(side, course.heading)):
                middle, reach = dots(splat3(axis), boxes.between), reach_along(stage, boxes, axis)
                window = _narrowed(window, splat3(axis), middle - reach, middle + reach, course)
    return window


@inlined
def triangle_window(a: Triangles, b: Triangles, course: Course) -> Window:
    """By their normals, each two edges, and each edge with the heading: that is all there are."""
    window, heading = Window(splat(0.0), splat(course.travel)), splat3(course.heading)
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
    window: Window, axis: Vectors, a: Triangles, b: Triangles, course: Course
) -> Window:
    (a0, a1, a2), (b0, b1, b2) = heights(axis, a), heights(axis, b)
    low = least_of(b0, b1, b2) - greatest_of(a0, a1, a2)
    return _narrowed(window, axis, low, greatest_of(b0, b1, b2) - least_of(a0, a1, a2), course)


@inlined
def _narrowed(window: Window, axis: Vectors, low: Lanes, high: Lanes, course: Course) -> Window:
    """The shadows overlap while a's has moved by between `low` and `high`."""
    margin, speed = margin_along(axis, splat(course.slack)), dots(axis, splat3(course.heading))
    first, second = (low - margin) / speed, (high + margin) / speed
    opens = maximum(minimum(first, second), window.opens)
    return Window(opens, minimum(maximum(first, second), window.closes))
