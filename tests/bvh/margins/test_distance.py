"""The margins of the distance search and the shape cast.

The filters are checked against exact rationals on near-ties. No input brings all the roundings of
a long chain near their worst at once, so those margins are also checked by running error analysis.
A test that asserts that over a quarter of a margin is used would fail if it were cut to a quarter.
"""

import math
from fractions import Fraction

import numpy as np
import pytest

import meshclash as mc
from meshclash.bvh import sat_filters
from meshclash.bvh.distance import oriented_slabs, swept_sat, triangle_triangle
from meshclash.bvh.distance.box_box import slab_bounds
from meshclash.bvh.distance.oriented_slabs import Slabs
from meshclash.bvh.distance.pair_space import make_pair_space, pair_boxes, to_pair_space
from meshclash.bvh.distance.swept_sat import (
    Motion,
    ToiInterval,
    box_toi_interval,
    triangle_toi_interval,
)
from meshclash.bvh.distance.triangle_triangle import _separation_along
from meshclash.bvh.layout import (
    CHILD_REFS,
    F32_ROUNDOFF,
    ROOT,
    Leaf,
    LocalSpace,
    leaf_at,
    leaf_triangles,
    store_leaf,
)
from meshclash.bvh.margins import collide
from meshclash.bvh.margins.distance import (
    PLANE_ERROR,
    PROJECTION_ERROR,
    SLAB_PADDING,
    SWEEP_ERROR,
    box_padding,
    sweep_margin,
)
from meshclash.bvh.transform import make_transform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel import lane_vectors
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import bounds_of
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.vectors import ZERO
from meshclash.mesh.pair.shape_cast import _least_separation
from oracles.pairs import from_leaves, kernel_pose, to_leaves
from oracles.rational import exact
from oracles.running_error import Traced, TracedLane, trace_lanes
from oracles.soups import in_world, pose_of, random_rotation, unwelded

UNIT_SPACE = LocalSpace((0.0, 0.0, 0.0), 1.0)


