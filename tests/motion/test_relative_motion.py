"""The chain between two links, and its bounds, against finite differences of posed scenes."""

import numpy as np
import pytest

from meshclash.motion import relative_motion
from meshclash.motion.kinematics import moved_poses
from oracles.mechanisms import random_mechanism

TIMES = np.linspace(0, 1, 401)


def as_records(array):
    """Compiled code reads fields as attributes. This lets the same code run as plain Python."""
    return array.view(np.recarray)


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_between_any_two_links(seed):
    rng, links = np.random.default_rng(seed), random_mechanism(seed)._articulation.linkage.links
    start, end = rng.uniform(-2, 2, (2, 4))
    count, step = len(links), TIMES[1]
    eyes = np.tile(np.eye(4), (count, 1, 1))
    motions = moved_poses(links, np.arange(count), eyes, np.linspace(start, end, len(TIMES)))
    centre, offsets = rng.normal(size=3), rng.normal(size=(3, 20))
    points = centre[:, None] + 0.5 * offsets / np.linalg.norm(offsets, axis=0)
    for mover, target in np.ndindex(count, count):
        steps = as_records(np.zeros(count, relative_motion.STEP))
        chain = relative_motion.make_chain(as_records(links), mover, target, start, end, steps)
        relative = np.linalg.inv(motions[:, target]) @ motions[:, mover]
        pose = relative_motion.relative_pose(chain, TIMES[100])
        assert np.allclose(np.column_stack([pose[:3], pose.shift]), relative[100, :3])

        bound = relative_motion.bound_motion(chain, tuple(centre), 0.5)
        tracks = (relative[:, :3, :3] @ points + relative[:, :3, 3:]).swapaxes(1, 2)
        assert longest(tracks - bound.centre) <= bound.radius + 1e-9
        assert longest(np.diff(tracks, 1, axis=0)) / step <= bound.speed + 1e-9
        assert longest(np.diff(tracks, 3, axis=0)) / step**3 <= bound.jerk + 1e-5

        first, middle, last = tracks[[0, 20, 40]]
        s = np.linspace(-1, 1, 41)[:, None, None]
        parabolas = middle + s * (last - first) / 2 + s**2 * ((first + last) / 2 - middle)
        allowed = relative_motion.deviation(bound.jerk, TIMES[20])
        assert longest(tracks[:41] - parabolas) <= allowed + 1e-12


def longest(vectors):
    return np.linalg.norm(vectors, axis=-1).max()
