import numpy as np
import pytest

import meshclash as mc
from oracles.convex import build, entry_distance, pose, rotation, support_value
from oracles.corpus import REPORTED
from oracles.hard_cases import convex_pairs

BALL, CUBE = mc.Sphere(1), mc.Box([1, 1, 1])


def approaches(seed):
    """Hard pairs that touch, each with a unit direction in their plane of contact."""
    rng = np.random.default_rng(seed)
    for case in convex_pairs(seed, 360):
        if case.distance >= 0:
            tangent = np.cross(case.normal, rng.normal(size=3))
            touching = pose(case.distance * case.normal) @ case.pose_a
            yield case._replace(pose_a=touching), tangent / np.linalg.norm(tangent), rng


@pytest.mark.parametrize("seed", range(2))
def test_casts_back_into_a_known_contact(seed):
    for case, tangent, rng in approaches(seed):
        a, b, angle, way = build(case.a), build(case.b), rng.uniform(0, 1.5), rng.uniform(0.1, 5)
        heading = np.cos(angle) * case.normal + np.sin(angle) * tangent
        moves = np.outer([way, 2 * way, 1e30, way - 1e-5, -way], heading)
        arguments = a, b, moves, pose(-way * heading) @ case.pose_a, case.pose_b
        result, simple = mc.gjk.shapecast(*arguments), mc.gjk.shapecast_simple(*arguments)
        assert result.hit.tolist() == simple.hit.tolist() == [True] * 3 + [False] * 2, case
        assert result.distance.tolist() == simple.distance.tolist()
        assert result.distance[:3] == pytest.approx(way, abs=1e-7)
        for point, normal in zip(result.point[:3], result.normal):
            assert normal @ heading < 0
            assert point @ normal == pytest.approx(support_value(b, case.pose_b, normal), abs=1e-7)


def test_grazing_counts():
    for case, tangent, _ in approaches(2):
        start = pose(-3 * tangent) @ case.pose_a
        starts = [start, pose(-1e-6 * case.normal) @ start]
        result = mc.gjk.shapecast(build(case.a), build(case.b), 6 * tangent, starts, case.pose_b)
        assert result.hit.tolist() == [True, False], case
        # Rounding the poses moves a tangent point by the root of that error times the radius.
        size = max(np.ptp(build(shape).bounds) for shape in (case.a, case.b))
        assert result.distance[0] < 3 + 1e-6 * size
        if case.family == "separated":  # in general position there is no earlier contact
            assert result.distance[0] > 3 - 1e-6


@pytest.mark.parametrize("radius", [1e-3, 1, 1e4])
@pytest.mark.parametrize("kind", [mc.Sphere, mc.Capsule, mc.Cylinder])
def test_rays_onto_round_targets(kind, radius):
    target = kind(radius) if kind is mc.Sphere else kind(radius, radius)
    y = np.linspace(-0.99, 0.99, 23)
    normals = np.column_stack([-np.sqrt(1 - y * y), y, 0 * y])
    origins = radius * np.column_stack([0 * y - 3, y, 0 * y])
    result = mc.gjk.raycast(origins, [6 * radius, 0, 0], target)
    assert result.distance / radius == pytest.approx(3 + normals[:, 0], abs=1e-12)
    assert result.point / radius == pytest.approx(normals, abs=1e-12)
    assert result.normal == pytest.approx(normals, abs=1e-6)


@pytest.mark.parametrize("radius", [1, 5000])
def test_a_ball_that_grazes_a_big_one(radius):
    ways = np.linspace(1.5, 4, 20) * radius
    starts = [pose([-way, radius + 0.5, 0]) for way in ways]
    result = mc.gjk.shapecast(mc.Sphere(0.5), mc.Sphere(radius), [9 * radius, 0, 0], starts)
    assert result.distance == pytest.approx(ways, rel=0, abs=1e-8)


