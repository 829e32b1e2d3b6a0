"""A tree under a pose: the maps between its frame and the world, and how far to trust them."""

from typing import NamedTuple

from meshclash.bvh.layout import Frame
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.poses import Pose, compose, determinant, inverse, map_point
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, absolute, magnitude, scaled, sub

# Generously, the relative error of a float64 point that goes through a few affine maps.
MAP_ERROR = 32 * EPSILON


class Placement(NamedTuple):
    to_world: Pose
    to_frame: Pose
    gain: float  # the most by which `to_frame` magnifies an error
    world_size: float  # bounds every term of every vertex's world coordinates
    slack: float  # how far `to_frame` may take those from the vertex's place in the frame
    mirrored: bool


@out_of_line
def place(frame: Frame, pose: Pose) -> Placement:
    size = 1.0 / frame.scale
    to_world = Pose(
        scaled(pose.x, size),
        scaled(pose.y, size),
        scaled(pose.z, size),
        map_point(pose, frame.centre),
    )
    to_frame = inverse(to_world)
    gain = gain_of(to_frame)
    world_size = gain_of(pose) * (magnitude(frame.centre) + size) + magnitude(pose.shift)
    loop = compose(to_frame, to_world)
    error = Pose(
        sub(loop.x, (1.0, 0.0, 0.0)),
        sub(loop.y, (0.0, 1.0, 0.0)),
        sub(loop.z, (0.0, 0.0, 1.0)),
        ZERO,
    )
    slack = gain_of(error) + magnitude(loop.shift) + MAP_ERROR * gain * world_size
    return Placement(to_world, to_frame, gain, world_size, slack, determinant(pose) < 0.0)


@compiled
def gain_of(pose: Pose) -> float:
    """The infinity norm of the linear part."""
    return magnitude((_sum(pose.x), _sum(pose.y), _sum(pose.z)))


@inlined
def identity() -> Pose:
    return Pose((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)


@inlined
def map_triangle(pose: Pose, triangle: Triangle) -> Triangle:
    return map_point(pose, triangle[0]), map_point(pose, triangle[1]), map_point(pose, triangle[2])


@inlined
def _sum(row: Vec3) -> float:
    x, y, z = absolute(row)
    return x + y + z
