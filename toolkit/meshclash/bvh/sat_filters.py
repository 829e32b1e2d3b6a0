"""Separating axis tests (SAT) on boxes and triangles, in float32, for eight pairs at once.

Two convex shapes are disjoint if their projections on some axis are (Ericson, "Real-Time Collision
Detection", section 5.2.1). These tests are conservative filters: true proves that the exact shapes
are disjoint, and false proves nothing.

`error_bound` bounds the error of the coordinates. `margins/collide.py` states what it must cover,
and derives the margins. If it is NaN or infinite, the tests return false.
"""

import math
from typing import NamedTuple

from meshclash.bvh.margins.collide import margin_along, orient2d_margin
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, multiply_add, select
from meshclash.kernel.vectors import add, cross, sub

Boxes = tuple[Vectors, Vectors]  # the minima and the maxima
VertexIds = tuple[Lanes, Lanes, Lanes]  # corners with equal ids must be exactly the same point
Points2D = tuple[Lanes, Lanes]


class Triangles2D(NamedTuple):
    """Triangles projected on a coordinate plane."""

    corners: tuple[Points2D, Points2D, Points2D]
    ids: VertexIds


@inlined
def boxes_separated(a: Boxes, b: Boxes) -> Mask:
    """Test whether two boxes in one space are disjoint. The comparisons are exact."""
    (low_a, high_a), (low_b, high_b) = a, b
    a_above = (low_a[0] > high_b[0]) | (low_a[1] > high_b[1]) | (low_a[2] > high_b[2])
    return a_above | (low_b[0] > high_a[0]) | (low_b[1] > high_a[1]) | (low_b[2] > high_a[2])


@inlined
def padded(boxes: Boxes, error_bound: Lanes) -> Boxes:
    padding = error_bound, error_bound, error_bound
    return sub(boxes[0], padding), add(boxes[1], padding)


@inlined
def normals(triangles: Triangles) -> Vectors:
    """Return the face normals, not normalised."""
    return cross(sub(triangles[1], triangles[0]), sub(triangles[2], triangles[0]))


@inlined
def centroid_axis(a: Triangles, b: Triangles) -> Vectors:
    """Return three times the vector from a's centroid to b's."""
    return sub(add(add(b[0], b[1]), b[2]), add(add(a[0], a[1]), a[2]))


@inlined
def projections(axis: Vectors, triangles: Triangles) -> Vectors:
    """Return the dot product of the axis with each of the three corners."""
    return dots(axis, triangles[0]), dots(axis, triangles[1]), dots(axis, triangles[2])


@inlined
def separation(a: Vectors, b: Vectors) -> Lanes:
    """Return the distance between two triangles' projections, negative if they overlap."""
    a_above = least_of(a[0], a[1], a[2]) - greatest_of(b[0], b[1], b[2])
    return maximum(a_above, least_of(b[0], b[1], b[2]) - greatest_of(a[0], a[1], a[2]))


@inlined
def separated_along(axis: Vectors, a: Triangles, b: Triangles, error_bound: Lanes) -> Mask:
    return separation(projections(axis, a), projections(axis, b)) > margin_along(axis, error_bound)


# Coplanar triangles can only be separated by an axis in their plane, so the rest of this file is a
# SAT test in 2D. It is valid for any triangles: if their projections are disjoint, so are they.


@inlined
def project_to_2d(triangles: Triangles, ids: VertexIds, normal: Vectors) -> Triangles2D:
    """Drop the coordinate in which `normal` is largest."""
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    drop_x, drop_z = x > maximum(y, z), z > maximum(x, y)
    a, b, c = triangles
    corners = _drop(a, drop_x, drop_z), _drop(b, drop_x, drop_z), _drop(c, drop_x, drop_z)
    return Triangles2D(corners, ids)


@inlined
def _drop(point: Vectors, drop_x: Mask, drop_z: Mask) -> Points2D:
    return select(drop_x, point[1], point[0]), select(drop_z, point[1], point[2])


@inlined
def edge_test_margin(a: Boxes, b: Boxes, error_bound: Lanes) -> Lanes:
    """Bound the error of a 2D orientation test on any three vertices inside the two boxes."""
    extent = greatest_of(
        maximum(a[1][0], b[1][0]) - minimum(a[0][0], b[0][0]),
        maximum(a[1][1], b[1][1]) - minimum(a[0][1], b[0][1]),
        maximum(a[1][2], b[1][2]) - minimum(a[0][2], b[0][2]),
    )
    return orient2d_margin(extent, error_bound)


@inlined
def separated_by_edge(a: Triangles2D, b: Triangles2D, margin: Lanes) -> Mask:
    """Test whether `b` lies strictly outside one of a's edges.

    Corners of `b` that are endpoints of that edge are ignored. So for neighbours in a mesh, true
    means that they have nothing in common but their shared vertex or edge.
    """
    p, q, r = a.corners
    area = _orient2d(p, q, r)
    winding = select(area > 0.0, 1.0, -1.0)
    at_p, at_q, at_r = _ignore(a.ids[0], b), _ignore(a.ids[1], b), _ignore(a.ids[2], b)
    # An edge separates if even the deepest corner of b has a negative depth inside it.
    least_depth = least_of(
        _depth_inside_edge(p, q, winding, b, add(at_p, at_q)),
        _depth_inside_edge(q, r, winding, b, add(at_q, at_r)),
        _depth_inside_edge(r, p, winding, b, add(at_r, at_p)),
    )
    # If a's area is within the margin, its winding is unsure, and so is which side is inside.
    return (abs(area) > margin) & (least_depth < -margin)


@inlined
def _orient2d(p: Points2D, q: Points2D, r: Points2D) -> Lanes:
    return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])


@inlined
def _ignore(vertex: Lanes, b: Triangles2D) -> Vectors:
    """Return minus infinity for each corner of `b` that is this vertex, and 0 for the others.

    Adding that to a corner's depth takes it out of the maximum, and is cheaper than a mask.
    """
    first, second, third = b.ids
    return (
        select(first == vertex, -math.inf, 0.0),
        select(second == vertex, -math.inf, 0.0),
        select(third == vertex, -math.inf, 0.0),
    )


@inlined
def _depth_inside_edge(
    p: Points2D, q: Points2D, winding: Lanes, b: Triangles2D, ignored: Vectors
) -> Lanes:
    """Return how far inside the edge `pq` the deepest corner of `b` is, times the edge's length."""
    x, y = (p[1] - q[1]) * winding, (q[0] - p[0]) * winding  # the inward normal
    first, second, third = b.corners
    deepest = greatest_of(
        multiply_add(x, first[0], multiply_add(y, first[1], ignored[0])),
        multiply_add(x, second[0], multiply_add(y, second[1], ignored[1])),
        multiply_add(x, third[0], multiply_add(y, third[1], ignored[2])),
    )
    return deepest - multiply_add(x, p[0], y * p[1])
