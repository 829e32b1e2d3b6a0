"""A tree under a pose: the maps between its frame and the world, and how far to trust them."""

from typing import NamedTuple

from meshclash.bvh.layout import LocalSpace
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.poses import Pose, compose, determinant, inverse, map_point
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, absolute, magnitude, scaled, sub

# Generously, the relative error of a float64 point that goes through a few affine maps.
MAP_ERROR = 32 * EPSILON


class BvhTransform(NamedTuple):
    to_world: Pose
    to_local: Pose
    inverse_norm: float  # the most by which `to_local` magnifies an error
    world_size: float  # bounds every term of every vertex's world coordinates
    error_bound: float  # how far `to_local` may take those from the vertex's place in the frame
    mirrored: bool


@out_of_line
def make_transform(frame: LocalSpace, pose: Pose) -> BvhTransform:
    size = 1.0 / frame.scale
    to_world = Pose(
        scaled(pose.x, size),
        scaled(pose.y, size),
        scaled(pose.z, size),
        map_point(pose, frame.centre),
    )
    to_local = inverse(to_world)
    inverse_norm = infinity_norm(to_local)
    world_size = infinity_norm(pose) * (magnitude(frame.centre) + size) + magnitude(pose.shift)
    loop = compose(to_local, to_world)
    error = Pose(
        sub(loop.x, (1.0, 0.0, 0.0)),
        sub(loop.y, (0.0, 1.0, 0.0)),
        sub(loop.z, (0.0, 0.0, 1.0)),
        ZERO,
    )
    error_bound = (
        infinity_norm(error) + magnitude(loop.shift) + MAP_ERROR * inverse_norm * world_size
    )
    return BvhTransform(
        to_world, to_local, inverse_norm, world_size, error_bound, determinant(pose) < 0.0
    )


@compiled
def infinity_norm(pose: Pose) -> float:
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