def test_rays_onto_a_huge_box():
    rng, half = np.random.default_rng(4), 5000
    turn, origins = rotation(rng), rng.normal(size=(3000, 3))
    origins *= 3 * half / np.linalg.norm(origins, axis=1, keepdims=True)
    moves = 2 * (rng.uniform(-half, half, origins.shape) - origins)
    entries = (-np.sign(moves) * half - origins) / moves
    ways = entries.max(axis=1, keepdims=True) * moves
    box = mc.Box([half] * 3)
    result = mc.gjk.raycast(origins @ turn.T, moves @ turn.T, box, pose(linear=turn))
    assert np.abs(result.distance - np.linalg.norm(ways, axis=1)).max() < 1e-9
    assert np.abs(result.point @ turn - origins - ways).max() < 1e-9
    normals = -np.sign(moves) * np.eye(3)[entries.argmax(axis=1)]
    assert np.abs(result.normal @ turn - normals).max() < 1e-9


@pytest.mark.parametrize("radius", [0, 0.5])
def test_balls_onto_a_huge_cylinder(radius):
    rng, size = np.random.default_rng(5), 5000
    turn, angles = rotation(rng), rng.uniform(0, 7, 2000)
    normals = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) @ turn.T
    points = size * (normals + np.outer(rng.uniform(-1, 1, len(angles)), turn[:, 2]))
    moves = rng.uniform(-1, 1, normals.shape) - 2 * normals
    ball, cylinder, at = mc.Sphere(radius), mc.Cylinder(size, size), pose(linear=turn)
    centres = points + radius * normals
    result = mc.gjk.shapecast(ball, cylinder, 2 * moves, [*map(pose, centres - moves)], at)
    assert np.abs(result.distance - np.linalg.norm(moves, axis=1)).max() < 1e-8
    assert np.abs(result.point - points).max() < 1e-6
    assert np.abs(result.normal - normals).max() < 1e-6
    resting = mc.gjk.distance(ball, cylinder, [*map(pose, centres)], at)
    assert np.abs(resting.point_b - points).max() < 1e-8 * size


@pytest.mark.parametrize("corners", [3, 8])
def test_lattice_hulls_that_slide_along_faces_and_clip_edges(corners):
    """On small integers, a ray against the planes of the hulls' difference is exact."""
    rng = np.random.default_rng(corners)
    for _ in range(40):
        a, b = rng.integers(-2, 3, (2, corners, 3))
        difference = (b[:, None] - a).reshape(-1, 3)
        if np.linalg.matrix_rank(difference - difference[0]) < 3:
            continue
        starts = rng.integers(-5, 6, (100, 3))
        moves = (rng.choice(difference, 100) - starts) * rng.integers(0, 3, (100, 1))
        moves[::2] = rng.integers(-6, 7, (50, 3))
        result = mc.gjk.shapecast(mc.Hull(a), mc.Hull(b), moves, [*map(pose, starts)])
        assert result.distance == pytest.approx(entry_distance(starts, moves, difference), abs=1e-9)


def test_a_ray_onto_a_mirrored_ellipsoid():
    turn = rotation(np.random.default_rng(0))
    at = pose([1, 2, 3], turn @ np.diag([-2, 1, 0.5]))
    result = mc.gjk.raycast(at[:3, 3] + 5 * turn[:, 0], -10 * turn[:, 0], BALL, at)
    assert result.distance == pytest.approx(3)
    assert result.normal == pytest.approx(turn[:, 0], abs=1e-6)


@pytest.mark.parametrize("start", [0, 0.5, 2])
@pytest.mark.parametrize("move", [-5, 0, 5])
def test_a_cast_that_starts_in_contact(start, move):
    result = mc.gjk.shapecast(BALL, CUBE, [move, 0, 0], pose([start, 0, 0]))
    assert result and result.distance == 0 and not result.normal.any()
    assert np.abs(result.point).max() <= 1 + 1e-12
    assert np.linalg.norm(result.point - [start, 0, 0]) <= 1 + 1e-12


