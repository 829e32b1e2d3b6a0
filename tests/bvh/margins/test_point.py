"""The float32 filters of the point queries, each alone, against rationals on near-ties."""

import itertools

import numpy as np
import pytest

import meshclash as mc
from meshclash.bvh.layout import F32_ROUNDOFF, LocalSpace
from meshclash.bvh.margins.point import BOUND_ERROR, BOUNDARY_SUM_ERROR, COLUMN_ERROR
from meshclash.bvh.point.closest_point import (
    PoseMetric,
    least_singular_value,
    query_space,
    search_radius,
    to_query_space,
)
from meshclash.bvh.point.lower_bounds import (
    bound_errors,
    certainly_beyond,
    lower_bounds,
    squared_box_distances,
)
from meshclash.bvh.point.ray_crossings import edge_functions, filter_crossings
from meshclash.bvh.point.winding_number import _boundary_term
from meshclash.bvh.transform import make_transform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import splat3
from meshclash.kernel.lanes import bits, lane
from meshclash.kernel.poses import Pose
from meshclash.kernel.vectors import ZERO, dot, load3, sub, unit
from oracles.nearest import point_to_triangle
from oracles.points import lumpy_ball, soup
from oracles.rational import cross, exact
from oracles.running_error import Bound
from oracles.soups import random_rotation

OUTCOME = np.dtype(
    [
        *((name, bool) for name in ("leaving", "entering", "missed", "beyond", "box_beyond")),
        *((name, float) for name in ("edge", "edge_margin", "bound", "radius", "box_ratio")),
    ],
    align=True,
)

# These had the largest errors in searches of a million.
WORST_EDGES = [  # x and y of a point, and of an edge's two ends
    [[0.9556568188, -0.9414237411], [-0.8730302752, 0.8820829687], [-0.8750698863, 0.8938618602]],
]
WORST_BOXES = [  # a pose's scales, and a box of no size, seen from the origin
    [[0.1022396583, 0.5999751003, 0.6317789444], [0.1070895697, 0.5265141428, 0.1260245072]],
]


@inlined
def load_triangle(corners):
    return splat3(load3(corners, 0)), splat3(load3(corners, 1)), splat3(load3(corners, 2))


@kernel
def run_filters(points, triangles, scales, distances, outcomes):
    for index in range(len(outcomes)):
        out, point = outcomes[index], splat3(load3(points, index))
        a, b, c = triangle = load_triangle(triangles[index])

        leaving, entering, missed = filter_crossings(point, triangle)
        out.leaving, out.entering, out.missed = bits(leaving), bits(entering), bits(missed)
        values, margin = edge_functions(sub(a, point), sub(b, point), sub(c, point))
        out.edge, out.edge_margin = lane(values[2], 0), lane(margin, 0)

        x, y, z = weights = load3(scales, index)
        pose = Pose((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z), ZERO)
        metric = PoseMetric(pose, make_transform(LocalSpace(ZERO, 1.0), pose), weights)
        world = points[index, 0] * x, points[index, 1] * y, points[index, 2] * z
        space = query_space(metric, world)
        radius = search_radius(space, distances[index])
        seen = to_query_space(space, a), to_query_space(space, b), to_query_space(space, c)
        errors, square = bound_errors(seen), squared_box_distances(seen[0], seen[0])
        out.beyond = bits(certainly_beyond(seen, errors + radius))
        out.bound, out.radius = lane(lower_bounds(seen) - errors, 0), radius
        out.box_beyond = bits(square > radius * radius)
        out.box_ratio = lane(square, 0) / (distances[index] * space.scale) ** 2


def filtered(points, triangles, scales=1.0, distances=1.0):
    """Run every filter on each point and local triangle. The box is that of the first corner."""
    outcomes = np.zeros(len(points), OUTCOME)
    scales, distances = np.ones((len(points), 3)) * scales, np.ones(len(points)) * distances
    run_filters(points.copy(), triangles.copy(), scales, distances, outcomes)
    return outcomes


def edge_function(a, b, point):
    (ax, ay), (bx, by) = (a - point)[..., :2].T, (b - point)[..., :2].T
    return ax * by - ay * bx


def test_a_crossing_that_float32_decides_is_right():
    rng = np.random.default_rng(0)
    triangles = rng.uniform(-1, 1, (1500, 3, 3))
    triangles[::2] = 0.9 + triangles[::2] * 10 ** rng.uniform(-7, -1, (750, 1, 1))
    a, b, c = triangles.transpose(1, 0, 2)
    points = a + (b - a) * rng.choice([0, 0.3, 0.5], (1500, 1))
    points += rng.normal(size=(1500, 3)) * 10 ** rng.uniform(-10, -4, (1500, 1))
    points[::4, 2] = triangles[::4, :, 2].min(axis=1) + rng.normal(size=375) * 1e-7
    points[1::4, 2] = triangles[1::4, :, 2].max(axis=1) + rng.normal(size=375) * 1e-7
    points[2::4, 2] = points[3::4, 2] = -1
    found = filtered(points, triangles)

    a, b, c, points = map(exact, (a, b, c, points))
    edges = np.array([edge_function(*edge, points) for edge in ((b, c), (c, a), (a, b))])
    rise = np.array([a - points, b - points, c - points])[..., 2]
    truths = {
        "leaving": (edges > 0).all(axis=0) & (rise > 0).all(axis=0),
        "entering": (edges < 0).all(axis=0) & (rise > 0).all(axis=0),
        "missed": (edges < 0).any(axis=0) & (edges > 0).any(axis=0) | (rise < 0).all(axis=0),
    }
    for name, truth in truths.items():
        assert found[name].sum() > 10 and truth[found[name]].all()


