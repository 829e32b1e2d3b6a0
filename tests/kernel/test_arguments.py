"""The one pose check: its three levels, its compiled twin, and the rank that readers use."""

import numpy as np
import pytest

import meshclash as mc
from meshclash.kernel.arguments import as_pose, pose_rank
from meshclash.kernel.poses import checked_pose
from oracles.convex import pose


def sheared(determinant):
    return pose(linear=[[1, 1, 0], [0, determinant, 0], [0, 0, 1]])


def with_last_row(*row):
    return np.vstack([np.eye(4)[:3], row])


LEVELS = ["regular", "invertible", "any"]
POSES = {  # each with the strictest level that accepts it
    "mirrored": (pose([1, 2, 3], np.diag([-1, 1, 1])), "regular"),
    "scaled very unevenly": (pose(linear=np.diag([1e-80, 1, 1e80])), "regular"),
    "just regular": (sheared(1.1e-14), "regular"),
    "nearly singular": (sheared(0.9e-14), "invertible"),
    "singular": (sheared(0), "any"),
    "scaled to nothing": (pose(linear=np.zeros((3, 3))), "any"),
    "nearly affine": (with_last_row(0.9e-9, 0, 0, 1), "regular"),
    "projective": (with_last_row(0, 0, 0, 1 + 1.1e-9), "any"),
    "too far": (pose([1.1e90, 0, 0]), "any"),
    "not a number": (with_last_row(0, np.nan, 0, 1), "any"),
}


def accepts(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except mc.ArgumentError:
        return False
    return True


@pytest.mark.parametrize(("matrix", "strictest"), POSES.values(), ids=POSES)
def test_each_level_and_its_callers_accept_the_same_poses(matrix, strictest):
    expected = [LEVELS.index(level) >= LEVELS.index(strictest) for level in LEVELS]
    assert [accepts(as_pose, matrix, "pose", accept=level) for level in LEVELS] == expected
    with np.errstate(invalid="ignore"):
        assert checked_pose(matrix[None], 0)[1] == expected[0]
    assert accepts(mc.gjk.intersects, mc.Sphere(1), mc.Sphere(1), matrix) == expected[0]
    assert accepts(mc.geometry.obb_obb, [1, 1, 1], [1, 1, 1], matrix) == expected[1]


@pytest.mark.parametrize("level", LEVELS)
def test_every_level_checks_the_shape(level):
    for matrix in np.eye(3), [np.eye(4)]:
        with pytest.raises(mc.ArgumentError, match=r"pose must have shape \(4, 4\)"):
            as_pose(matrix, "pose", accept=level)


def test_the_rank_of_a_pose():
    assert [pose_rank(pose(linear=np.diag(np.arange(3) < n) * 1e-30)) for n in range(4)] == [
        0,
        1,
        2,
        3,
    ]
    assert [pose_rank(sheared(value)) for value in (0.9e-13, 1.1e-13)] == [2, 3]
