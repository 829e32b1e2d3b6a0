"""A robot's collision matrix: which pairs of links are adjacent, or always or never collide."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats
from meshclash.motion.joint import Joint
from meshclash.scene.scene import Scene

Pair = tuple[str, str]
Verdict = Literal["adjacent", "always", "never", "sometimes"]

_CHUNK = 2_000  # configurations


class Entry(NamedTuple):
    a: str
    b: str
    verdict: Verdict
    sampled: bool = False  # whether another configuration could change the verdict
    collisions: int | None = None  # the number of samples at which the pair collides


def collision_matrix(scene: Scene, samples: int, progress: Callable[[str], None]) -> list[Entry]:
    """Classify every pair of parts, whether or not the scene ignores it.

    The samples are the same on every run. A pair that they never find colliding is proved clear if
    at most one joint moves it, by the search along that joint's whole range.
    """
    if not scene.joints:
        raise ArgumentError("--matrix needs a robot, but this model has no joints that move")
    joined = (product(joint.mounted_on, joint.moves) for joint in scene.all_joints.values())
    adjacent = {frozenset(pair) for pairs in joined for pair in pairs}
    everything = list(combinations((part.name for part in scene), 2))
    pairs = [pair for pair in everything if frozenset(pair) not in adjacent]
    lower, upper = np.transpose([_range(joint, scene) for joint in scene.joints.values()])
    rng, counts = np.random.default_rng(0), np.zeros(len(pairs), int)
    for done in range(0, samples, _CHUNK):
        progress(f"{done:,} of {samples:,} configurations")
        configurations = rng.uniform(lower, upper, (min(_CHUNK, samples - done), len(lower)))
        counts += np.sum(scene.collides(configurations, pairs, each_pair=True), axis=0)
    entries = {
        pair: _classify(scene, pair, count, samples, (lower, upper))
        for pair, count in zip(pairs, counts.tolist())
    }
    return [entries.get(pair) or Entry(*pair, "adjacent") for pair in everything]


def _range(joint: Joint, scene: Scene) -> tuple[float, float]:
    """Return the values to try. One turn shows every pose, unless another joint mimics this one."""
    span = joint.upper - joint.lower
    repeats = joint.turns and span > 2 * math.pi and not _is_mimicked(joint, scene)
    if math.isfinite(span) and not repeats:
        return joint.lower, joint.upper
    if not joint.turns:
        raise ArgumentError(f"--matrix needs the limits of the prismatic joint {joint.name!r}")
    start = max(joint.lower, min(-math.pi, joint.upper - 2 * math.pi))
    return start, start + 2 * math.pi


def _classify(
    scene: Scene, pair: Pair, count: int, samples: int, limits: tuple[Floats, Floats]
) -> Entry:
    between = scene._articulation.linkage.joints_between(*pair)
    if count:
        always = count == samples
        return Entry(*pair, "always" if always else "sometimes", always and bool(between), count)
    if len(between) > 1 or any(_outruns_range(scene, name) for name in between):
        return Entry(*pair, "never", True, count)
    contact = scene.first_contact(*limits, [pair])
    if between and (contact.hit or contact.meeting_at_start):
        return Entry(*pair, "sometimes", False, count)
    return Entry(*pair, "never", False, count)


def _outruns_range(scene: Scene, name: str) -> bool:
    """Test whether a joint has poses beyond the range that is tried."""
    joint = scene.joints[name]
    return _is_mimicked(joint, scene) and math.isinf(joint.upper - joint.lower)


def _is_mimicked(joint: Joint, scene: Scene) -> bool:
    return any(other.mimic == joint.name for other in scene.all_joints.values())
