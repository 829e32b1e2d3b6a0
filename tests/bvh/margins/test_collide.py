"""The margins of the triangle-pair search, against exact rationals.

Each test of an error also asserts that its inputs use over a quarter of the margin. So the test
would fail if the margin were cut to a quarter.
"""

import itertools
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from meshclash.bvh.collide import mesh_mesh, self_intersection, vertex_fans
from meshclash.bvh.layout import (
    F32_ROUNDOFF,
    LEAF_WORDS,
    Leaf,
    LocalSpace,
    leaf_triangles,
    store_leaf,
)
from meshclash.bvh.margins.collide import (
    FAN_DIRECTION_ERROR,
    HUB_ORDER_ERROR,
    margin_along,
    storage_error,
)
from meshclash.bvh.relative_transform import (
    RELATIVE_TRANSFORM,
    init_relative_transform,
    map_boxes,
    map_triangles,
)
from meshclash.bvh.sat_filters import (
    _depth_inside_edge,
    _edge,
    _orient2d,
    edge_test_margin,
    normals,
    project_to_2d,
    projections,
)
from meshclash.bvh.transform import make_transform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import kernel
from meshclash.kernel.lane_vectors import bounds_of, splat3
from meshclash.kernel.lanes import WIDTH, bits, lane_numbers, splat
from meshclash.kernel.vectors import ZERO, dot, load3, sub, unit
from oracles import rational
from oracles.pairs import from_leaves, kernel_pose, to_leaves
from oracles.rational import exact
from oracles.running_error import Traced
from oracles.soups import in_world, pose_of, random_rotation

mesh_filter, self_filter = mesh_mesh._may_intersect, self_intersection._may_intersect
Faces = self_intersection._Faces


@kernel
def run_filters(leaves_a, leaves_b, error_bound, values, kept):
    """Store the SAT filters' values and margins, and the lanes that each search would keep."""
    error, every, up = splat(error_bound), lane_numbers() >= 0, splat3((0.0, 0.0, 1.0))
    ids_a, ids_b = (splat(0), splat(1), splat(2)), (splat(3), splat(4), splat(5))
    for group in range(len(kept)):
        leaf = Leaf(group * WIDTH, WIDTH)
        a, b = leaf_triangles(leaves_a, leaf), leaf_triangles(leaves_b, leaf)
        axis, (p, q, r) = normals(a), project_to_2d(a, ids_a, up, error).corners
        s = project_to_2d(b, ids_b, up, error).corners[0]
        difference = projections(axis, a)[0] - projections(axis, b)[0]
        depth = _depth_inside_edge(_edge(p, q, splat(1.0)), (s, s, s), splat3(ZERO))
        in_2d = _orient2d(p, q, r), depth, edge_test_margin(bounds_of(a), bounds_of(b), error)
        store_leaf(
            values, leaf.first, (axis, (difference, margin_along(axis, error), error), in_2d)
        )
        kept[group, 0] = bits(mesh_filter(a, b, every, error))
        kept[group, 1] = self_filter(Faces(a, ids_a), Faces(b, ids_b), bits(every))


