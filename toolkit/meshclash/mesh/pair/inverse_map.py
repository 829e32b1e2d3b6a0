"""Mapping world points into a posed mesh's own coordinates, with a bound on the rounding error.

A pose v -> A v + b gives each vertex the world coordinates fl(A v + b), and the exact tests are
defined on those. The containment test works in the mesh's own coordinates instead, where it maps
a world point y to fl(M fl(y - b)). M is the computed inverse of A. It loses accuracy with the
square of A's condition number, so its residual r = |fl(M A) - I| is measured, not assumed.

Let y be a convex combination of world vertices, and q the same combination of the mesh's own
vertices. How far from q is y mapped? With the conventions of `bvh/margins/__init__.py`, let R bound
the mesh's own coordinates, L = |A| R and N = |M|. To first order, the errors are:

    3 eps N L            A v is rounded: a dot product of three terms, whose error M magnifies
    eps N (L + |b|)      the sum with b is rounded
    eps N L              y - b is rounded
    3 eps N L            the product with M is rounded
    r R + 3 eps N L      M A is not I, and the product that measures r is rounded too

The sum is r R + eps N (11 L + |b|). `MARGIN_FACTOR` doubles it, to cover the terms of higher order
and the rounding of the bound itself. The term in |b| is attained, so the factor cannot be under 1.
"""

from typing import NamedTuple

from meshclash.bvh.transform import infinity_norm
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.poses import Pose, compose, inverse, load_pose, map_vector
from meshclash.kernel.vectors import ZERO, Vec3, load3, magnitude, row_of, store3, sub

MARGIN_FACTOR = 2.0


class InverseMap(NamedTuple):
    linear: Pose  # M; its translation is not used
    origin: Vec3  # b
    error_bound: float  # for each coordinate; infinite or NaN if the inverse overflowed


@compiled
def invert_pose(pose: Pose, radius: float) -> InverseMap:
    """Invert the pose of a mesh whose own coordinates are at most `radius` in magnitude."""
    linear = inverse(pose)
    x, y, z, _ = compose(linear, pose)
    deviation = Pose(
        sub(x, (1.0, 0.0, 0.0)), sub(y, (0.0, 1.0, 0.0)), sub(z, (0.0, 0.0, 1.0)), ZERO
    )
    rounded = 11 * infinity_norm(pose) * radius + magnitude(pose.shift)
    error = infinity_norm(deviation) * radius + EPSILON * infinity_norm(linear) * rounded
    return InverseMap(linear, pose.shift, MARGIN_FACTOR * error)


@inlined
def to_mesh(inverse_map: InverseMap, point: Vec3) -> Vec3:
    return map_vector(inverse_map.linear, sub(point, inverse_map.origin))


@kernel
def map_to_mesh(
    poses: Floats, radius: float, world: Floats, local: Floats, error_bounds: Floats
) -> None:
    """Map (k, m, 3) `world` points to `local`, given k poses or one, and fill k `error_bounds`."""
    for row in range(len(world)):
        inverse_map = invert_pose(load_pose(poses, row_of(poses, row)), radius)
        error_bounds[row] = inverse_map.error_bound
        for index in range(world.shape[1]):
            store3(local[row], index, to_mesh(inverse_map, load3(world[row], index)))