def test_an_edge_function_is_within_its_margin():
    rng = np.random.default_rng(1)
    cases = np.zeros((1000 + len(WORST_EDGES), 3, 3))
    cases[:, :, :2] = np.r_[rng.uniform(-1, 1, (1000, 3, 2)), WORST_EDGES]
    found = filtered(cases[:, 0], cases[:, [1, 2, 2]])
    point, a, b = exact(cases).transpose(1, 0, 2)
    errors = abs(exact(found["edge"]) - edge_function(a, b, point))
    errors -= F32_ROUNDOFF * abs(found["edge"])  # the last rounding cannot change the sign
    assert 0.25 < (errors / found["edge_margin"]).max() < 12 / 15


@pytest.mark.parametrize("distance", [0, 1e-7, 1e-3, 1, 1e6])
def test_no_triangle_is_discarded_at_its_own_distance(distance):
    rng = np.random.default_rng(2)
    centres = rng.uniform(-0.5, 0.5, (120, 1, 3))
    triangles = centres + rng.uniform(-0.5, 0.5, (120, 3, 3)) * 10 ** rng.uniform(
        -8, 0, (120, 1, 3)
    )
    points = (triangles * rng.dirichlet([0.3] * 3, 120)[:, :, None]).sum(axis=1)
    points += rng.normal(size=(120, 3)) * distance
    scales = rng.uniform(0.5, 2, (120, 3))
    world = zip(points * scales, triangles * scales[:, None])
    distances = np.array([point_to_triangle(*pair) for pair in world])
    found = filtered(points, triangles, scales, distances)
    assert not found["beyond"].any() and (found["bound"] <= found["radius"]).all()
    if distance >= 1e-3:
        found = filtered(points, triangles, scales, 0.99 * distances)
        assert (found["bound"] > found["radius"]).mean() > 0.9


@pytest.mark.parametrize("spread", [0, 1, 1e4])
def test_no_box_is_discarded_at_its_own_distance(spread):
    rng = np.random.default_rng(3)
    scales, corners = np.r_[rng.uniform(0.1, 1, (500, 2, 3)), WORST_BOXES].transpose(1, 0, 2)
    points = rng.uniform(-1, 1, corners.shape) * spread
    squares = ((exact(corners) * exact(scales) - exact(points * scales)) ** 2).sum(axis=1)
    found = filtered(points, corners[:, None].repeat(3, 1), scales, np.sqrt(squares.astype(float)))
    assert not found["box_beyond"].any()
    if spread == 0:  # the error is then purely relative
        assert np.sqrt(found["box_ratio"].max()) - 1 < BOUND_ERROR / 2


def test_the_distance_margin_covers_a_running_error_analysis():
    """This is the tight bound of a corner at distance 1, along an axis of length 1."""
    stored, axis = Bound(3**-0.5).rounded(), (Bound(3**-0.5),) * 3
    corner = ((stored * Bound(1).rounded()).rounded(),) * 3
    length = Bound(1, dot(axis, axis).rounded().error / 2).rounded()
    bound = (dot(corner, axis) * length).rounded()  # a quotient errs as a product does
    assert bound.error * F32_ROUNDOFF < BOUND_ERROR


@pytest.mark.parametrize("angle", [1, 1e-4, 1e-7, 1e-8, 1e-12])
def test_the_least_singular_value_is_not_overstated(angle):
    """The Gram matrix, less the squared weights on its diagonal, must be positive semidefinite."""
    rng = np.random.default_rng(4)
    for _ in range(40):
        columns = np.array([[1, 0, 0], [1, angle * rng.uniform(0.5, 2), 0], [0, 0, 1]])
        columns = columns @ random_rotation(rng) * rng.uniform(0.5, 2, (3, 1))
        least = least_singular_value(*(unit(tuple(column)) for column in columns))
        assert least > angle / 10
        gram = exact(columns) @ exact(columns).T
        gram -= np.diag(gram.diagonal()) * exact(least).item() ** 2
        for i, j in itertools.combinations(range(3), 2):
            assert gram[i, i] * gram[j, j] >= gram[i, j] ** 2
        assert gram[0] @ cross(gram[1], gram[2]) >= 0


def test_the_column_margin_covers_a_running_error_analysis():
    column = (Bound(3**-0.5),) * 3
    length = Bound(1, dot(column, column).error / 2).rounded()
    normalised = (column[0] * length.rounded(),) * 3
    sums = 3  # each is at most 1 where the bound is positive
    assert (3 * dot(normalised, normalised).error + sums) * EPSILON < COLUMN_ERROR


@kernel
def integrate(solids, points, tolerance, sums):
    for index in range(len(points)):
        sums[index] = _boundary_term(solids[0], load3(points, index), tolerance)


def test_the_measured_margin_of_the_boundary_integral_is_four_times_the_error_seen():
    """The reference is the float64 sum over every edge, at the tolerance 0."""
    rng = np.random.default_rng(5)
    mesh = mc.Mesh(*soup(*lumpy_ball(4), rng, 0.1))
    points, (reference, sums) = rng.uniform(-1.2, 1.2, (300, 3)), np.empty((2, 300))
    integrate(mesh._interior.handle, points, 0.0, reference)
    for tolerance in (5e-3, 5e-5):
        integrate(mesh._interior.handle, points, tolerance, sums)
        assert 0 < 4 * np.abs(sums - reference).max() < BOUNDARY_SUM_ERROR * tolerance
