"""The interface for other kernels: triangles as operands, and stopping at a distance bound."""

import math

import numpy as np
import pytest

import meshclash as mc
from meshclash.convex.bodies import DEFAULT_TOLERANCE, shape_body, triangle_body
from meshclash.convex.casts import cast
from meshclash.convex.gjk import gjk_distance
from meshclash.kernel.jit import kernel
from meshclash.kernel.poses import load_pose
from meshclash.kernel.vectors import ZERO, load3
from oracles.convex import pose
from oracles.hard_cases import triangle_pairs


@kernel
def measure(first, second, address, poses, bound):
    a = triangle_body(load3(first, 0), load3(first, 1), load3(first, 2))
    b = triangle_body(load3(second, 0), load3(second, 1), load3(second, 2))
    if address:
        b = shape_body(address, load_pose(poses, 0))
    found = gjk_distance(a, b, DEFAULT_TOLERANCE, ZERO, bound)
    return found.distance, found.point_a, cast(a, b, (0.0, 0.0, 9.0), DEFAULT_TOLERANCE, bound)[0]


def test_two_triangles():
    pairs = triangle_pairs(0, 1280)
    for a, b, intersect in zip(pairs.a, pairs.b, pairs.intersect):
        distance, _, _ = measure(a, b, 0, pose()[None], math.inf)
        expected = mc.gjk.distance(mc.Hull(a - a[0]), mc.Hull(b - a[0])).distance
        assert distance == pytest.approx(expected, rel=0, abs=4e-9 * np.ptp([*a, *b], axis=0).max())
        assert distance == 0 or not intersect


def test_a_triangle_and_a_shape_with_a_bound():
    triangle, ball = np.array([[-1.0, -1, 0], [3, -1, 0], [-1, 3, 0]]), mc.Sphere(1)

    def under_ball(z, bound):
        return measure(triangle, triangle, ball._address, pose([0, 0, z])[None], bound)

    for bound in (3.0, math.inf):
        distance, point, travel = under_ball(4, bound)
        assert [distance, *point, travel] == pytest.approx([3, 0, 0, 0, 3])
    assert under_ball(4, 2.9)[::2] == (math.inf, math.inf)
    distance, point, travel = under_ball(0.5, 0.0)
    assert [distance, *point, travel] == pytest.approx([0, 0, 0, 0, 0])
