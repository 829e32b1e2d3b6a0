"""The float32 maps between the frames of two posed trees."""

import math

import numpy as np

from meshclash.bvh.layout import ROUNDING
from meshclash.bvh.sat_filters import Boxes, boxes_apart
from meshclash.bvh.transform import MAP_ERROR, Placement, gain_of
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors
from meshclash.kernel.lanes import Lanes, Mask, multiply_add, splat
from meshclash.kernel.poses import compose
from meshclash.kernel.vectors import absolute, add, magnitude, scaled, sub

FRAME_MAP = np.dtype(
    [
        ("linear", np.float32, (3, 3)),
        ("stretch", np.float32, (3, 3)),  # half the magnitudes of `linear`
        ("shift", np.float32, 3),
        ("slack", np.float32),  # bounds the error of a mapped point, plus that of one it meets
        ("gain", np.float64),
    ],
    align=True,
)

_LARGEST = 2.0**30  # beyond it the filters' products could overflow, so the map proves nothing


@out_of_line
def relate(frame_map: Record, source: Placement, target: Placement) -> None:
    pose = compose(target.to_frame, source.to_world)
    for axis, row in enumerate((pose.x, pose.y, pose.z)):
        for column in range(3):
            frame_map.linear[axis, column] = row[column]
            frame_map.stretch[axis, column] = 0.5 * absolute(row)[column]
        frame_map.shift[axis] = pose.shift[axis]
    frame_map.gain = gain_of(pose)
    size = frame_map.gain + magnitude(pose.shift)
    slack = target.slack + MAP_ERROR * target.gain * source.world_size + ROUNDING * (10 * size + 2)
    frame_map.slack = slack if size < _LARGEST else math.inf


@inlined
def map_triangles(frame_map: Record, triangles: Triangles) -> Triangles:
    a, b, c = triangles
    return _map_points(frame_map, a), _map_points(frame_map, b), _map_points(frame_map, c)


@inlined
def apart_in_target(frame_map: Record, source: Boxes, target: Boxes) -> Mask:
    """Whether one of the target's three axes parts the boxes."""
    centre = _map_points(frame_map, scaled(add(source[0], source[1]), 0.5))
    sides, slack = sub(source[1], source[0]), splat(frame_map.slack)
    reach = _times(frame_map.stretch, sides, (slack, slack, slack))
    return boxes_apart((sub(centre, reach), add(centre, reach)), target)


@inlined
def widened(boxes: Boxes, slack: Lanes) -> Boxes:
    return sub(boxes[0], (slack, slack, slack)), add(boxes[1], (slack, slack, slack))


@inlined
def _map_points(frame_map: Record, points: Vectors) -> Vectors:
    shift = frame_map.shift
    return _times(frame_map.linear, points, (splat(shift[0]), splat(shift[1]), splat(shift[2])))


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
