"""A UR5 arm: self-collision at random configurations, and the first contact on random paths."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pinocchio

import meshclash as mc
from harness import CORPUS, Row, race

UR5 = CORPUS / "example-robot-data/robots/ur_description/urdf/ur5_robot.urdf"
SAMPLES = 50
DENSE_SAMPLES = 2_000


def self_collision(quick: bool) -> Iterator[Row]:
    robot = mc.load(UR5)
    configurations = _random_configurations(robot, 1_000 if quick else 5_000)
    peer = _Pinocchio(robot)
    ours, theirs = race(partial(robot.collides, configurations), partial(peer.run, configurations))
    # coal tests only surfaces, so it misses a link that is wholly inside another.
    for row in np.flatnonzero(ours.answer != theirs.answer):
        if _surfaces_meet(robot.posed(configurations[row])) != theirs.answer[row]:
            raise AssertionError(f"robot: the verdict at configuration {row} differs from coal's")
    count, differing = len(configurations), np.count_nonzero(ours.answer != theirs.answer)
    answers = f"{ours.answer.sum():,} of {count:,} collide; {differing} verdicts differ"
    label = f"UR5, {len(robot.checked_pairs())} pairs"
    times = ours.seconds / count, theirs.seconds / count
    yield Row("robot", label, "Pinocchio with coal", *times, answers)


def first_contact(quick: bool) -> Iterator[Row]:
    """Paths between random configurations, from a start that is clear."""
    robot, count = mc.load(UR5), 100 if quick else 400
    configurations = _random_configurations(robot, 4 * count)
    starts, ends = configurations[~robot.collides(configurations)][:count], configurations[-count:]
    samples = np.linspace(starts, ends, SAMPLES, axis=1).copy()
    _check_paths(robot, starts, ends)
    ways = {
        "a call for each path": (
            lambda: [robot.first_contact(start, end).hit for start, end in zip(starts, ends)],
            lambda: [robot.collides(path).any() for path in samples],
        ),
        "one call": (
            lambda: robot.first_contact(starts, ends).hit,
            lambda: robot.collides(samples).any(axis=1),
        ),
    }
    for label, runners in ways.items():
        ours, sampled = race(*runners)
        answers = f"{sum(ours.answer)} of {count} hit; the samples find {sum(sampled.answer)}"
        times = ours.seconds / count, sampled.seconds / count
        yield Row("first-contact", f"UR5, {label}", f"{SAMPLES} samples of ours", *times, answers)


def _check_paths(robot: mc.Scene, starts: np.ndarray, ends: np.ndarray) -> None:
    """No sample before a contact may collide, and at a contact the parts must all but touch."""
    contacts, times = robot.first_contact(starts, ends), np.linspace(0, 1, DENSE_SAMPLES)
    colliding = robot.collides(np.linspace(starts, ends, DENSE_SAMPLES, axis=1))
    if (colliding & (times < contacts.t[:, None])).any():
        raise AssertionError("first-contact: a sample collides before the first contact")
    if not (robot.clearances(contacts.configuration[contacts.hit]).distance < 1e-6).all():
        raise AssertionError("first-contact: the parts do not touch at a contact")


def _random_configurations(robot: mc.Scene, count: int) -> np.ndarray:
    return np.random.default_rng(5).uniform(-math.pi, math.pi, (count, len(robot.joints)))


def _surfaces_meet(scene: mc.Scene) -> bool:
    pairs = ((scene[a], scene[b]) for a, b in scene.checked_pairs())
    return any(mc.intersects(a.mesh, b.mesh, a.pose, b.pose, solid=False) for a, b in pairs)


class _Pinocchio:
    """The same robot and the same pairs. It stops at a configuration's first collision."""

    def __init__(self, robot: mc.Scene) -> None:
        self.model = pinocchio.buildModelFromUrdf(str(UR5))
        self.shapes = pinocchio.buildGeomFromUrdf(
            self.model, str(UR5), pinocchio.GeometryType.COLLISION, package_dirs=[str(CORPUS)]
        )
        for pair in robot.checked_pairs():
            ids = (self.shapes.getGeometryId(f"{link}_0") for link in pair)
            self.shapes.addCollisionPair(pinocchio.CollisionPair(*ids))
        self.data, self.shape_data = self.model.createData(), pinocchio.GeometryData(self.shapes)

    def run(self, configurations: np.ndarray) -> np.ndarray:
        state = self.model, self.data, self.shapes, self.shape_data
        return np.array([pinocchio.computeCollisions(*state, q, True) for q in configurations])


WORKLOADS = {"robot": self_collision, "first-contact": first_contact}
