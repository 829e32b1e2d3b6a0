"""Axis-aligned boxes: the check of box arguments, and box arithmetic for compiled code."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.geometry.batch import require_boxes
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_stack
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.poses import Pose
from meshclash.kernel.vectors import ZERO, Vec3, add, highest, length, load3, lowest, store3, sub


class Box(NamedTuple):
    low: Vec3
    high: Vec3


def as_boxes(value: ArrayLike, name: str = "bounds") -> Floats:
    """Convert one box or a stack to (n, 2, 3), and refuse inverted or non-finite boxes."""
    given = as_stack(value, name, (2, 3))
    if given.ndim > 3:
        raise ArgumentError(f"{name} must have shape (2, 3) or (n, 2, 3), not {given.shape}")
    boxes = given.reshape(-1, 2, 3)
    if not _all_valid(boxes):  # compiled, as NumPy's checks cost more than an insertion
        require_boxes(given, name)
    return boxes


def as_box(value: ArrayLike, name: str = "bounds") -> Floats:
    """Convert exactly one box to (1, 2, 3), as `as_boxes` does."""
    boxes = as_boxes(value, name)
    if len(boxes) != 1:
        raise ArgumentError(f"{name} must have shape (2, 3), not {np.shape(value)}")
    return boxes


@kernel
def _all_valid(boxes: Floats) -> bool:
    for index in range(len(boxes)):
        for axis in range(3):
            low, high = boxes[index, 0, axis], boxes[index, 1, axis]
            if not -MAX_MAGNITUDE <= low <= high <= MAX_MAGNITUDE:
                return False
    return True


@inlined
def load_box(boxes: Floats, index: int) -> Box:
    corners = boxes[index]
    return Box(load3(corners, 0), load3(corners, 1))


@inlined
def store_box(boxes: Floats, index: int, box: Box) -> None:
    store3(boxes[index], 0, box.low)
    store3(boxes[index], 1, box.high)


@inlined
def posed_box(bounds: Floats, pose: Pose) -> Box:
    """Return the box round posed (2, 3) bounds, by Arvo's method.

    The terms are summed as in a world coordinate, and rounding is monotonic, so it needs no margin.
    """
    box = Box(load3(bounds, 0), load3(bounds, 1))
    x, y, z = _span_along(box, pose.x), _span_along(box, pose.y), _span_along(box, pose.z)
    return Box(add((x[0], y[0], z[0]), pose.shift), add((x[1], y[1], z[1]), pose.shift))


@inlined
def _span_along(box: Box, axis: Vec3) -> tuple[float, float]:
    first = axis[0] * box.low[0], axis[1] * box.low[1], axis[2] * box.low[2]
    second = axis[0] * box.high[0], axis[1] * box.high[1], axis[2] * box.high[2]
    low, high = lowest(first, second), highest(first, second)
    return low[0] + low[1] + low[2], high[0] + high[1] + high[2]


@inlined
def distance_between(a: Box, b: Box) -> float:
    return length(highest(highest(sub(a.low, b.high), sub(b.low, a.high)), ZERO))


@inlined
def union(a: Box, b: Box) -> Box:
    return Box(lowest(a.low, b.low), highest(a.high, b.high))


@inlined
def area(box: Box) -> float:
    """Return half the surface area."""
    x, y, z = sub(box.high, box.low)
    return x * y + y * z + z * x


@inlined
def overlap(a: Box, b: Box) -> bool:
    """Test two boxes without a branch. Touching counts."""
    return _not_above(a.low, b.high) & _not_above(b.low, a.high)


@inlined
def _not_above(a: Vec3, b: Vec3) -> bool:
    return (a[0] <= b[0]) & (a[1] <= b[1]) & (a[2] <= b[2])
