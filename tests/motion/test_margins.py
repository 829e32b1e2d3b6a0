"""Grazing contacts far finer than float32, which the filters would lose without their margins."""

import numpy as np
import pytest

import meshclash as mc
from oracles.mechanisms import placed
from oracles.soups import random_rotation


def grazing(depth, rng):
    """A tip of radius 1 that turns about z, and a plate that it dips into by `depth` at angle 0."""
    pose = placed(rng.uniform(-1, 1, 3), random_rotation(rng))
    corners = {
        "tip": [[1, 0, 0], [0.5, 0.1, 0.2], [0.5, -0.1, -0.1]],
        "plate": [[1 - depth, -1, -1], [1 - depth, 1, -1], [1 - depth, 0.1, 1]],
    }
    # The vertices are moved, rather than posed, so that float32 rounds each differently.
    meshes = {n: mc.Mesh(c @ pose[:3, :3].T + pose[:3, 3], [[0, 1, 2]]) for n, c in corners.items()}
    scene = mc.Scene(mc.Part(name, mesh) for name, mesh in meshes.items())
    line = {"point": pose[:3, 3], "axis": pose[:3, 2]}
    scene.add_joint(
        mc.Joint("lift", "prismatic", **line),
        mc.Joint("turn", "continuous", moves="tip", parent="lift", **line),
    )
    return scene


@pytest.mark.parametrize("lift", [0, 0.1], ids=["hinge", "screw"])
def test_a_graze_is_told_from_a_near_miss(lift):
    rng, depth = np.random.default_rng(0), 1e-10
    for _ in range(40):
        path = [0, -rng.uniform(0.5, 1)], [lift, rng.uniform(0.5, 1)]
        angle = grazing(depth, rng).first_contact(*path, tolerance=0).configuration[1]
        assert angle == pytest.approx(-np.sqrt(2 * depth), rel=0.05)
        assert not grazing(-depth, rng).first_contact(*path, tolerance=0)
