"""Moves joints along with their parts, so that a robot that was dragged still turns on its axes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from meshclash.editor.state.motions import same_motion
from meshclash.kernel.arrays import Floats
from meshclash.motion.joint import transformed_joints

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene


def carry_joints(scene: Scene, former_poses: Mapping[str, Floats]) -> None:
    """Move each joint whose parts have all made one rigid motion from their former poses."""
    joints = scene.all_joints
    carried: dict[str, list[str]] = defaultdict(list)
    for joint in joints.values():
        names = [name for name in joint.moves if name in scene]
        above: str | None = joint.name
        while above is not None:
            carried[above] += names
            above = joints[above].parent
    moved, latest = dict(joints), None
    for name, parts in carried.items():
        if not parts or not all(part in former_poses for part in parts):
            continue
        poses = np.array([scene[part].pose for part in parts])
        motion, *others = poses @ np.linalg.inv([former_poses[part] for part in parts])
        motion[3] = 0, 0, 0, 1
        is_rigid = same_motion(motion[:3, :3].T @ motion[:3, :3], np.eye(3))
        if is_rigid and all(same_motion(motion, other) for other in others):
            if latest is None or not same_motion(motion, latest[0]):
                latest = motion, dict(zip(joints, transformed_joints([*joints.values()], motion)))
            moved[name] = latest[1][name]
    if latest is not None:
        scene._set_joints(moved.values())
