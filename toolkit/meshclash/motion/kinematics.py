"""Forward kinematics, as a product of exponentials (Brockett 1984).

A *link* is a set of parts that are fixed to each other. Link 0 is the ground, and each joint that
is not fixed adds one. Every joint's axis is given in world space, as the scene stands. A link's
*motion* is the rigid map from where it stands to where a configuration puts it. That is its
parent's motion, composed with a turn about its own joint's axis or a slide along it.

A joint that keeps its value contributes exactly the identity, so parts at rest keep their poses.
"""

import math

import numpy as np

from meshclash.kernel.arrays import Floats, Ints, Record, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.poses import Pose, compose, load_pose, map_vector
from meshclash.kernel.vectors import ZERO, Vec3, add, scaled, sub

GROUND = 0

# A link, with the joint that moves it. A parent comes before its children.
LINK = np.dtype(
    [
        ("parent", np.int64),
        ("turns", np.bool_),
        ("point", np.float64, 3),
        ("axis", np.float64, 3),
        ("column", np.int64),  # the joint's value is multiplier * configuration[column] + offset
        ("multiplier", np.float64),
        ("offset", np.float64),
        ("value", np.float64),  # as the scene stands
    ],
    align=True,
)


@inlined
def vector_of(field: Floats) -> Vec3:
    return field[0], field[1], field[2]


@inlined
def store_pose(poses: Floats, index: int, pose: Pose) -> None:
    """Store a pose in the first three rows of one of a stack of matrices."""
    for axis, row in enumerate((pose.x, pose.y, pose.z)):
        for column in range(3):
            poses[index, axis, column] = row[column]
        poses[index, axis, 3] = pose.shift[axis]


@inlined
def displacement(link: Record, configuration: Floats) -> float:
    """Return how far a configuration takes a link's joint from where it stands."""
    return float(link.multiplier * configuration[link.column] + link.offset - link.value)


@compiled
def joint_motion(link: Record, amount: float) -> Pose:
    """Return the slide along a link's axis, or the turn about it, by Rodrigues' formula."""
    x, y, z = axis = vector_of(link.axis)
    if not link.turns:
        return Pose((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), scaled(axis, amount))
    cos, sin = math.cos(amount), math.sin(amount)
    outer = scaled(axis, 1.0 - cos)
    turn = Pose(
        add(scaled(outer, x), (cos, -sin * z, sin * y)),
        add(scaled(outer, y), (sin * z, cos, -sin * x)),
        add(scaled(outer, z), (-sin * y, sin * x, cos)),
        ZERO,
    )
    point = vector_of(link.point)
    return Pose(turn.x, turn.y, turn.z, sub(point, map_vector(turn, point)))


@inlined
def move_links(links: Records, configuration: Floats, motions: Floats) -> None:
    """Fill `motions` for one configuration. The ground's must be the identity already."""
    for index in range(GROUND + 1, len(links)):
        link = links[index]
        own = joint_motion(link, displacement(link, configuration))
        store_pose(motions, index, compose(load_pose(motions, link.parent), own))


def identities(*shape: int) -> Floats:
    """Return a stack of 4x4 identity matrices, for a kernel to store poses in."""
    matrices = np.zeros((*shape, 16))
    matrices[..., ::5] = 1.0
    return matrices.reshape(*shape, 4, 4)


def moved_poses(links: Records, carriers: Ints, poses: Floats, configurations: Floats) -> Floats:
    """Move k poses with the links in `carriers`, to each of n configurations: (n, k, 4, 4)."""
    moved = identities(len(configurations), len(poses))
    _move_poses(links, carriers, poses, configurations, identities(len(links)), moved)
    return moved


@kernel
def _move_poses(
    links: Records,
    carriers: Ints,
    poses: Floats,
    configurations: Floats,
    motions: Floats,
    moved: Floats,
) -> None:
    for row in range(len(configurations)):
        move_links(links, configurations[row], motions)
        for index in range(len(poses)):
            pose = compose(load_pose(motions, carriers[index]), load_pose(poses, index))
            store_pose(moved[row], index, pose)
