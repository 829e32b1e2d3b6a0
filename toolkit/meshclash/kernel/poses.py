"""Affine poses in compiled code."""

from typing import NamedTuple

from meshclash.kernel.arguments import AFFINE_TOLERANCE, MAX_MAGNITUDE, MIN_DETERMINANT
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import Vec3, absolute, add, cross, dot, highest, negated, scaled


class Pose(NamedTuple):
    """An affine map, as the three rows of its matrix and its translation, `shift`."""

    x: Vec3
    y: Vec3
    z: Vec3
    shift: Vec3


@compiled
def load_pose(poses: Floats, index: int) -> Pose:
    """Load one of a stack of 4x4 matrices."""
    m = poses[index]
    return Pose(
        (m[0, 0], m[0, 1], m[0, 2]),
        (m[1, 0], m[1, 1], m[1, 2]),
        (m[2, 0], m[2, 1], m[2, 2]),
        (m[0, 3], m[1, 3], m[2, 3]),
    )


@inlined
def map_vector(pose: Pose, vector: Vec3) -> Vec3:
    return dot(pose.x, vector), dot(pose.y, vector), dot(pose.z, vector)


@inlined
def map_point(pose: Pose, point: Vec3) -> Vec3:
    """Transform a point, computing each coordinate as `((m0*x + m1*y) + m2*z) + m3`.

    The result, rounding included, is by definition the world position that exact queries refer to.
    """
    return add(map_vector(pose, point), pose.shift)


@inlined
def map_transposed(pose: Pose, vector: Vec3) -> Vec3:
    """Multiply by the transposed matrix, which takes a world normal to local space."""
    return add(add(scaled(pose.x, vector[0]), scaled(pose.y, vector[1])), scaled(pose.z, vector[2]))


@inlined
def determinant(pose: Pose) -> float:
    return dot(pose.x, cross(pose.y, pose.z))


@compiled
def inverse(pose: Pose) -> Pose:
    factor = 1.0 / determinant(pose)
    a = scaled(cross(pose.y, pose.z), factor)
    b = scaled(cross(pose.z, pose.x), factor)
    c = scaled(cross(pose.x, pose.y), factor)
    linear = Pose((a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2]), pose.shift)
    return Pose(linear.x, linear.y, linear.z, negated(map_vector(linear, pose.shift)))


@compiled
def compose(outer: Pose, inner: Pose) -> Pose:
    """Return the pose that applies `inner`, then `outer`."""
    return Pose(
        map_transposed(inner, outer.x),
        map_transposed(inner, outer.y),
        map_transposed(inner, outer.z),
        map_point(outer, inner.shift),
    )


@inlined
def checked_pose(poses: Floats, index: int) -> tuple[Pose, bool]:
    """Load a pose, and return whether `arguments.require_poses` would accept it as regular.

    NumPy takes longer over that check than a convex query takes in all. A caller that gets false
    calls `as_poses` to raise the error.
    """
    pose = load_pose(poses, index)
    x, y, z, shift = pose
    valid = in_range(x) & in_range(y) & in_range(z) & in_range(shift)
    for column in range(4):
        valid &= abs(poses[index, 3, column] - (column == 3)) <= AFFINE_TOLERANCE
    largest = highest(highest(absolute(x), absolute(y)), absolute(z))
    equilibrated = Pose(_divided(x, largest), _divided(y, largest), _divided(z, largest), shift)
    return pose, valid & (abs(determinant(equilibrated)) >= MIN_DETERMINANT)


@inlined
def in_range(vector: Vec3) -> bool:
    """Return whether `arguments.require_finite` would accept the vector."""
    x, y, z = absolute(vector)
    return (x <= MAX_MAGNITUDE) & (y <= MAX_MAGNITUDE) & (z <= MAX_MAGNITUDE)


@inlined
def _divided(a: Vec3, b: Vec3) -> Vec3:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]
