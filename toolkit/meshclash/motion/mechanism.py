"""The meshes that a linkage moves, and the pairs of them to check, as the arrays for kernels."""

import copy
from collections.abc import Sequence

import numpy as np

from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import probes_of
from meshclash.motion.kinematics import moved_poses

# A *body* is a mesh with a pose on a link. Its probes are a range of `Mechanism.probes`.
BODY = np.dtype(
    [
        ("link", np.int64),
        ("bounds", np.float64, (2, 3)),  # in the mesh's own coordinates
        ("first_probe", np.int64),
        ("last_probe", np.int64),
    ],
    align=True,
)

# What the search along a path also needs of a body: a ball round it in world space, and its slabs.
BOUNDING = np.dtype(
    [
        ("centre", np.float64, 3),
        ("radius", np.float64),
        ("slabs", np.int64),
        ("slab_words", np.int64),
    ],
    align=True,
)


class Mechanism:
    """Bodies, with the link that carries each, and (k, 2) pairs of their rows.

    `poses` are the bodies' as the scene stands. It keeps the meshes alive for their handles.
    """

    def __init__(
        self, links: Records, meshes: Sequence[Mesh], carriers: Ints, poses: Floats, pairs: Ints
    ) -> None:
        self.links, self.meshes, self.carriers = links, meshes, carriers
        self.poses, self.pairs = poses, pairs
        self.handles = np.array([mesh.bvh._handle[0] for mesh in meshes], HANDLE)
        probes = [probes_of(mesh) for mesh in meshes]
        self.probes = np.concatenate([np.empty((0, 6, 3)), *probes])
        ends = np.cumsum([0, *map(len, probes)])
        bounds = [mesh.bounds for mesh in meshes]
        self.bodies = np.array(list(zip(carriers, bounds, ends, ends[1:])), BODY)

    @lazy
    def boundings(self) -> Records:
        slabs = [mesh.bvh._slabs for mesh in self.meshes]
        balls = map(_ball_around, self.meshes, self.poses)
        rows = [(*ball, address_of(each), len(each)) for ball, each in zip(balls, slabs)]
        return np.array(rows, BOUNDING)

    def with_pairs(self, rows: Ints) -> "Mechanism":
        """Return the same bodies with only some of the pairs."""
        subset = copy.copy(self)
        subset.pairs, subset.boundings = self.pairs[rows], self.boundings
        return subset

    def poses_at(self, configurations: Floats, rows: Ints) -> Floats:
        """Return the poses of some bodies at n configurations, (len(rows), n, 4, 4)."""
        moved = moved_poses(self.links, self.carriers[rows], self.poses[rows], configurations)
        return moved.swapaxes(0, 1).copy()


def _ball_around(mesh: Mesh, pose: Floats) -> tuple[Floats, float]:
    """Return the centre and the radius of a ball that holds a posed mesh."""
    middle, linear = mesh.bounds.mean(axis=0), pose[:3, :3]
    radius = mesh._derived(_radius) * float(np.linalg.norm(linear, 2))
    return linear @ middle + pose[:3, 3], radius


def _radius(mesh: Mesh) -> float:
    """Return the distance from the middle of a mesh's box to its furthest vertex in use."""
    distances = np.hypot.reduce(mesh.vertices - mesh.bounds.mean(axis=0), axis=1)
    return float(distances[mesh.faces].max(initial=0.0))