def test_without_motion_a_cast_is_intersects():
    for case in convex_pairs(3, 270):
        a, b = build(case.a), build(case.b)
        still = mc.gjk.shapecast(a, b, [0, 0, 0], case.pose_a, case.pose_b)
        assert still.hit == mc.gjk.intersects(a, b, case.pose_a, case.pose_b).hit


def test_a_tolerance_widens_what_hits_but_does_not_move_the_contact():
    origins = [[-5, 0, 0], [-5, 1.05, 0], [-5, 1.15, 0]]
    for shape in (BALL, CUBE, mc.Cylinder(1, 1)):
        result = mc.gjk.raycast(origins, [10, 0, 0], shape, tolerance=0.1)
        assert result.hit.tolist() == [True, True, False]
        assert result.distance[0] == pytest.approx(4, abs=1e-12)


def test_a_near_miss_within_the_tolerance_is_placed_where_it_is_nearest():
    result = mc.gjk.raycast([-5, 1.05, 0], [10, 0, 0], BALL, tolerance=0.1)
    assert result.distance == pytest.approx(5, abs=1e-6)
    assert result.point == pytest.approx([0, 1, 0], abs=1e-6)


def test_a_shallow_approach_that_only_clips_an_edge():
    a = np.array([[2, 0, 1], [1, 0, -2], [0, -1, 2]])
    b = np.array([[-1, -2, 2], [2, 1, 2], [-1, 1, 2]]) * 1000
    starts, moves = np.array([[-4000, -5000, -4000]]), np.array([[8998, 9000, 12004]])
    expected = entry_distance(starts, moves, (b[:, None] - a).reshape(-1, 3))
    result = mc.gjk.shapecast(mc.Hull(a), mc.Hull(b), moves, pose(starts[0]))
    assert result.distance == pytest.approx(expected, rel=0, abs=1e-6)


def test_reported_cubes_head_on():
    given = REPORTED["cubes_head_on"]["input"]
    a, b, move = given["a"], given["b"], np.subtract(given["translation_a"], given["translation_b"])
    boxes = mc.Box(a["half_extents"]), mc.Box(b["half_extents"])
    result = mc.gjk.shapecast(*boxes, move, a["pose"], b["pose"])
    expected = REPORTED["cubes_head_on"]["expected"]
    assert result.distance / np.linalg.norm(move) == pytest.approx(expected["toi"], abs=1e-12)
    assert -result.normal == pytest.approx(expected["normal_a_to_b"], abs=1e-9)


def test_a_ray_that_is_not_finite_misses():
    origins = [[np.nan, 0, 0], [0, 0, 0], [0, 0, 0.5]]
    result = mc.gjk.raycast(origins, [[1, 0, 0], [np.inf, 0, 0], [1, 0, 0]], BALL)
    assert result.distance.tolist() == [np.inf, np.inf, 0]
    assert np.isnan(result.point[:2]).all() and result.point[2].tolist() == origins[2]
    assert not mc.gjk.raycast(origins[0], [1, 0, 0], BALL)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mc.gjk.shapecast(BALL, CUBE, [np.inf, 0, 0]), "displacement"),
        (lambda: mc.gjk.shapecast_simple(BALL, CUBE, None), "displacement"),
        (lambda: mc.gjk.raycast([0, 0], [1, 0, 0], BALL), "origin"),
        (lambda: mc.gjk.raycast([1e300, 0, 0], [1, 0, 0], BALL), "origin"),
        (lambda: mc.gjk.raycast(np.ones((2, 3)), np.ones((4, 3)), BALL), "origin"),
        (lambda: mc.gjk.raycast([0, 0, 0], [1, 0, 0], None), "shape must be"),
        (lambda: mc.gjk.raycast([0, 0, 0], [1, 0, 0], BALL, np.zeros((4, 4))), "pose is"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(mc.ArgumentError, match=message):
        call()
