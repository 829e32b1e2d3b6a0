"""Distance queries between two BVHs, in chunks over all threads."""

import math

from meshclash.bvh.distance import mesh_mesh
from meshclash.bvh.tree import BVH
from meshclash.kernel.arrays import Floats, Records


def distances_between(
    a: BVH, b: BVH, poses_a: Floats, poses_b: Floats, max_distance: float = math.inf
) -> Records:
    return mesh_mesh.distances_between(a._handle, b._handle, poses_a, poses_b, max_distance)
