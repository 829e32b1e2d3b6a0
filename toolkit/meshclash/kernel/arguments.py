"""The public boundary: turn what a user passed into what a kernel takes, or say what is wrong.

Kernels check nothing, and compile anew for each dtype, layout and writability that they meet.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats

# The exact predicates multiply three coordinates, and the product must not overflow.
MAX_MAGNITUDE = 1e90

_FLOAT64 = np.dtype(np.float64)


def as_floats(value: ArrayLike, name: str) -> Floats:
    """A contiguous, writable float64 array; `value` itself if it is one already."""
    if type(value) is np.ndarray and value.dtype is _FLOAT64 and value.flags.carray:
        return value
    try:
        array = np.asarray(value)
        if value is None or array.dtype.kind not in "biufO":
            raise TypeError
        return np.array(array, _FLOAT64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ArgumentError(f"{name} must be real numbers in a regular array") from None


def as_stack(value: ArrayLike, name: str, item: tuple[int, ...]) -> Floats:
    """One item of the given shape, or a stack of them along any leading axes."""
    array = as_floats(value, name)
    if array.shape[array.ndim - len(item) :] != item:
        if array.shape == (0,):
            return array.reshape(0, *item)
        stack = ", ".join(map(str, ("n", *item)))
        raise ArgumentError(f"{name} must have shape {item} or ({stack}), not {array.shape}")
    return array


def broadcast(**stacks: tuple[Floats, int]) -> tuple[tuple[int, ...], list[Floats]]:
    """Flatten named stacks, each given with its item's number of axes, to one leading axis.

    Returns the stacks' common shape, `()` for single items, and the arrays. An array has that
    many rows, or just one row that stands for all: kernels index it through `row_of`.
    """
    leading = {name: array.shape[: array.ndim - axes] for name, (array, axes) in stacks.items()}
    try:
        shape = np.broadcast_shapes(*leading.values())
    except ValueError:
        sizes = " and ".join(f"{name} {stacks[name][0].shape}" for name in stacks if leading[name])
        raise ArgumentError(f"the stacks {sizes} do not broadcast together") from None
    flat = []
    for (array, axes), own in zip(stacks.values(), leading.values()):
        item = array.shape[array.ndim - axes :]
        if math.prod(own) not in (1, math.prod(shape)):
            array = np.broadcast_to(array, shape + item).copy()
        flat.append(array.reshape(-1, *item))
    return shape, flat


def require_finite(array: Floats, name: str) -> Floats:
    """Refuse a NaN, an infinity or a magnitude that arithmetic would overflow on."""
    if array.size and not (array.min() >= -MAX_MAGNITUDE and array.max() <= MAX_MAGNITUDE):
        index = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        where = f"{name}{index.tolist() or ''} is {array[tuple(index)]}"
        raise ArgumentError(f"{where}; it must be finite and at most {MAX_MAGNITUDE:g} in size")
    return array


def as_length(value: float, name: str) -> float:
    """A finite number that is not negative."""
    array = as_floats(value, name)
    if array.ndim or not 0 <= array <= MAX_MAGNITUDE:
        raise ArgumentError(f"{name} must be one finite number, 0 or more, not {value!r}")
    return float(array)


def as_poses(value: ArrayLike | None, name: str) -> Floats:
    """One invertible affine 4x4 matrix or a stack of them; `None` is the identity."""
    if value is None:
        return np.eye(4)
    poses = require_finite(as_stack(value, name, (4, 4)), name)
    columns = np.abs(poses[..., :3, :3]).max(axis=-2, keepdims=True)
    linear = poses[..., :3, :3] / np.where(columns > 0, columns, 1)
    faults = {
        "is not affine: its last row must be 0, 0, 0, 1": (
            np.abs(poses[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) > 1e-9
        ),
        "is singular: it flattens the shape": np.abs(np.linalg.det(linear)) < 1e-14,
    }
    for fault, found in faults.items():
        if found.any():
            raise ArgumentError(f"{name}{np.argwhere(found)[0].tolist() or ''} {fault}")
    return poses


def as_pose(value: ArrayLike | None, name: str) -> Floats:
    """As `as_poses`, where a stack makes no sense."""
    pose = as_poses(value, name)
    if pose.ndim != 2:
        raise ArgumentError(f"{name} must have shape (4, 4), not {pose.shape}")
    return pose
