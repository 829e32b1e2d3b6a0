"""Convert and check a user's arguments at the public boundary.

Kernels check nothing. They are also compiled again for each new dtype, layout and writability of an
array, so every array is converted to contiguous, writable float64 first.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Bools, Floats

# The exact predicates multiply three coordinates, and the product must not overflow.
MAX_MAGNITUDE = 1e90

# How far a pose's last row may be from (0, 0, 0, 1). No kernel reads that row.
AFFINE_TOLERANCE = 1e-9

# A pose is regular if its linear part has at least this determinant after each column is scaled to
# a largest magnitude of 1, so a scale along the mesh's own axes does not count. That determinant
# has six terms of at most 1, and each is rounded at most eight times. Its error is therefore
# about 48 * 2^-53 = 5.3e-15 at most, and a matrix that is exactly singular cannot pass.
MIN_DETERMINANT = 1e-14

# What a pose check accepts:
# - "regular": an affine matrix that is far enough from singular for a kernel to invert it.
# - "invertible": also a nearly singular one, for a query that never inverts its poses.
# - "any": every matrix of the right shape, for a pose that is only drawn.
PoseCheck = Literal["regular", "invertible", "any"]

_FLOAT64 = np.dtype(np.float64)


def as_floats(value: ArrayLike, name: str) -> Floats:
    """Return a contiguous, writable float64 array. It is `value` itself if that is one already."""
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
    """Convert one item of the shape `item`, or a stack of such items with any leading axes."""
    array = as_floats(value, name)
    if array.shape[array.ndim - len(item) :] != item:
        if array.shape == (0,):
            return array.reshape(0, *item)
        stack = ", ".join(map(str, ("n", *item)))
        raise ArgumentError(f"{name} must have shape {item} or ({stack}), not {array.shape}")
    return array


def broadcast(**stacks: tuple[Floats, int]) -> tuple[tuple[int, ...], list[Floats]]:
    """Broadcast stacks together and flatten their leading axes to one.

    Each stack is given with the number of axes of one item. Returns the common leading shape, which
    is `()` for single items, and the arrays. Each array has a row for every query, or a single row
    that all queries share. Kernels index it through `vectors.row_of`.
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
    """Convert one finite number that is not negative."""
    array = as_floats(value, name)
    if array.ndim or not 0 <= array <= MAX_MAGNITUDE:
        raise ArgumentError(f"{name} must be one finite number, 0 or more, not {value!r}")
    return float(array)


def as_poses(value: ArrayLike | None, name: str, *, accept: PoseCheck = "regular") -> Floats:
    """Convert one 4x4 pose or a stack of them, and check it. `None` is the identity."""
    if value is None:
        return np.eye(4)
    return require_poses(as_stack(value, name, (4, 4)), name, accept=accept)


def as_pose(value: ArrayLike | None, name: str, *, accept: PoseCheck = "regular") -> Floats:
    """Convert and check one pose, as `as_poses` does, and refuse a stack."""
    pose = as_poses(value, name, accept=accept)
    if pose.ndim != 2:
        raise ArgumentError(f"{name} must have shape (4, 4), not {pose.shape}")
    return pose


def require_poses(poses: Floats, name: str, *, accept: PoseCheck = "regular") -> Floats:
    """Refuse homogeneous matrices, 3x3 or 4x4, that are not finite, affine and invertible.

    `poses.checked_pose` is the same check in compiled code, for `accept="regular"`.
    """
    if accept == "any":
        return poses
    last_row = np.eye(poses.shape[-1], dtype=int)[-1]
    deviation = np.abs(require_finite(poses, name)[..., -1, :] - last_row).max(axis=-1)
    expected = ", ".join(map(str, last_row.tolist()))
    refuse(deviation > AFFINE_TOLERANCE, name, f"is not affine: its last row must be {expected}")
    if accept == "invertible":
        singular = np.linalg.slogdet(poses).sign == 0
    else:
        singular = np.abs(np.linalg.det(_equilibrated(poses))) < MIN_DETERMINANT
    refuse(singular, name, "is singular: it flattens the shape")
    return poses


def pose_rank(pose: Floats) -> int:
    """Return the rank of a finite 4x4 pose's linear part. At rank 3 it is safely regular.

    The limit is ten times `MIN_DETERMINANT`, so that rounding the pose again cannot make
    `require_poses` refuse it.
    """
    linear = _equilibrated(pose)
    if abs(np.linalg.det(linear)) > 10 * MIN_DETERMINANT:
        return 3
    return min(2, int(np.linalg.matrix_rank(linear)))


def refuse(faulty: Bools | np.bool_, name: str, fault: str) -> None:
    """Raise an error that gives the index of the first faulty item of a stack, if there is one."""
    if faulty.any():
        raise ArgumentError(f"{name}{np.argwhere(faulty)[0].tolist() or ''} {fault}")


def _equilibrated(poses: Floats) -> Floats:
    """Return the linear parts, with each column scaled so that its largest magnitude is 1."""
    linear = poses[..., :-1, :-1]
    largest = np.abs(linear).max(axis=-2, keepdims=True)
    return np.asarray(linear / np.where(largest > 0, largest, 1))
