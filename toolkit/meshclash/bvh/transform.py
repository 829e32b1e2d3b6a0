"""The affine maps between a posed BVH's local space and world space, with a bound on their error.

The pose must be invertible. `margins/transform.py` derives the bound.
"""

from typing import NamedTuple

from meshclash.bvh.layout import LocalSpace
from meshclash.bvh.margins.transform import vertex_error
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.poses import Pose, compose, determinant, inverse, map_point
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, absolute, magnitude, scaled, sub


class BvhTransform(NamedTuple):
    to_world: Pose
    to_local: Pose
    inverse_norm: float  # the most by which `to_local` magnifies an error
    world_size: float  # bounds the sum of the terms in any world coordinate of any vertex
    error_bound: float  # how far `to_local` may take a world vertex from its local coordinates
    mirrored: bool


@out_of_line
def make_transform(space: LocalSpace, pose: Pose) -> BvhTransform:
    size = 1.0 / space.scale
    to_world = Pose(
        scaled(pose.x, size),
        scaled(pose.y, size),
        scaled(pose.z, size),
        map_point(pose, space.centre),
    )
    to_local = inverse(to_world)
    inverse_norm = infinity_norm(to_local)
    world_size = infinity_norm(pose) * (magnitude(space.centre) + size) + magnitude(pose.shift)
    round_trip = compose(to_local, to_world)
    deviation = Pose(
        sub(round_trip.x, (1.0, 0.0, 0.0)),
        sub(round_trip.y, (0.0, 1.0, 0.0)),
        sub(round_trip.z, (0.0, 0.0, 1.0)),
        ZERO,
    )
    residual = infinity_norm(deviation) + magnitude(round_trip.shift)
    error_bound = vertex_error(residual, inverse_norm, world_size)
    return BvhTransform(
        to_world, to_local, inverse_norm, world_size, error_bound, determinant(pose) < 0.0
    )


@compiled
def infinity_norm(pose: Pose) -> float:
    """Return the largest sum of magnitudes in a row of the linear part."""
    return magnitude((_absolute_sum(pose.x), _absolute_sum(pose.y), _absolute_sum(pose.z)))


@inlined
def identity() -> Pose:
    return Pose((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)


@inlined
def map_triangle(pose: Pose, triangle: Triangle) -> Triangle:
    return map_point(pose, triangle[0]), map_point(pose, triangle[1]), map_point(pose, triangle[2])


@inlined
def _absolute_sum(row: Vec3) -> float:
    x, y, z = absolute(row)
    return x + y + z
