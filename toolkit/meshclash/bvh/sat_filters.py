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
from meshclash.kernel.lanes import Lanes, Mask, maximum, minimum, multiply_add, reinterpret, select
from meshclash.kernel.vectors import add, cross, sub

Boxes = tuple[Vectors, Vectors]  # the minima and the maxima
VertexIds = tuple[Lanes, Lanes, Lanes]  # corners with equal ids must be exactly the same point
CornerMasks = tuple[Mask, Mask, Mask]


class Triangles2D(NamedTuple):
    """Triangles projected on a coordinate plane. Each field can be stored as a leaf is."""

    corners: Triangles  # for each corner: x, y, and the bits of its vertex id
    edges: Triangles  # for the edge opposite each corner: its inward normal, and its offset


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
def project_to_2d(
    triangles: Triangles, ids: VertexIds, normal: Vectors, margin: Lanes
) -> Triangles2D:
    """Drop the coordinate in which `normal` is largest. `margin` is from `edge_test_margin`."""
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    drop_x, drop_z = x > maximum(y, z), z > maximum(x, y)
    p = _drop(triangles[0], ids[0], drop_x, drop_z)
    q = _drop(triangles[1], ids[1], drop_x, drop_z)
    r = _drop(triangles[2], ids[2], drop_x, drop_z)
    area = _orient2d(p, q, r)
    # If the area is within the margin, the winding is unsure. Normals of 0 then separate nothing.
    winding = select(area > margin, 1.0, select(area < -margin, -1.0, 0.0))
    edges = _edge(q, r, winding), _edge(r, p, winding), _edge(p, q, winding)
    return Triangles2D((p, q, r), edges)


@inlined
def _drop(point: Vectors, vertex: Lanes, drop_x: Mask, drop_z: Mask) -> Vectors:
    x, y = select(drop_x, point[1], point[0]), select(drop_z, point[1], point[2])
    return x, y, reinterpret(vertex)


@inlined
def _orient2d(p: Vectors, q: Vectors, r: Vectors) -> Lanes:
    return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])


@inlined
def _edge(p: Vectors, q: Vectors, winding: Lanes) -> Vectors:
    x, y = (p[1] - q[1]) * winding, (q[0] - p[0]) * winding
    return x, y, multiply_add(x, p[0], y * p[1])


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
def separated_in_2d(a: Triangles2D, b: Triangles2D, margin: Lanes) -> Mask:
    """Test whether either triangle lies strictly outside an edge of the other.

    Corners that are endpoints of that edge are ignored. So for neighbours in a mesh, true means
    that they have nothing in common but their shared vertex or edge.
    """
    ids_a, ids_b = _ids_of(a), _ids_of(b)
    shared_a, shared_b = shared_corners(ids_a, ids_b), shared_corners(ids_b, ids_a)
    in_a = _least_depth(a.edges, shared_a, b.corners, shared_b)
    return minimum(in_a, _least_depth(b.edges, shared_b, a.corners, shared_a)) < -margin


@inlined
def shared_corners(own: VertexIds, other: VertexIds) -> CornerMasks:
    return _is_among(own[0], other), _is_among(own[1], other), _is_among(own[2], other)


@inlined
def _is_among(vertex: Lanes, ids: VertexIds) -> Mask:
    return (vertex == ids[0]) | (vertex == ids[1]) | (vertex == ids[2])


@inlined
def _ids_of(triangles: Triangles2D) -> VertexIds:
    p, q, r = triangles.corners
    return reinterpret(p[2]), reinterpret(q[2]), reinterpret(r[2])


@inlined
def _least_depth(
    edges: Triangles, opposite: CornerMasks, corners: Triangles, shared: CornerMasks
) -> Lanes:
    """Return a negative depth if the corners that are not `shared` are all outside one edge.

    An edge does not count if the corner `opposite` it is shared, since that corner is inside.
    """
    # Adding minus infinity takes a corner's depth out of the maximum, and is cheaper than a mask.
    ignored = (
        select(shared[0], -math.inf, 0.0),
        select(shared[1], -math.inf, 0.0),
        select(shared[2], -math.inf, 0.0),
    )
    return least_of(
        select(opposite[0], 0.0, _depth_inside_edge(edges[0], corners, ignored)),
        select(opposite[1], 0.0, _depth_inside_edge(edges[1], corners, ignored)),
        select(opposite[2], 0.0, _depth_inside_edge(edges[2], corners, ignored)),
    )


@inlined
def _depth_inside_edge(edge: Vectors, corners: Triangles, ignored: Vectors) -> Lanes:
    """Return how far inside an edge the deepest corner is, times the edge's length."""
    (x, y, offset), (first, second, third) = edge, corners
    deepest = greatest_of(
        multiply_add(x, first[0], multiply_add(y, first[1], ignored[0])),
        multiply_add(x, second[0], multiply_add(y, second[1], ignored[1])),
        multiply_add(x, third[0], multiply_add(y, third[1], ignored[2])),
    )
    return deepest - offset
