"""The point queries that other kernels call."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import meshclash as mc
from meshclash.bvh.point.closest_point import NO_FACE, closest_face, pose_metric
from meshclash.bvh.point.winding_number import is_inside, winding_number
from meshclash.kernel.jit import kernel
from meshclash.kernel.poses import inverse, load_pose, map_point
from meshclash.kernel.vectors import load3
from oracles.points import lumpy_ball, solid_angle_sum

LINEAR = {
    "rigid": np.eye(3),
    "mirrored": np.diag([-1e-6, 1e-6, 1e-6]),
    "stretched": np.diag([1e-3, 1, 1e3]),
    "sheared": np.array([[1, 0.2, 0], [0, 1, 0], [0, 0.1, 1]]),
    "nearly flat": np.array([[1, 1, 0], [1, 1 + 1e-5, 0], [0, 0.5, 1]]),
}


@kernel
def query_posed(solids, poses, points, answers):
    solid, pose = solids[0], load_pose(poses, 0)
    metric = pose_metric(solid.tree, pose)
    for index in range(len(points)):
        found = closest_face(solid.tree, metric, load3(points, index), np.inf, NO_FACE, False)
        local = map_point(inverse(pose), load3(points, index))
        answers[index, 0], answers[index, 1] = found.distance, found.face
        answers[index, 2] = is_inside(solid, local)
        answers[index, 3] = winding_number(solid, local)


def to_world(pose, points):
    x, y, z = points.T[:, :, None]
    return x * pose[:3, 0] + y * pose[:3, 1] + z * pose[:3, 2] + pose[:3, 3]


@pytest.mark.parametrize("shift", [0, 1e3])
@pytest.mark.parametrize("name", LINEAR)
def test_a_pose_is_as_good_as_moving_the_vertices(name, shift):
    rng = np.random.default_rng(0)
    vertices, faces = lumpy_ball()
    mesh, pose = mc.Mesh(vertices + 3, faces[50:]), np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.random(random_state=1).as_matrix() @ LINEAR[name], shift
    local = 3 + rng.uniform(-1.3, 1.3, (1000, 3))
    points = to_world(pose, local)
    points[200:] += rng.normal(size=(800, 3)) * 10 ** rng.uniform(-7, 3, (800, 1))
    answers = np.empty((len(points), 4))
    query_posed(mesh._interior.handle, pose[None], points, answers)

    moved = mc.Mesh(to_world(pose, mesh.vertices), mesh.faces).closest_point(points)
    assert (answers[:, 0] == moved.distance).all() and (answers[:, 1] == moved.face).all()
    winding = solid_angle_sum(mesh.vertices, mesh.faces, local[:200])
    assert (answers[:200, 2] == (winding > 0.5)).all()
    np.testing.assert_allclose(answers[:200, 3], winding, atol=1e-4)
