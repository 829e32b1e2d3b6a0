"""Cases small enough to check by hand."""

import numpy as np

from meshclash import geometry

TRIANGLE = 3 * np.array([[5, 6, 7], [6, 5, 4], [1, 2, 3]])
CENTRED = TRIANGLE - TRIANGLE.sum(axis=0) // 3
OTHERS = [
    3 * np.array([[-1, 5, 0], [2, 2, -3], [5, 5, 0]]),
    3 * np.array([[-1, -1, 0], [0, 1, 0], [1, -1, 0]]),
    3 * np.array([[-1, -5, 0], [2, -2, -3], [5, -5, 0]]),
    TRIANGLE,
]


def test_closest_point_on_a_ray():
    closest = geometry.closest_on_ray([3, 4, 0], [0, 0, 0], [1, 0, 0])
    assert (closest.point.tolist(), closest.distance, closest.t) == ([3, 0, 0], 4, 3)


def test_ray_against_the_ground():
    hit = geometry.ray_plane([0, 5, 0], [0, -1, 0], [0, 1, 0], 0)
    assert hit and hit.front and (hit.t, hit.point.tolist()) == (5, [0, 0, 0])


def test_overlap_of_two_boxes():
    overlap = geometry.aabb_aabb([[0] * 3, [4] * 3], [[3] * 3, [7] * 3])
    assert overlap and overlap.bounds.tolist() == [[3] * 3, [4] * 3]


def test_circles():
    assert geometry.distance_squared([180, -70], [0, 0]) == 37_300
    assert not geometry.point_sphere([180, -70], [0, 0], 100)
    apart = geometry.sphere_sphere([0, 0], 90, [255, 0], 55)
    assert not apart and apart.distance == 110


def test_triangles():
    expected = [False, True, False, False]
    assert geometry.separating_axis(CENTRED, OTHERS).hit.tolist() == expected
    assert geometry.triangles_intersect(CENTRED, OTHERS).tolist() == expected


def test_the_textbook_axes_fail_on_triangles_in_one_plane():
    textbook = geometry.separating_axis(CENTRED, OTHERS, textbook=True)
    assert textbook.hit.tolist() == [False, True, False, True]
