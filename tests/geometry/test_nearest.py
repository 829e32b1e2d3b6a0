import itertools
import math

import numpy as np
import pytest

from meshclash.geometry.nearest import nearest_between_segments, nearest_on_triangle
from oracles.nearest import point_to_triangle, segment_to_segment

THINNESS = [1, 1e-4, 1e-8, 1e-12, 1e-16, 0]


@pytest.mark.parametrize("width", THINNESS)
def test_triangles_of_any_thinness_in_every_order(width):
    rng = np.random.default_rng(1)
    for _ in range(100):
        a, b, noise, away = rng.normal(size=(4, 3))
        triangle = np.array([a, b, a + rng.choice([0, 0.3, 1, 2]) * (b - a) + width * noise])
        point = rng.dirichlet([1, 1, 1]) @ triangle + rng.choice([0, width, 1e-9, 1]) * away
        expected = point_to_triangle(point, triangle)
        for corners in itertools.permutations(triangle):
            nearest, weights = nearest_on_triangle(point, *corners)
            assert math.dist(nearest, point) == pytest.approx(expected, abs=1e-14)
            assert min(weights) >= 0
            assert math.dist(np.dot(weights, corners), nearest) < 1e-14


@pytest.mark.parametrize("angle", THINNESS)
def test_segments_at_any_angle_and_of_no_length(angle):
    rng = np.random.default_rng(2)
    for _ in range(150):
        a, u, noise, away = rng.normal(size=(4, 3))
        v = (u + angle * noise) * rng.choice([-2, 0, 0.5, 1])
        c = a + rng.uniform(-0.5, 1.5) * u - rng.random() * v + rng.choice([0, angle, 1]) * away
        expected = segment_to_segment((a, a + u), (c, c + v))
        for ends in (a, a + u, c, c + v), (c + v, c, a, a + u):
            assert math.dist(*nearest_between_segments(*ends)) == pytest.approx(expected, abs=1e-14)