def pair_spaces(rng, count):
    """Yield spaces in which a is rigid or sheared, and in which a, b or the offset is largest."""
    for index in range(count):
        sizes = np.roll([1, 0.01, 0.01], index // 2)
        linear = rng.random((3, 3)) + np.eye(3) if index % 2 else random_rotation(rng)
        a = pose_of(linear * sizes[0])
        b = pose_of(random_rotation(rng) * sizes[1], rng.uniform(0.9, 1, 3) * sizes[2])
        transforms = (make_transform(UNIT_SPACE, kernel_pose(pose)) for pose in (a, b))
        yield make_pair_space(*transforms, ZERO)


def matrix_of(basis):
    """Return the exact map from local space, for row vectors."""
    return exact(basis.axes[:3]) * exact(basis.lengths)[:, None]


def stored(values):
    return np.asarray(values, np.float32).astype(float)


@inlined
def lower_bounds(space, a, b, slab, axis):
    """Return the bound between the boxes, where a's has a slab, and that between the triangles."""
    boxes = bounds_of(a), bounds_of(b)
    between = pair_boxes(space, boxes[0], boxes[1]).between
    slabs = slab, Slabs(slab.normal, slab.offset, slab.half_thickness + 8.0)
    mapped_a, mapped_b = to_pair_space(space.a, a, ZERO), to_pair_space(space.b, b, space.offset)
    of_boxes = slab_bounds(space, boxes, slabs, between, axis)
    return of_boxes, _separation_along(axis, mapped_a, mapped_b)


@inlined
def toi_intervals(space, a, b, motion):
    mapped_a, mapped_b = to_pair_space(space.a, a, ZERO), to_pair_space(space.b, b, space.offset)
    of_boxes = box_toi_interval(space, pair_boxes(space, bounds_of(a), bounds_of(b)), motion)
    return of_boxes, triangle_toi_interval(mapped_a, mapped_b, motion)


@kernel
def run_filters(space, motion, leaves):
    """Read triangles a and b from two leaves and the slabs and axes from a third, then write."""
    a, b = leaf_triangles(leaves, Leaf(0, WIDTH)), leaf_triangles(leaves, Leaf(WIDTH, WIDTH))
    normal, (offset, half_thickness, _), axis = leaf_triangles(leaves, Leaf(2 * WIDTH, WIDTH))
    bounds = lower_bounds(space, a, b, Slabs(normal, offset, half_thickness), axis)
    boxes, triangles = toi_intervals(space, a, b, motion)
    enters, exits = (boxes.enter, triangles.enter, offset), (boxes.exit, triangles.exit, offset)
    store_leaf(leaves, 0, (bounds + (offset,), enters, exits))


def filtered(space, a, b, slabs_and_axes, motion):
    """Return the lower bounds, the entry times and the exit times, for boxes and for triangles."""
    leaves = to_leaves([a, b, slabs_and_axes])
    run_filters(space, motion, leaves)
    return from_leaves(leaves)[:WIDTH, :, :2].transpose(1, 0, 2)


def facing_pairs(rng, space):
    """Return triangles a, points b, and for each a tight slab and the axis along its normal."""
    size = 10.0 ** -rng.integers(4, size=(WIDTH, 1, 1))
    a = stored(rng.choice([-1, 1], (WIDTH, 1, 3)) * (1 - size * rng.uniform(0, 2, (WIDTH, 3, 3))))
    b = stored(rng.uniform(-1, 1, (WIDTH, 1, 3))).repeat(3, axis=1)
    normal = np.cross(a[:, 1] - a[:, 0], a[:, 2] - a[:, 0])
    normal = stored(normal / np.linalg.norm(normal, axis=1, keepdims=True))
    distances = ((a - (a.min(axis=1) + a.max(axis=1))[:, None] / 2) * normal[:, None]).sum(axis=2)
    offset = stored(distances.mean(axis=1))
    half_thickness = stored(abs(distances - offset[:, None]).max(axis=1) * 1.001)
    axis = stored(np.linalg.solve(matrix_of(space.a).astype(float), normal.T).T)
    return a, b, np.stack([normal, np.column_stack([offset, half_thickness, offset]), axis], 1)


def test_lower_bounds_are_within_the_projection_error():
    rng, errors = np.random.default_rng(0), []
    for space in pair_spaces(rng, 24):
        a, b, slabs_and_axes = facing_pairs(rng, space)
        axis = slabs_and_axes[:, 2]
        bounds = filtered(space, a, b, slabs_and_axes, Motion(ZERO, 0.0, 0.0))[0]
        vectors = (
            exact(b) @ matrix_of(space.b) + exact(space.offset) - exact(a) @ matrix_of(space.a)
        )
        along = (vectors * exact(axis)[:, None]).sum(axis=2) / exact(np.hypot.reduce(axis, 1))[
            :, None
        ]
        true = [along.min(axis=1), np.maximum(along.min(axis=1), -along.max(axis=1))]
        errors.append(exact(bounds) - np.transpose(true))
    assert F32_ROUNDOFF < np.max(errors) < PROJECTION_ERROR
    assert np.min(errors) > -PROJECTION_ERROR  # every case is a near-tie


def grazing_pairs(rng, space, size):
    """Return triangles, and a direction and travel that take a's first corner exactly to b's."""
    corners = rng.choice([-1, 1], (2, 1, 1, 3)) * rng.uniform(0.9, 1, (2, 1, 1, 3))
    a, b = stored(corners * (1 - size * rng.random((2, WIDTH, 3, 3)) * [[0], [1], [1]]))
    move = exact(b[0, 0]) @ matrix_of(space.b) + exact(space.offset)
    move = (move - exact(a[0, 0]) @ matrix_of(space.a)).astype(float)
    travel = math.hypot(*move)
    return a, b, tuple((move / travel).tolist()), travel


@pytest.mark.parametrize("size", [0, 1e-3, 1])
def test_the_swept_sat_keeps_a_contact_of_two_corners(size):
    rng, lost_without_margin = np.random.default_rng(1), []
    for space in pair_spaces(rng, 60):
        a, b, direction, travel = grazing_pairs(rng, space, size)
        _, enter, exit = filtered(space, a, b, a, Motion(direction, 2.0, sweep_margin(0, 0)))
        assert ((enter <= travel) & (travel <= exit)).all()
        _, enter, exit = filtered(space, a, b, a, Motion(direction, 2.0, 0.0))
        lost_without_margin.append((enter > travel) | (travel > exit))
    assert np.mean(lost_without_margin) > 0.1


@pytest.fixture
def traced(monkeypatch):
    modules = lane_vectors, sat_filters, oriented_slabs, triangle_triangle, swept_sat, collide
    trace_lanes(monkeypatch, *modules)
    return TracedLane.nested


def test_the_projection_error_covers_a_running_error_analysis(traced):
    rng, errors = np.random.default_rng(2), []
    for space in pair_spaces(rng, 24):
        for a, b, (normal, slab, _) in zip(*facing_pairs(rng, space)):
            axis = traced(np.sign(a[0] @ matrix_of(space.a).astype(float)) * 0.9)  # the worst
            slab = Slabs(traced(normal), *traced(slab[:2]))
            errors += [each.error for each in lower_bounds(space, traced(a), traced(b), slab, axis)]
    assert 1 / 4 < max(errors) * F32_ROUNDOFF / PROJECTION_ERROR < 1


def test_the_sweep_error_covers_a_running_error_analysis(traced, monkeypatch):
    rng, errors, clip = np.random.default_rng(3), [], swept_sat._clip

    def record(interval, axis, low, high, motion):
        """Convert the error of the time on one axis to the padding that would cover it."""
        components = np.array(axis, float)
        speed = abs(components @ motion.direction)
        if speed > 0.1 * abs(components).sum():
            enter = clip(ToiInterval(-math.inf, math.inf), axis, low, high, motion).enter
            errors.append(enter.error * speed / abs(components).sum())
        return interval

    monkeypatch.setattr(swept_sat, "_clip", record)
    for space in pair_spaces(rng, 60):
        a, b, direction, _ = grazing_pairs(rng, space, 0)
        toi_intervals(space, traced(a[0]), traced(b[0]), Motion(direction, 2.0, 0.0))
    assert 1 / 4 < max(errors) * F32_ROUNDOFF / SWEEP_ERROR < 1


def test_the_plane_error_covers_a_running_error_analysis():
    rng, errors = np.random.default_rng(4), []
    for _ in range(200):
        axis, direction, _ = random_rotation(rng)
        direction = (direction + axis * rng.choice([0, 1, 100])) / 2
        direction /= np.linalg.norm(direction)
        head_start = rng.choice([0, 1000])
        a, b = rng.uniform(-0.5, 0.5, (2, 3, 3))  # the pair space's unit is 1
        inputs = axis, a - direction * head_start, b, direction * head_start
        errors.append(_least_separation(*map(Traced.nested, inputs)).error / (head_start + 2))
    assert 1 / 4 < max(errors) * EPSILON / PLANE_ERROR < 1


@pytest.mark.parametrize("distance", [0, 1e6, 1e12])
def test_stored_vertices_are_within_the_space_error_and_the_box_padding(distance):
    rng, space_shares, box_shares = np.random.default_rng(5), [], []
    for index in range(6):
        local = LocalSpace(tuple(rng.normal(size=3) * distance), 0.25)
        linear = random_rotation(rng) * (1, 0.1, 3) if index else np.eye(3)
        pose = pose_of(linear, rng.normal(size=3) * distance)
        transform = make_transform(local, kernel_pose(pose))
        vertices = rng.uniform(2, 4, (40, 3)) + local.centre
        to_world = exact(transform.to_world)
        kept = exact(stored((vertices - local.centre) * local.scale)) @ to_world[:3].T + to_world[3]
        errors = (exact(in_world(vertices, pose)) - kept).astype(float)

        space = make_pair_space(transform, transform, ZERO)
        worst = np.linalg.norm(errors[:, None] - errors, axis=2).max()
        space_shares.append(worst / (space.error_bound * space.unit))
        worst = abs(np.linalg.solve(linear / local.scale, errors.T)).max()
        box_shares.append(worst / box_padding(transform, 0.0))
    assert max(space_shares + box_shares) < 1
    assert distance or min(max(space_shares), max(box_shares)) > 1 / 4


def test_a_slab_holds_its_stored_vertices():
    # Patches face away from the origin near the corners of the local space, where errors peak.
    rng = np.random.default_rng(6)
    patches = rng.uniform(0.9, 0.99, (8000, 1, 3)) + rng.normal(size=(8000, 3, 3)) * 1e-3
    patches -= (patches.mean(axis=2, keepdims=True) - 0.94) * 0.99
    triangles = patches * rng.choice([-1, 1], (8000, 1, 1))
    triangles[:: len(triangles) // 16 + 1] *= 1e-3  # the local space is centred on these
    bvh = mc.Mesh(*unwelded(triangles)).bvh
    local = stored((triangles - bvh._space.centre) * bvh._space.scale)
    nodes, slabs = bvh._storage.nodes, bvh._slabs.reshape(-1, 5, WIDTH).astype(float)
    unused = []

    def check(node, child):
        """Check one child's slab and those under it, and return its vertices."""
        ref = int(nodes.view(np.int32)[node, CHILD_REFS + child])
        if ref == 0:
            return np.empty((0, 3))
        if ref < 0:
            first, size = leaf_at(ref)
            vertices = local[bvh._storage.order[first : first + size]].reshape(-1, 3)
        else:
            vertices = np.concatenate([check(ref, lane) for lane in range(WIDTH)])
        *normal, offset, half_thickness = slabs[node, :, child]
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        farthest = vertices[np.argmax(abs((vertices - centre) @ normal - offset))]
        distance = (exact(farthest) - exact(centre)) @ exact(normal) - Fraction(offset)
        unused.append(Fraction(half_thickness) - abs(distance))
        return vertices

    assert len(check(ROOT - 1, 0)) == 3 * len(triangles)
    assert 0 < min(unused) < 3 / 4 * SLAB_PADDING
