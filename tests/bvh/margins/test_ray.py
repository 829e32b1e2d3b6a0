"""The ray traversal's two filters, each alone, on rays that hit a triangle at its very edge."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from meshclash.bvh.layout import (
    CHILD_REFS,
    F32_ROUNDOFF,
    FACE_WORDS,
    NODE_WORDS,
    Leaf,
    LocalSpace,
)
from meshclash.bvh.margins.ray import BOX_ENTRY_FACTOR, edge_function_error, ray_error
from meshclash.bvh.ray import traversal
from meshclash.bvh.ray.traversal import RAY_STATES, WORLD_RAYS
from meshclash.bvh.transform import make_transform
from meshclash.geometry.ray_hits import Ray
from meshclash.geometry.slabs import box_entry
from meshclash.kernel.jit import kernel
from meshclash.kernel.lanes import WIDTH, bits, lane
from meshclash.kernel.poses import load_pose
from meshclash.kernel.vectors import ZERO, load3
from oracles.rational import exact, ray_hit
from oracles.soups import in_world, pose_of, random_rotation

OUTCOME = np.dtype(
    [
        *((name, bool) for name in ("entered", "kept")),
        *((name, float, 3) for name in ("enter_z", "exit_z", "rate")),
        ("sheared", float, 2),
        ("error_bound", float),
    ],
    align=True,
)

# A point and a direction through it. In a search of a million, this had the largest error, 6.6 u.
WORST = [
    [0.9627673264, -0.1133098499, -0.9647564627],
    [-0.9951898542, -0.0016646127, -0.9152326258],
]


@kernel
def run_filters(states, world_rays, poses, origins, directions, nodes, leaves, outcomes):
    state, transform = states[0], make_transform(LocalSpace(ZERO, 1.0), load_pose(poses, 0))
    for index in range(len(outcomes)):
        outcome, leaf = outcomes[index], Leaf(index, 1)
        ray = Ray(load3(origins, index), load3(directions, index), 1.0)
        traversal.store_ray(world_rays[0], 0, ray)
        traversal.init_stack(state, 0, 1)
        traversal.init_ray(state, world_rays[0], 0, transform)
        outcome.entered = traversal.visit_node(state, 0, nodes, index) != 0
        rows = traversal.leaf_rows(state, 0, leaves, leaf)
        outcome.kept = bits(traversal.filter_leaf(state, 0, rows)) & 1
        outcome.error_bound = state.error_bound[0]
        for axis in range(3):
            enter, leave = traversal.slab_interval(state, 0, nodes, index * NODE_WORDS, axis)
            outcome.enter_z[axis], outcome.exit_z[axis] = lane(enter, 0), lane(leave, 0)
            outcome.rate[axis] = state.rate[axis, 0]
        for which in range(2):
            corners = traversal.sheared_corners(state, 0, rows, which)
            outcome.sheared[which] = lane(corners[0], 0)


def filtered(origins, directions, triangles, boxed, pose):
    """Test each ray, up to t = 1, against its local triangle and the box around `boxed`."""
    nodes = np.zeros((len(origins), NODE_WORDS), np.float32)
    planes = nodes[:, :CHILD_REFS].reshape(-1, 3, 2, WIDTH)
    planes[:, :, 0], planes[:, :, 1] = np.inf, -np.inf
    planes[:, :, 0, 0], planes[:, :, 1, 0] = boxed.min(axis=1), boxed.max(axis=1)
    nodes.view(np.int32)[:, CHILD_REFS] = -1
    leaves = np.zeros(len(origins) * FACE_WORDS + WIDTH, np.float32)
    leaves[:-WIDTH] = triangles.ravel()
    outcomes, state = (
        np.zeros(len(origins), OUTCOME),
        (np.zeros(1, RAY_STATES), np.zeros(1, WORLD_RAYS)),
    )
    run_filters(*state, pose[None], origins, directions, nodes.ravel(), leaves, outcomes)
    return outcomes


def on_grid(values):
    """Round to 40 bits: far finer than float32, yet sums and halves are exact in float64."""
    return np.round(np.asarray(values) * 2.0**40) / 2.0**40


def near_the_limits(rng, shape):
    """Return coordinates in (-1, 1), half of them large, where rounding errors are greatest."""
    return on_grid(rng.choice([-1, 1], shape) * rng.random(shape) ** rng.choice([0.1, 3], shape))


def test_the_slab_errors_are_within_their_bound():
    """Each ray ends exactly at a box of no size, so the true z of all six planes is known."""
    cases = near_the_limits(np.random.default_rng(0), (20_000, 2, 3))
    cases[::9, 1, 0] = 0
    points, directions = np.r_[cases, on_grid([WORST])].transpose(1, 0, 2).copy()
    corners = points[:, None].repeat(3, axis=1)
    found = filtered(points - directions, directions, corners, corners, np.eye(4))
    assert found["entered"].all()
    rows, major = np.arange(len(points)), np.abs(directions).argmax(axis=1)
    z = (points * np.sign(directions))[rows, major, None]
    spare = np.minimum(z - found["enter_z"], found["exit_z"] - z) / np.abs(found["rate"])
    errors = found["error_bound"] - spare.min(axis=1)
    assert 3 < errors.max() / F32_ROUNDOFF < 8


def test_the_shear_errors_are_within_their_bound():
    points, directions, corners = near_the_limits(np.random.default_rng(4), (3, 2000, 3))
    triangles = corners[:, None].repeat(3, axis=1)
    found = filtered(points - directions, directions, triangles, triangles, np.eye(4))
    errors = []
    for corner, direction, sheared in zip(
        exact(corners - points), exact(directions), exact(found["sheared"])
    ):
        major = abs(direction).argmax()
        truth = np.delete(corner - direction * corner[major] / direction[major], major)
        errors.append(abs(sheared - truth).max())
    assert 2.25 < max(errors) / F32_ROUNDOFF < 6
    assert max(errors) < found["error_bound"].min()


@pytest.mark.parametrize("length", [1, 2**10])
def test_no_hit_on_an_edge_or_a_corner_is_rejected(length):
    rng = np.random.default_rng(1)
    triangles = near_the_limits(rng, (20_000, 3, 3))
    shrink = 2.0 ** -rng.choice([0, 10, 22, 30], (20_000, 1, 1))
    triangles = on_grid(triangles[:, :1] + (triangles - triangles[:, :1]) * shrink)
    points = triangles[:, 0].copy()
    points[::2] = triangles[::2, :2].mean(axis=1)
    directions = near_the_limits(rng, (20_000, 3)) * length
    directions[::7, 1] = 0
    origins = points - directions
    origins[::3] = points[::3]  # these hit at t = 0, and the others at t_max
    for case in zip(origins[:40], directions, triangles):
        assert ray_hit(*case)[0] in (0, 1)
    found = filtered(origins, directions, triangles, points[:, None], np.eye(4))
    assert found["entered"].all() and found["kept"].all()

    found = filtered(origins + 0.01, directions, triangles, points[:, None], np.eye(4))
    assert found["entered"].mean() < 0.1
    assert found["kept"][shrink.ravel() == 2**-10].mean() < 0.1  # smaller ones always pass


@pytest.mark.parametrize(("shift", "distance"), [(0, 3), (1e10, 3), (0, 1e10), (1e6, 1e16)])
def test_no_hit_is_rejected_where_the_float64_error_dominates(shift, distance):
    rng = np.random.default_rng(2)
    pose = pose_of(random_rotation(rng) * [1, -3, 0.2], rng.normal(size=3) * shift)
    triangles = near_the_limits(rng, (200, 3, 3))
    world = in_world(triangles, pose)
    # These rays pass through the first corner at t = 1 / 2, or within a rounding of it.
    origins = world[:, 0] - rng.normal(size=(200, 3)) * distance
    directions = 2 * (world[:, 0] - origins)
    hits = [ray_hit(*case) is not None for case in zip(origins, directions, world)]
    found = filtered(origins, directions, triangles, triangles, pose)[hits]
    assert len(found) > 10
    assert found["entered"].all() and found["kept"].all()


def test_the_margin_covers_a_mapping_error_in_both_sheared_coordinates():
    eta, shear = 1e-3, 1.0
    assert ray_error(eta) >= eta + shear * eta + 6 * F32_ROUNDOFF


@pytest.mark.parametrize("radius", [0, 2**-22, 1, 4])
def test_the_edge_function_bound_covers_every_extreme_perturbation(radius):
    error_bound = Fraction(ray_error(0.0))
    corners = itertools.product([-Fraction(radius), Fraction(radius)], repeat=4)
    shifts = itertools.product([-error_bound, error_bound], repeat=4)
    for (ax, ay, bx, by), (p, q, r, s) in itertools.product(corners, shifts):
        error = (ax + p) * (by + s) - (ay + q) * (bx + r) - (ax * by - ay * bx)
        assert abs(error) + 2 * F32_ROUNDOFF * radius**2 < edge_function_error(radius, error_bound)


def test_the_scene_skips_no_box_that_a_ray_enters_at_its_very_end():
    late = 0
    for plane, origin, speed in np.random.default_rng(3).random((2000, 3)) * [9, -1, 1]:
        true_entry = (exact(plane) - exact(origin)) / exact(speed)
        t_max = float(true_entry)
        t_max = t_max if t_max >= true_entry else math.nextafter(t_max, math.inf)
        entry = box_entry(
            (plane, -1, -1), (10, 1, 1), (origin, 0, 0), (speed, 1e-9, 1e-9), math.inf
        )
        assert entry <= t_max * BOX_ENTRY_FACTOR
        late += entry > t_max
    assert late
