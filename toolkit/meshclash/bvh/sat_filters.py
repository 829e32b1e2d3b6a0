"""Proofs in float32 that boxes or triangles are apart, eight pairs at once.

Each takes a `error_bound`: a bound on the error of the coordinates, and at least two roundings of the
largest. A NaN or an infinite error_bound proves nothing.
"""

import math
from typing import NamedTuple

from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, multiply_add, select
from meshclash.kernel.vectors import add, cross, sub

Boxes = tuple[Vectors, Vectors]
Labels = tuple[Lanes, Lanes, Lanes]  # of the corners: equal for one point, and only then
Points = tuple[Lanes, Lanes]

UNDERFLOW = 2.0**-120  # more than a few float32 products can lose below the least normal number


class Shadows(NamedTuple):
    """Triangles seen along an axis."""

    corners: tuple[Points, Points, Points]
    labels: Labels


@inlined
def boxes_apart(a: Boxes, b: Boxes) -> Mask:
    (low_a, high_a), (low_b, high_b) = a, b
    a_beyond = (low_a[0] > high_b[0]) | (low_a[1] > high_b[1]) | (low_a[2] > high_b[2])
    return a_beyond | (low_b[0] > high_a[0]) | (low_b[1] > high_a[1]) | (low_b[2] > high_a[2])


@inlined
def normals(triangles: Triangles) -> Vectors:
    return cross(sub(triangles[1], triangles[0]), sub(triangles[2], triangles[0]))


@inlined
def projections(axis: Vectors, triangles: Triangles) -> Vectors:
    return dots(axis, triangles[0]), dots(axis, triangles[1]), dots(axis, triangles[2])


@inlined
def margin_along(axis: Vectors, error_bound: Lanes) -> Lanes:
    """The error of a difference of heights. The axis has none: any vector will do for one."""
    return multiply_add(abs(axis[0]) + abs(axis[1]) + abs(axis[2]), error_bound * 5.0, UNDERFLOW)


@inlined
def gap(a: Vectors, b: Vectors) -> Lanes:
    """Between two triangles' heights, negative if they overlap."""
    a_above = least_of(a[0], a[1], a[2]) - greatest_of(b[0], b[1], b[2])
    return maximum(a_above, least_of(b[0], b[1], b[2]) - greatest_of(a[0], a[1], a[2]))


@inlined
def apart_along(axis: Vectors, a: Triangles, b: Triangles, error_bound: Lanes) -> Mask:
    return gap(projections(axis, a), projections(axis, b)) > margin_along(axis, error_bound)


@inlined
def shadows(triangles: Triangles, labels: Labels, normal: Vectors) -> Shadows:
    """Seen along the axis that is nearest to `normal`."""
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    drop_x, drop_z = x > maximum(y, z), z > maximum(x, y)
    a, b, c = triangles
    flat = _flat(a, drop_x, drop_z), _flat(b, drop_x, drop_z), _flat(c, drop_x, drop_z)
    return Shadows(flat, labels)


@inlined
def _flat(point: Vectors, drop_x: Mask, drop_z: Mask) -> Points:
    return select(drop_x, point[1], point[0]), select(drop_z, point[1], point[2])


@inlined
def turn_error(a: Boxes, b: Boxes, error_bound: Lanes) -> Lanes:
    """Of twice the area of any three corners in two boxes."""
    span = greatest_of(
        maximum(a[1][0], b[1][0]) - minimum(a[0][0], b[0][0]),
        maximum(a[1][1], b[1][1]) - minimum(a[0][1], b[0][1]),
        maximum(a[1][2], b[1][2]) - minimum(a[0][2], b[0][2]),
    )
    return multiply_add(span + error_bound, error_bound * 16.0, UNDERFLOW)


@inlined
def outside_an_edge(a: Shadows, b: Shadows, error: Lanes) -> Mask:
    """Whether `b`, but for corners that it shares with the edge, is outside one edge of `a`."""
    p, q, r = a.corners
    area = (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])
    inward = select(area > 0.0, 1.0, -1.0)
    at_p, at_q, at_r = _excused(a.labels[0], b), _excused(a.labels[1], b), _excused(a.labels[2], b)
    deepest = least_of(
        _depth(p, q, inward, b, add(at_p, at_q)),
        _depth(q, r, inward, b, add(at_q, at_r)),
        _depth(r, p, inward, b, add(at_r, at_p)),
    )
    return (abs(area) > error) & (deepest < -error)


@inlined
def _excused(label: Lanes, b: Shadows) -> Vectors:
    """For each corner: minus infinity if it has the label, or 0. Sums are cheaper than masks."""
    first, second, third = b.labels
    return (
        select(first == label, -math.inf, 0.0),
        select(second == label, -math.inf, 0.0),
        select(third == label, -math.inf, 0.0),
    )


@inlined
def _depth(p: Points, q: Points, inward: Lanes, b: Shadows, excused: Vectors) -> Lanes:
    """How far inside the edge `pq` the deepest corner of `b` is, times the edge's length."""
    x, y = (p[1] - q[1]) * inward, (q[0] - p[0]) * inward
    first, second, third = b.corners
    deepest = greatest_of(
        multiply_add(x, first[0], multiply_add(y, first[1], excused[0])),
        multiply_add(x, second[0], multiply_add(y, second[1], excused[1])),
        multiply_add(x, third[0], multiply_add(y, third[1], excused[2])),
    )
    return deepest - multiply_add(x, p[0], y * p[1])
