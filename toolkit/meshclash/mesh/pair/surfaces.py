"""Whether the surfaces of two posed meshes meet. The test is exact."""

import numpy as np

from meshclash.bvh.collide.mesh_mesh import find_at_poses
from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Bools, Floats, Record, Records
from meshclash.kernel.jit import kernel, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, load_pose
from meshclash.kernel.vectors import row_of


@kernel
def find_meetings(
    a: Records, b: Records, poses_a: Floats, poses_b: Floats, hits: Bools, start: int, stop: int
) -> None:
    """Fill `hits[start:stop]` with the verdict at each pose. `a` and `b` each hold one handle."""
    for row in range(start, stop):
        pose_a = load_pose(poses_a, row_of(poses_a, row))
        pose_b = load_pose(poses_b, row_of(poses_b, row))
        hits[row] = surfaces_meet(a[0], b[0], pose_a, pose_b)


@out_of_line
def surfaces_meet(handle_a: Record, handle_b: Record, pose_a: Pose, pose_b: Pose) -> bool:
    if not (handle_a.face_count and handle_b.face_count):
        return False
    handles = stack_array(2, HANDLE)
    handles[0], handles[1] = handle_a, handle_b
    return find_at_poses(handles, (pose_a, pose_b), True, 0, stack_array(1, np.int64), 0) > 0
