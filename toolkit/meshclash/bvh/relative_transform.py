"""The float32 affine map from one posed BVH's local space (the source) to another's (the target).

Boxes are mapped by their centres and half extents (Arvo, "Transforming Axis-Aligned Bounding
Boxes", 1990). All functions take eight boxes or triangles at once, with coordinates in [-1, 1].
"""

import numpy as np

from meshclash.bvh.margins.collide import relative_error
from meshclash.bvh.oriented.boxes import OrientedBoxes
from meshclash.bvh.sat_filters import Boxes, boxes_separated
from meshclash.bvh.transform import BvhTransform, infinity_norm
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors, splat3
from meshclash.kernel.lanes import Lanes, Mask, multiply_add, splat
from meshclash.kernel.poses import compose
from meshclash.kernel.vectors import ZERO, absolute, add, magnitude, scaled, sub

RELATIVE_TRANSFORM = np.dtype(
    [
        ("linear", np.float32, (3, 3)),
        ("half_absolute", np.float32, (3, 3)),  # abs(linear) / 2 maps extents to half extents
        ("shift", np.float32, 3),
        ("error_bound", np.float32),  # for the SAT filters; if infinite, they reject nothing
        ("norm", np.float64),  # the infinity norm of `linear`
    ],
    align=True,
)


@out_of_line
def init_relative_transform(relative: Record, source: BvhTransform, target: BvhTransform) -> None:
    pose = compose(target.to_local, source.to_world)
    for axis, row in enumerate((pose.x, pose.y, pose.z)):
        for column in range(3):
            relative.linear[axis, column] = row[column]
            relative.half_absolute[axis, column] = 0.5 * absolute(row)[column]
        relative.shift[axis] = pose.shift[axis]
    relative.norm = infinity_norm(pose)
    relative.error_bound = relative_error(source, target, relative.norm + magnitude(pose.shift))


@inlined
def map_triangles(relative: Record, triangles: Triangles) -> Triangles:
    a, b, c = triangles
    return _map_points(relative, a), _map_points(relative, b), _map_points(relative, c)


@inlined
def map_boxes(relative: Record, boxes: Boxes) -> Boxes:
    """Return the axis-aligned bounds of the mapped boxes, padded by the error bound."""
    centre = _map_points(relative, scaled(add(boxes[0], boxes[1]), 0.5))
    extents, error = sub(boxes[1], boxes[0]), splat(relative.error_bound)
    half_extents = _multiply_add(relative.half_absolute, extents, (error, error, error))
    return sub(centre, half_extents), add(centre, half_extents)


@inlined
def map_oriented_boxes(relative: Record, boxes: OrientedBoxes) -> OrientedBoxes:
    zero = splat3(ZERO)
    return OrientedBoxes(
        _map_points(relative, boxes.centre),
        _multiply_add(relative.linear, boxes.length, zero),
        _multiply_add(relative.linear, boxes.width, zero),
        _multiply_add(relative.linear, boxes.height, zero),
    )


@inlined
def separated_in_target(relative: Record, source: Boxes, target: Boxes) -> Mask:
    """Test whether one of the target's three coordinate axes separates the boxes."""
    return boxes_separated(map_boxes(relative, source), target)


@inlined
def _map_points(relative: Record, points: Vectors) -> Vectors:
    shift = splat(relative.shift[0]), splat(relative.shift[1]), splat(relative.shift[2])
    return _multiply_add(relative.linear, points, shift)


@inlined
def _multiply_add(matrix: Record, vectors: Vectors, addend: Vectors) -> Vectors:
    """Return `matrix @ vectors + addend`."""
    return (
        _row_multiply_add(matrix, 0, vectors, addend[0]),
        _row_multiply_add(matrix, 1, vectors, addend[1]),
        _row_multiply_add(matrix, 2, vectors, addend[2]),
    )


@inlined
def _row_multiply_add(matrix: Record, row: int, vectors: Vectors, addend: Lanes) -> Lanes:
    x, y, z = vectors
    partial = multiply_add(y, matrix[row, 1], multiply_add(z, matrix[row, 2], addend))
    return multiply_add(x, matrix[row, 0], partial)
