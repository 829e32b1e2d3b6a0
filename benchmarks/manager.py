"""The drop-in `CollisionManager` against trimesh's own, which runs python-fcl."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import CORPUS, Row, race
from meshclash.compat import CollisionManager

UR5 = CORPUS / "example-robot-data/robots/ur_description/urdf/ur5_robot.urdf"
PEER = "trimesh with python-fcl"
FRAMES = 300
AGREEMENT = 1e-5  # trimesh rounds the transform of `add_object` to float32


class Motion(NamedTuple):
    label: str
    meshes: dict[str, trimesh.Trimesh]
    frames: list[dict[str, np.ndarray]]  # the poses of the meshes that move


class World(NamedTuple):
    """One side's managers: of the meshes that move, and of some obstacles."""

    moving: Any
    obstacles: Any
    tool: trimesh.Trimesh  # a mesh that is in neither


TOOL_POSE = trimesh.transformations.translation_matrix([0.3, 0.1, 0.3])
CALLS: dict[str, Callable[[World], Any]] = {
    "internal, names": lambda w: w.moving.in_collision_internal(True),
    "internal, data": lambda w: w.moving.in_collision_internal(True, True),
    "single": lambda w: w.moving.in_collision_single(w.tool, TOOL_POSE),
    "single, data": lambda w: w.moving.in_collision_single(w.tool, TOOL_POSE, True, True),
    "other": lambda w: w.moving.in_collision_other(w.obstacles),
    "other, names": lambda w: w.moving.in_collision_other(w.obstacles, True),
    "distance, internal": lambda w: w.moving.min_distance_internal(),
    "distance, single": lambda w: w.moving.min_distance_single(w.tool, TOOL_POSE),
    "distance, other": lambda w: w.moving.min_distance_other(w.obstacles),
}


def manager(quick: bool) -> Iterator[Row]:
    """A planner's frame: `set_transform` on each link, then `in_collision_internal`."""
    for motion in _arm(), _scattered_links():
        yield _race("manager", motion.label, motion, lambda w: w.moving.in_collision_internal())


def manager_calls(quick: bool) -> Iterator[Row]:
    """The same frame with each of the other queries, also among many convex meshes."""
    for motion in _arm(), _scattered_links(), _convex_crowd(100 if quick else 1000):
        shorter = motion._replace(frames=motion.frames[: 20 if quick else 60])
        for name, call in CALLS.items():
            yield _race("manager-calls", f"{motion.label}: {name}", shorter, call)


def _race(workload: str, label: str, motion: Motion, call: Callable[[World], Any]) -> Row:
    worlds = (
        _world(kind, motion) for kind in (CollisionManager, trimesh.collision.CollisionManager)
    )
    ours, theirs = race(*(partial(_play, world, motion.frames, call) for world in worlds))
    if not all(map(_agree, ours.answer, theirs.answer)):
        raise AssertionError(f"{workload}: the answers for {label} differ from trimesh's")
    count = len(motion.frames)
    answers = f"the same; {sum(map(_collides, ours.answer))} of {count} collide"
    return Row(workload, label, PEER, ours.seconds / count, theirs.seconds / count, answers)


def _play(world: World, frames: list[dict[str, np.ndarray]], call: Callable[[World], Any]) -> list:
    answers = []
    for frame in frames:
        for name, pose in frame.items():
            world.moving.set_transform(name, pose)
        answers.append(call(world))
    return answers


def _agree(ours: Any, theirs: Any) -> bool:
    """Compare verdicts, names and distances. FCL stops at the first overlap, whatever its depth."""
    if isinstance(ours, float):
        return abs(max(ours, 0) - max(theirs, 0)) < AGREEMENT
    return ours[:2] == theirs[:2] if isinstance(ours, tuple) else ours == theirs


def _collides(answer: Any) -> bool:
    if isinstance(answer, float):
        return answer <= 0
    return answer[0] if isinstance(answer, tuple) else answer


def _world(kind: type, motion: Motion) -> World:
    world = World(kind(), kind(), trimesh.creation.box([0.1, 0.1, 0.2]))
    for name, mesh in motion.meshes.items():
        world.moving.add_object(name, mesh, motion.frames[0][name])
    ring = trimesh.creation.torus(0.15, 0.04)
    for index, pose in enumerate(_random_poses(np.random.default_rng(1), 10, 0.9)):
        world.obstacles.add_object(f"ring {index}", ring, pose)
    return world


def _arm() -> Motion:
    """Random configurations. Neighbouring links often touch, which ends a search early."""
    robot = mc.load(UR5)
    angles = np.random.default_rng(5).uniform(-math.pi, math.pi, (FRAMES, len(robot.joints)))
    meshes = _links(robot)
    scenes = map(robot.posed, angles)
    frames = [{name: scene[name].pose.copy() for name in meshes} for scene in scenes]
    return Motion("UR5", meshes, frames)


def _scattered_links() -> Motion:
    meshes, rng = _links(mc.load(UR5)), np.random.default_rng(6)
    frames = [dict(zip(meshes, _random_poses(rng, len(meshes), 0.6))) for _ in range(FRAMES)]
    return Motion("UR5's links, scattered", meshes, frames)


def _convex_crowd(count: int) -> Motion:
    """Boxes, balls and rods of several sizes. After the first frame, only a few of them move."""
    rng, make = np.random.default_rng(7), trimesh.creation
    shapes = make.box([0.1, 0.2, 0.05]), make.icosphere(2, 0.15), make.cylinder(0.01, 0.06)
    meshes = {f"part {index}": shapes[index % 3] for index in range(count)}
    reach = 0.6 * count ** (1 / 3)
    start = dict(zip(meshes, _random_poses(rng, count, reach)))
    frames = [dict(zip(meshes, _random_poses(rng, 7, reach))) for _ in range(FRAMES)]
    return Motion(f"{count:,} convex parts", meshes, [start, *frames])


def _links(robot: mc.Scene) -> dict[str, trimesh.Trimesh]:
    """The seven links that have a collision mesh. The eighth has only a box."""
    parts = (part for part in robot.parts if len(part.mesh.faces) > 12)
    return {part.name: trimesh.Trimesh(part.mesh.vertices, part.mesh.faces) for part in parts}


def _random_poses(rng: np.random.Generator, count: int, reach: float) -> np.ndarray:
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    poses[:, :3, 3] = rng.uniform(-reach, reach, (count, 3))
    return poses


WORKLOADS = {"manager": manager, "manager-calls": manager_calls}
