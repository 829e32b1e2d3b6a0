"""The error bound of mapping world points into a mesh's coordinates, against exact rationals."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import meshclash as mc
from meshclash.mesh.pair.inverse_map import map_to_mesh
from oracles.convex import pose, rotation
from oracles.pairs import box, in_world

exact = np.vectorize(Fraction, otypes=[object])


def far_pose(rng):
    """Just above a power of two, a sum is rounded by the largest fraction of its size."""
    return pose(np.full(3, 2.0**20 + 4), np.diag(rng.uniform(0.5, 1, 3)))


def needle_pose(rng):
    """Two small singular values make the computed inverse inaccurate."""
    return pose(np.zeros(3), rotation(rng) @ np.diag([1, 1e-6, 1e-6]) @ rotation(rng))


def skew_pose(rng):
    return pose(rng.normal(size=3), rng.normal(size=(3, 3)) * 10.0 ** rng.integers(-30, 30))


def rigid_pose(rng):
    return pose(np.zeros(3), rotation(rng))


def worst_error(make_pose):
    """Map world vertices back, and return the largest error as a fraction of its bound."""
    rng = np.random.default_rng(0)
    poses = np.array([make_pose(rng) for _ in range(40)])
    vertices = rng.choice([-1, 1], (30, 3)) * rng.uniform(0.9, 1, (30, 3))
    world = np.array([in_world(vertices, matrix) for matrix in poses])
    local, bounds = np.empty_like(world), np.empty(len(poses))
    map_to_mesh(poses, 1.0, world, local, bounds)
    return (abs(exact(local) - exact(vertices)) / exact(bounds)[:, None, None]).max()


@pytest.mark.parametrize("make_pose", [far_pose, needle_pose, skew_pose, rigid_pose])
def test_the_error_is_within_the_bound(make_pose):
    assert 0 < worst_error(make_pose) <= 1


def test_a_quarter_of_the_bound_would_be_too_little():
    assert worst_error(far_pose) > Fraction(1, 4)


@pytest.mark.parametrize(
    ("make_pose", "inset"), [(far_pose, 1e-10), (needle_pose, 1e-10), (needle_pose, 1e-7)]
)
def test_a_triangle_just_under_the_surface_is_contained(make_pose, inset):
    """The triangle is given in world space, so only the cube's vertices are rounded."""
    rng, cube, inside = np.random.default_rng(1), box(-1, 1), []
    for _, axis in itertools.product(range(20), range(3)):
        matrix = make_pose(rng)
        corners = np.roll([[0.7, 0.2, 1 - inset], [0.6, 0.1, 0.5], [0.8, 0.1, 0.5]], axis, axis=1)
        triangle = mc.Mesh(in_world(corners, matrix), [[0, 1, 2]])
        a, b, c = exact(in_world(cube.vertices, matrix))[cube.faces.T]
        offsets = exact(triangle.vertices)[:, None] - a
        behind = ((offsets * np.cross(b - a, c - a)).sum(axis=2) < 0).all()
        if behind:  # every corner is strictly behind every face of the rounded cube
            assert mc.intersects(cube, triangle, matrix)
        inside.append(behind)
    assert sum(inside) >= 10


@pytest.mark.parametrize("scale", [1e-110, 1e-104])
def test_a_pose_whose_determinant_underflows(scale):
    cube, matrix = box(-1e80, 1e80), pose(np.zeros(3), np.eye(3) * scale)
    assert mc.intersects(cube, box(0, 1e79 * scale), matrix)
    assert not mc.intersects(cube, box(2e80 * scale, 3e80 * scale), matrix)
