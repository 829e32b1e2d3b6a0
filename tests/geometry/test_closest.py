import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from meshclash import geometry
from oracles.nearest import point_to_triangle


@pytest.fixture(params=[2, 3])
def vectors(request):
    """Four stacks of points."""
    return np.random.default_rng(1).normal(size=(4, 100, request.param))


def test_lines_rays_and_segments(vectors):
    point, origin, direction, _ = vectors
    free = np.array(
        [np.linalg.lstsq(d[:, None], p)[0][0] for d, p in zip(direction, point - origin)]
    )
    for found, t in [
        (geometry.closest_on_line(point, origin, direction), free),
        (geometry.closest_on_ray(point, origin, direction), free.clip(0)),
        (geometry.closest_on_ray(point, origin, direction, t_max=0.5), free.clip(0, 0.5)),
        (geometry.closest_on_segment(point, origin, origin + direction), free.clip(0, 1)),
    ]:
        assert_allclose(found.t, t, atol=1e-12)
        assert_allclose(found.point, origin + t[:, None] * direction, atol=1e-12)
        assert_allclose(found.distance, norm(found.point - point, axis=1))


def test_a_line_without_a_direction_is_its_origin():
    assert geometry.closest_on_line([4, 5], [1, 1], [0, 0]).distance == 5
    assert geometry.closest_on_segment([4, 5], [1, 1], [1, 1]).distance == 5


@pytest.mark.parametrize("scale", [1, 1e-200, 1e80])
def test_planes_with_normals_of_any_length(vectors, scale):
    foot, normal, distance_above = vectors[0], vectors[1], vectors[2, :, 0]
    point = foot + distance_above[:, None] * normal / norm(normal, axis=1, keepdims=True)
    found = geometry.closest_on_plane(point, scale * normal, scale * (normal * foot).sum(axis=1))
    assert_allclose(found.point, foot, atol=1e-14)
    assert_allclose(found.signed_distance, distance_above, atol=1e-14)
    assert np.array_equal(found.distance, abs(found.signed_distance))


def test_spheres_from_outside_inside_and_the_centre():
    found = geometry.closest_on_sphere([[7, 9], [2.5, 3], [1, 1]], [1, 1], 5)
    assert_allclose(found.point, [[4, 5], [4, 5], [6, 1]])
    assert found.signed_distance.tolist() == [5, -2.5, -5]
    assert geometry.closest_on_sphere([0, 0, 1e-300], [0, 0, 0], 2).point.tolist() == [0, 0, 2]


def test_boxes(vectors):
    point, bounds = vectors[0], np.sort(vectors[1:3], axis=0)
    found = geometry.closest_on_aabb(point, bounds.swapaxes(0, 1))
    assert np.array_equal(found.point, point.clip(*bounds))
    assert_allclose(found.distance, norm(found.point - point, axis=1))


def test_triangles(vectors):
    points, triangles = vectors[0], vectors[1:].swapaxes(0, 1)
    found = geometry.closest_on_triangle(points, triangles)
    assert_allclose(found.distance, [*map(point_to_triangle, points, triangles)], atol=1e-14)
    assert_allclose(np.einsum("nk,nkd->nd", found.barycentric, triangles), found.point, atol=1e-14)