def filtered(a, b, error_bound):
    """Return `run_filters`' values, and the share of the pairs that each search keeps."""
    values, kept = np.empty(a.size, np.float32), np.empty((len(a) // WIDTH, 2), np.int64)
    run_filters(to_leaves(a), to_leaves(b), error_bound, values, kept)
    return from_leaves(values), np.unpackbits(kept.astype(np.uint8), axis=0).mean(axis=0)


def orient2d(p, q, r):
    d, e = q - p, r - p
    return d[:, 0] * e[:, 1] - d[:, 1] * e[:, 0]


@pytest.fixture(scope="module", params=[0.5, 1], ids=["both are off", "only a is off"])
def perturbed(request):
    """Stored triangles, true ones as far from them as the error bound allows, and the values."""
    rng, largest = np.random.default_rng(0), 0.625
    a, b = rng.uniform(0.6, largest, (2, 400, 3, 3)).astype(np.float32)
    a[::4], b[::4] = rng.choice([-1, 1], (2, 100, 3, 3)) * (a[::4], b[::4])
    error = storage_error(largest)
    true_a = exact(a) + exact(rng.choice([-1, 1], a.shape) * error * request.param)
    true_b = exact(b) + exact(rng.choice([-1, 1], a.shape) * error * (1 - request.param))
    return true_a, true_b, exact(filtered(a, b, error)[0]), request.param


def test_the_error_of_a_projection_is_within_its_margin(perturbed):
    a, b, values, _ = perturbed
    axis, difference, margin = values[:, 0], values[:, 1, 0], values[:, 1, 1]
    errors = abs(difference - (axis * (a[:, 0] - b[:, 0])).sum(axis=1))
    assert 1 / 4 < (errors / margin).max() < 1


def test_the_error_of_a_2d_orientation_is_within_its_margin(perturbed):
    a, b, values, share_of_a = perturbed
    area, depth, margin = values[:, 2].T
    area_errors = abs(area - orient2d(a[:, 0], a[:, 1], a[:, 2]))
    depth_errors = abs(depth - orient2d(a[:, 0], a[:, 1], b[:, 0]))
    assert share_of_a / 4 < (np.maximum(area_errors, depth_errors) / margin).max() < 1


def test_storing_two_coordinates_is_within_the_storage_error():
    true = 0.5 + np.random.default_rng(1).random((400, 2)) / 64
    stored = true.astype(np.float32).astype(float)
    errors = abs(exact(stored) - exact(true)).sum(axis=1)
    assert 3 / 4 < (errors / exact(storage_error(stored.max(axis=1)))).max() <= 1


def touching_pairs(rng, count, size, coplanar):
    """Return triangles where b's first corner is on an edge of a, and the rest of b points away.

    The coordinates have 40 bits, so these sums are exact in float64 but not in float32.
    """
    a = 0.75 + np.round(rng.uniform(-size, size, (count, 3, 3)) * 2**36) / 2**36
    weights = np.array([[2, 2, 0], [5, 0, -1], [0, 5, -1]]) / 4
    b = weights @ a
    away = b[:, 0] - a[:, 2]
    if not coplanar:
        away = np.cross(a[:, 1] - a[:, 0], a[:, 2] - a[:, 0]) / size
        b[:, 1:] += away[:, None]
    return a, b, away[:, None]


@pytest.mark.parametrize("coplanar", [False, True])
@pytest.mark.parametrize("size", [2**-4, 2**-10, 2**-20])
def test_no_filter_rejects_triangles_that_touch(size, coplanar):
    a, b, away = touching_pairs(np.random.default_rng(2), 4000, size, coplanar)
    assert all(rational.classify_intersection(*pair) == "touching" for pair in zip(a[:10], b))
    for first, second in ((a, b), (b, a)):
        assert filtered(first, second, storage_error(1.0))[1].tolist() == [1, 1]
    assert filtered(a, b, 0.0)[1][0] < 0.9  # without a margin, many would be lost
    if size > 2**-20:
        assert filtered(a, b + away / 4, storage_error(1.0))[1].max() < 0.2


@kernel
def run_map(relatives, leaves, boxes, points):
    for first in range(0, len(leaves) // LEAF_WORDS * WIDTH, WIDTH):
        triangles = leaf_triangles(leaves, Leaf(first, WIDTH))
        low, high = map_boxes(relatives[0], bounds_of(triangles))
        store_leaf(boxes, first, (low, high, high))
        store_leaf(points, first, map_triangles(relatives[0], triangles))


def used_by_map(rng, space, pose_a, pose_b):
    """Return the largest share of the relative transform's error bound that some boxes use."""
    source, target = (make_transform(space, kernel_pose(pose)) for pose in (pose_a, pose_b))
    relatives = np.zeros(1, RELATIVE_TRANSFORM)
    init_relative_transform(relatives.view(np.recarray)[0], source, target)
    bound = Fraction(float(relatives["error_bound"][0]))

    vertices = rng.uniform(0.9, 1, (WIDTH, 3, 3)) / space.scale + space.centre
    leaves = to_leaves((vertices - space.centre) * space.scale)
    boxes, points = np.empty((2, len(leaves)), np.float32)
    run_map(relatives, leaves, boxes, points)
    boxes, points = exact(from_leaves(boxes)), exact(from_leaves(points))

    def true(vertices):
        to_local = exact(target.to_local)
        return exact(in_world(vertices, pose_a)) @ to_local[:3].T + to_local[3]

    ends = np.stack([vertices.min(axis=1), vertices.max(axis=1)], axis=1)
    corners = true(ends[:, list(itertools.product((0, 1), repeat=3)), [0, 1, 2]])
    unused = min((corners - boxes[:, :1]).min(), (boxes[:, 1:2] - corners).min())
    error = max(bound - unused, abs(points - true(vertices)).max())
    return (error + Fraction(target.error_bound + F32_ROUNDOFF / 2)) / bound


def test_the_relative_transform_is_within_its_error_bound():
    rng, space = np.random.default_rng(3), LocalSpace((0.0, 0.0, 0.0), 1.0)
    # Every partial sum is just above a power of two, where a rounding is relatively largest.
    poses = [pose_of(rng.random((3, 3)) / 2, rng.uniform(64, 65, 3)) for _ in range(12)]
    assert 1 / 4 < max(used_by_map(rng, space, pose, np.eye(4)) for pose in poses) < 1


@pytest.mark.parametrize("stretch", [(1, 1, 1), (1e-4, 1, -1e3)])
@pytest.mark.parametrize("distance", [1, 1e6, 1e12])
def test_the_relative_transform_is_within_its_error_bound_far_away(distance, stretch):
    rng = np.random.default_rng(4)
    space = LocalSpace(tuple(rng.normal(size=3) * distance), 0.25)
    common = pose_of(random_rotation(rng) * stretch, rng.normal(size=3) * distance)
    for turn in (np.eye(3), random_rotation(rng)):
        about_centre = pose_of(turn, space.centre - turn @ space.centre + (1, 2, 3))
        assert used_by_map(rng, space, common @ about_centre, common) < 1


def fan_along(fan, hub, vertex):
    """Give a fan the direction of one edge, as `_fit_leaf` does."""
    fan.directions[0], fan.directions[1] = np.inf, -np.inf
    direction = unit(sub(vertex, hub))
    vertex_fans._include(fan, direction, direction, vertex_fans.FAN_DIRECTION_ERROR)


@pytest.mark.parametrize("hubs", [1, 2])
def test_fans_whose_edges_touch_are_not_separated(hubs, monkeypatch):
    monkeypatch.setattr(vertex_fans, "vertex_at", load3)
    rng, fans = np.random.default_rng(5), np.recarray((1, 2), vertex_fans.FAN)
    fans.hub = 0, hubs - 1

    def separated(turn):
        # The edges are collinear if there is one hub. Otherwise they cross at `point`.
        *vertices, point = rng.integers(1 << 48, size=(3, 3)).astype(float)
        for fan, factor, shift in zip(fans[0], (3, 7), (0, turn)):
            hub = vertices[fan.hub]
            fan_along(fan, hub, hub + factor * (point - hub) + shift)
        return vertex_fans.fans_separated(fans, np.array(vertices), 0, 1)

    assert not any(separated(0) for _ in range(200))
    assert sum(separated(2.0**40) for _ in range(20)) > 15


def test_the_fans_margins_cover_a_running_error_analysis():
    rng, direction_errors, hub_errors = np.random.default_rng(6), [], []
    for _ in range(200):
        hub, vertex = Traced.nested(rng.normal(size=(2, 3)))
        across = np.cross(np.array(sub(vertex, hub), float), rng.normal(size=3))
        normal = 2 * across / np.linalg.norm(across)  # a tie, at the greatest length
        fan = SimpleNamespace(directions=np.empty((2, 3), object))
        fan_along(fan, hub, vertex)
        centre, radius = vertex_fans._project(fan, Traced.nested(normal))
        # The errors of the box's corners are in both results, but move the box only once.
        direction_errors.append(max(centre.error, radius.error) / 2 / abs(normal).sum())
        hub_errors.append(dot(Traced.nested(normal), unit(sub(vertex, hub))).error)
    assert 1 / 4 < max(direction_errors) * EPSILON / FAN_DIRECTION_ERROR < 1
    assert 1 / 4 < max(hub_errors) * EPSILON / HUB_ORDER_ERROR < 1
