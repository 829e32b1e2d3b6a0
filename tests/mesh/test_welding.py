import numpy as np
import pytest

from meshclash.mesh.welding import weld_exactly, weld_within


@pytest.mark.parametrize("count", [0, 1, 2, 50, 5000])
def test_equal_vertices_get_the_lowest_index(count):
    points = np.random.default_rng(count).integers(-5, 5, (count, 3)) / 4
    first = {}
    expected = [first.setdefault(tuple(point), i) for i, point in enumerate(points.tolist())]
    found = weld_exactly(points)
    assert found.dtype == np.int32
    assert found.tolist() == expected


def test_zeros_are_equal_and_nans_and_neighbouring_floats_are_not():
    nan, inf, above = np.nan, np.inf, np.nextafter(1, 2)
    points = [[0.0, 1, 0], [-0.0, 1, -0.0], [0, above, 0], [nan, 0, 0], [nan, 0, 0]]
    assert weld_exactly([*points, [inf, 0, 0], [inf, 0, 0]]).tolist() == [0, 0, 2, 3, 4, 5, 5]


def test_a_million_nans_take_linear_time():
    assert weld_exactly(np.full((1_000_000, 3), np.nan))[-1] == 999_999


@pytest.mark.parametrize("tolerance", [0, 1e-300, 0.01, 0.1, 0.5, 100])
@pytest.mark.parametrize("shift", [0, -1e6])
def test_near_points_snap_as_in_brute_force(tolerance, shift):
    points = np.random.default_rng(1).uniform(-1, 1, (600, 3)).round(1) * 1.01 + shift
    stayed, expected = [], []
    for index, point in enumerate(points):
        near = np.flatnonzero(((points[stayed] - point) ** 2).sum(axis=1) <= tolerance**2)
        expected.append(stayed[near[0]] if len(near) else index)
        if not len(near):
            stayed.append(index)
    assert weld_within(points, tolerance).tolist() == expected


def test_a_row_of_close_points_does_not_collapse():
    points = np.arange(9)[:, None] * np.array([0.6, 0, 0])
    assert weld_within(points, 1).tolist() == [0, 0, 2, 2, 4, 4, 6, 6, 8]
