"""On small whole numbers, where shapes often touch and NumPy's arithmetic is exact."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from meshclash import geometry


@pytest.fixture(params=[2, 3])
def vectors(request):
    return np.random.default_rng(1).integers(-3, 4, (4, 2000, request.param))


def boxes(corners):
    return np.sort(corners, axis=0).swapaxes(0, 1)


def test_spheres(vectors):
    a, b, (radius_a, radius_b) = vectors[0], vectors[1], abs(vectors[2:, :, 0])
    bounds = boxes(vectors[1:3])
    for found, other, radius in [
        (geometry.point_sphere(a, b, radius_b), b, radius_b),
        (geometry.sphere_sphere(a, radius_a, b, radius_b), b, radius_a + radius_b),
        (geometry.sphere_aabb(a, radius_b, bounds), a.clip(bounds[:, 0], bounds[:, 1]), radius_b),
    ]:
        squared = ((a - other) ** 2).sum(axis=1)
        assert (squared == radius**2).any()
        assert np.array_equal(found.hit, squared <= radius**2)
        assert_allclose(found.distance, (np.sqrt(squared) - radius).clip(0))


def test_a_plane_against_all_corners_of_a_box(vectors):
    normals, offsets, bounds = 2 * vectors[0] + 1, vectors[1, :, 0], boxes(vectors[2:])
    corners = np.array([[*itertools.product(*box.T)] for box in bounds])
    values = np.einsum("nkd,nd->nk", corners, normals) - offsets[:, None]
    side = 1 * (values > 0).all(axis=1) - (values < 0).all(axis=1)
    found = geometry.plane_aabb(normals, offsets, bounds)
    assert np.array_equal(found.side, side) and np.array_equal(found.hit, side == 0)
    nearest = abs(values).min(axis=1) / np.linalg.norm(normals, axis=1)
    assert_allclose(found.distance, abs(side) * nearest)


def test_a_plane_misses_a_box_by_less_than_a_rounding():
    assert geometry.plane_aabb([1, 1], 1, [[1, 1e-30], [2, 2]]).side == 1


def test_boxes(vectors):
    a, b = boxes(vectors[:2]), boxes(vectors[2:])
    touching = ((a[:, 0] <= b[:, 1]) & (b[:, 0] <= a[:, 1])).all(axis=1)
    deep = ((a[:, 0] < b[:, 1]) & (b[:, 0] < a[:, 1])).all(axis=1)
    common = np.stack([np.maximum(a[:, 0], b[:, 0]), np.minimum(a[:, 1], b[:, 1])], axis=1)
    assert (touching & ~deep).any()
    for strict, hit in (False, touching), (True, deep):
        found = geometry.aabb_aabb(a, b, strict=strict)
        assert np.array_equal(found.hit, hit)
        np.testing.assert_equal(found.bounds, np.where(hit[:, None, None], common, np.nan))
