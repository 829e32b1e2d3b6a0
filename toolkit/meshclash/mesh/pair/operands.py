"""The arguments of a query between two shapes, checked and flattened."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.convex.shapes import Convex
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_poses, as_stack, broadcast
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.jit import kernel
from meshclash.kernel.poses import checked_pose
from meshclash.mesh.mesh import Mesh

Shape = Mesh | Convex

_IDENTITY = np.eye(4)


class Operand(NamedTuple):
    shape: Shape
    poses: Floats  # one for each query, or a single one for all

    def poses_at(self, rows: Ints) -> Floats:
        """Select the poses of some queries. A single pose for all stays a single pose."""
        return self.poses if len(self.poses) == 1 else self.poses[rows]


class Operands(NamedTuple):
    a: Operand
    b: Operand
    leading: tuple[int, ...]  # the shape of the stack; () for one query

    @property
    def size(self) -> int:
        return math.prod(self.leading)


def as_operands(a: Shape, b: Shape, pose_a: ArrayLike | None, pose_b: ArrayLike | None) -> Operands:
    poses_a, poses_b = _checked_poses(a, pose_a, "a"), _checked_poses(b, pose_b, "b")
    if poses_a.ndim == 2 or poses_b.ndim == 2:
        leading = poses_a.shape[:-2] or poses_b.shape[:-2]
        poses_a, poses_b = poses_a.reshape(-1, 4, 4), poses_b.reshape(-1, 4, 4)
    else:
        leading, (poses_a, poses_b) = broadcast(pose_a=(poses_a, 2), pose_b=(poses_b, 2))
    return Operands(Operand(a, poses_a), Operand(b, poses_b), leading)


def as_moving_operands(
    a: Shape, b: Shape, displacement: Floats, pose_a: ArrayLike | None, pose_b: ArrayLike | None
) -> tuple[Operands, Floats]:
    leading, (poses_a, poses_b, displacements) = broadcast(
        pose_a=(_checked_poses(a, pose_a, "a"), 2),
        pose_b=(_checked_poses(b, pose_b, "b"), 2),
        displacement=(displacement, 1),
    )
    return Operands(Operand(a, poses_a), Operand(b, poses_b), leading), displacements


def to_world(poses: Floats, points: Floats) -> Floats:
    """Transform (k, m, 3) points by (k, 4, 4) poses, with the same rounding as `map_point`."""
    x, y, z = (poses[:, None, :3, axis] * points[..., axis, None] for axis in range(3))
    return x + y + z + poses[:, None, :3, 3]


def _checked_poses(shape: Shape, pose: ArrayLike | None, name: str) -> Floats:
    if not isinstance(shape, Shape):
        raise ArgumentError(f"{name} must be a Mesh or a convex shape, not {type(shape).__name__}")
    if pose is None:
        return _IDENTITY
    poses = as_stack(pose, f"pose_{name}", (4, 4))
    return poses if _are_valid(poses.reshape(-1, 4, 4)) else as_poses(poses, f"pose_{name}")


@kernel
def _are_valid(poses: Floats) -> bool:
    """Check poses in compiled code, since `as_poses` takes longer than a typical query."""
    for index in range(len(poses)):
        if not checked_pose(poses, index)[1]:
            return False
    return True
