"""The test of two posed surfaces, for kernels that go through many pairs of meshes."""

import numpy as np

from meshclash.bvh.collide.mesh_mesh import find_at_poses
from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose


@out_of_line
def surfaces_meet(handle_a: Record, handle_b: Record, pose_a: Pose, pose_b: Pose) -> bool:
    if not (handle_a.face_count and handle_b.face_count):
        return False
    handles = stack_array(2, HANDLE)
    handles[0], handles[1] = handle_a, handle_b
    return find_at_poses(handles, (pose_a, pose_b), True, 0, stack_array(1, np.int64), 0) > 0
