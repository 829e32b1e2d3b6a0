"""Affine poses in compiled code."""

from typing import NamedTuple

from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import Vec3, add, cross, dot, negated, scaled


class Pose(NamedTuple):
    """The rows of the linear part, and the translation."""

    x: Vec3
    y: Vec3
    z: Vec3
    shift: Vec3


@compiled
def load_pose(poses: Floats, index: int) -> Pose:
    """From a stack of 4x4 matrices."""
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
    """`((m0*x + m1*y) + m2*z) + m3`: by definition the world coordinates, rounding included."""
    return add(map_vector(pose, point), pose.shift)


@inlined
def map_transposed(pose: Pose, vector: Vec3) -> Vec3:
    """The transposed linear part times `vector`: it takes a world normal to the local frame."""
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
    """The pose that applies `inner`, then `outer`."""
    return Pose(
        map_transposed(inner, outer.x),
        map_transposed(inner, outer.y),
        map_transposed(inner, outer.z),
        map_point(outer, inner.shift),
    )
