"""GJK on two hulls, against coal."""

from collections.abc import Iterator
from typing import Any

import coal
import numpy as np
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import Row, race

SIZES = (32, 1000)
APART, OVERLAPPING = (2.1, 4.0), (0.8, 1.5)  # how far apart the centres are
FLATTENED = (1.0, 0.6, 0.3)  # between round hulls, the line of centres is already a good guess
AGREEMENT = 1e-5  # coal stops at 1e-6


def gjk(quick: bool) -> Iterator[Row]:
    """The distance at a stack of poses, and then at one pose a call."""
    for size in SIZES:
        yield from _against_coal(size, _poses(APART, quick), "gjk", "gjk, one call")


def epa(quick: bool) -> Iterator[Row]:
    """The same for the depth of hulls that overlap."""
    for size in SIZES:
        yield from _against_coal(size, _poses(OVERLAPPING, quick), "epa", "epa, one call")


def warm_start(quick: bool) -> Iterator[Row]:
    """Time `intersects` after a small move of close hulls, with and without the last vector."""
    for size in SIZES:
        yield _against_cold_start(size, _poses(APART, quick))


def _against_coal(size: int, poses: np.ndarray, stacked: str, single: str) -> Iterator[Row]:
    a, b = _hulls(size)
    their_a, their_b = _coal_hull(a), _coal_hull(b)
    transforms = [coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in poses]
    identity, request, result = coal.Transform3s(), coal.DistanceRequest(), coal.DistanceResult()
    each_pose, distance = list(poses), mc.gjk.distance

    def with_coal() -> list[float]:
        distances = []
        for transform in transforms:
            result.clear()
            distances.append(coal.distance(their_a, identity, their_b, transform, request, result))
        return distances

    theirs, *ours = race(
        with_coal,
        lambda: distance(a, b, None, poses).signed_distance,
        lambda: [distance(a, b, None, pose).signed_distance for pose in each_pose],
        rounds=15,
    )
    for workload, timing in zip((stacked, single), ours):
        error = np.abs(np.subtract(timing.answer, theirs.answer)).max()
        if not error < AGREEMENT:
            raise AssertionError(f"{workload}: the distances differ from coal's by {error:.1e}")
        times = timing.seconds / len(poses), theirs.seconds / len(poses)
        yield Row(workload, f"hulls of {size:,} points", "coal", *times, f"agree to {error:.0e}")


def _against_cold_start(size: int, poses: np.ndarray) -> Row:
    a, b = (mc.Hull(hull.points * FLATTENED) for hull in _hulls(size))
    apart = mc.gjk.distance(a, b, None, poses)
    poses[:, :3, 3] -= apart.vector - 0.02 * apart.normal
    guess = mc.gjk.intersects(a, b, None, poses).vector
    poses[:, :3, 3] += np.random.default_rng(2).normal(scale=0.002, size=(len(poses), 3))
    warm, cold = race(
        lambda: mc.gjk.intersects(a, b, None, poses, guess=guess),
        lambda: mc.gjk.intersects(a, b, None, poses),
    )
    if warm.answer.hit.any() or cold.answer.hit.any():
        raise AssertionError("warm start: hulls that are apart were said to intersect")
    steps = [np.median(timing.answer.iterations) for timing in (warm, cold)]
    answers = "median iterations: {:g}, against {:g}".format(*steps)
    times = warm.seconds / len(poses), cold.seconds / len(poses)
    return Row("warm start", f"hulls of {size:,} points", "no guess", *times, answers)


def _on_unit_sphere(rng: np.random.Generator, count: int) -> np.ndarray:
    points = rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _hulls(size: int) -> list[mc.Hull]:
    """Two hulls, of which every point is a vertex."""
    rng = np.random.default_rng(0)
    return [mc.Hull(_on_unit_sphere(rng, size)) for _ in range(2)]


def _coal_hull(hull: mc.Hull) -> Any:
    points = coal.StdVec_Vec3s()
    points.extend(list(hull.points.copy()))
    return coal.Convex.convexHull(points, False, None)


def _poses(span: tuple[float, float], quick: bool) -> np.ndarray:
    rng, count = np.random.default_rng(1), 200 if quick else 2000
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    poses[:, :3, 3] = _on_unit_sphere(rng, count) * rng.uniform(*span, (count, 1))
    return poses


WORKLOADS = {"gjk": gjk, "epa": epa, "warm-start": warm_start}
