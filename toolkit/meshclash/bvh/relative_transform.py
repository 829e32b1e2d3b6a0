"""The float32 maps between the frames of two posed trees."""

import math

import numpy as np

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.sat_filters import Boxes, boxes_apart
from meshclash.bvh.transform import MAP_ERROR, BvhTransform, infinity_norm
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors
from meshclash.kernel.lanes import Lanes, Mask, multiply_add, splat
from meshclash.kernel.poses import compose
from meshclash.kernel.vectors import absolute, add, magnitude, scaled, sub

RELATIVE_TRANSFORM = np.dtype(
    [
        ("linear", np.float32, (3, 3)),
        ("stretch", np.float32, (3, 3)),  # half the magnitudes of `linear`
        ("shift", np.float32, 3),
        (
            "error_bound",
            np.float32,
        ),  # bounds the error of a mapped point, plus that of one it meets
        ("norm", np.float64),
    ],
    align=True,
)

_LARGEST = 2.0**30  # beyond it the filters' products could overflow, so the map proves nothing


@out_of_line
def init_relative_transform(relative: Record, source: BvhTransform, target: BvhTransform) -> None:
    pose = compose(target.to_local, source.to_world)
    for axis, row in enumerate((pose.x, pose.y, pose.z)):
        for column in range(3):
            relative.linear[axis, column] = row[column]
            relative.stretch[axis, column] = 0.5 * absolute(row)[column]
        relative.shift[axis] = pose.shift[axis]
    relative.norm = infinity_norm(pose)
    size = relative.norm + magnitude(pose.shift)
    error_bound = (
        target.error_bound
        + MAP_ERROR * target.inverse_norm * source.world_size
        + F32_ROUNDOFF * (10 * size + 2)
    )
    relative.error_bound = error_bound if size < _LARGEST else math.inf


@inlined
def map_triangles(relative: Record, triangles: Triangles) -> Triangles:
    a, b, c = triangles
    return _map_points(relative, a), _map_points(relative, b), _map_points(relative, c)


@inlined
def separated_in_target(relative: Record, source: Boxes, target: Boxes) -> Mask:
    """Whether one of the target's three axes parts the boxes."""
    centre = _map_points(relative, scaled(add(source[0], source[1]), 0.5))
    sides, error_bound = sub(source[1], source[0]), splat(relative.error_bound)
    reach = _times(relative.stretch, sides, (error_bound, error_bound, error_bound))
    return boxes_apart((sub(centre, reach), add(centre, reach)), target)


@inlined
def widened(boxes: Boxes, error_bound: Lanes) -> Boxes:
    return sub(boxes[0], (error_bound, error_bound, error_bound)), add(
        boxes[1], (error_bound, error_bound, error_bound)
    )


@inlined
def _map_points(relative: Record, points: Vectors) -> Vectors:
    shift = relative.shift
    return _times(relative.linear, points, (splat(shift[0]), splat(shift[1]), splat(shift[2])))


@inlined
def _times(matrix: Record, vectors: Vectors, plus: Vectors) -> Vectors:
    return (
        _row_times(matrix, 0, vectors, plus[0]),
        _row_times(matrix, 1, vectors, plus[1]),
        _row_times(matrix, 2, vectors, plus[2]),
    )


@inlined
def _row_times(matrix: Record, row: int, vectors: Vectors, plus: Lanes) -> Lanes:
    x, y, z = vectors
    partial = multiply_add(y, matrix[row, 1], multiply_add(z, matrix[row, 2], plus))
    return multiply_add(x, matrix[row, 0], partial)
