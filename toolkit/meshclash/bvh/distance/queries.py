"""The distance query between two BVHs, split into chunks over all threads."""

import math
from functools import partial

import numpy as np

from meshclash.bvh.distance.mesh_mesh import DISTANCE_ROW, find_distances
from meshclash.bvh.tree import BVH
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.threads import run_chunks

_POSE_CHUNK = 8


def distances_between(
    a: BVH,
    b: BVH,
    poses_a: Floats,
    poses_b: Floats,
    max_distance: float = math.inf,
    enough: float = 0.0,
) -> Records:
    """Return a `DISTANCE_ROW` for each pose. A distance is 0 exactly when the surfaces intersect.

    Each stack of poses has a row for each query, or one row for all. No argument is checked.
    The search ends at the first distance within `enough`, which must not exceed `max_distance`.
    """
    rows = np.empty(len(poses_b) if len(poses_a) == 1 else len(poses_a), DISTANCE_ROW)
    trees = a._handle, b._handle, a._slabs, b._slabs
    bound = math.nextafter(max_distance, math.inf)  # the search's bound is exclusive
    search = partial(find_distances, *trees, poses_a, poses_b, bound, enough, rows)
    run_chunks(search, len(rows), _POSE_CHUNK)
    return rows
