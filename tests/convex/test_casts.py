import numpy as np
import pytest

import meshclash as mc
from oracles.convex import build, height, pose, rotation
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
            assert point @ normal == pytest.approx(height(b, case.pose_b, normal), abs=1e-7)


def test_grazing_counts():
    for case, tangent, _ in approaches(2):
        start = pose(-3 * tangent) @ case.pose_a
        starts = [start, pose(-1e-6 * case.normal) @ start]
        result = mc.gjk.shapecast(build(case.a), build(case.b), 6 * tangent, starts, case.pose_b)
        assert result.hit.tolist() == [True, False], case
        assert result.distance[0] < 3 + 1e-6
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


def test_a_tolerance_widens_the_verdict_but_pads_nothing():
    origins = [[-5, 0, 0], [-5, 1.05, 0], [-5, 1.15, 0]]
    for shape in (BALL, CUBE, mc.Cylinder(1, 1)):
        result = mc.gjk.raycast(origins, [10, 0, 0], shape, tolerance=0.1)
        assert result.hit.tolist() == [True, True, False]
        assert result.distance[0] == pytest.approx(4, abs=1e-12)


def test_reported_cubes_head_on():
    given = REPORTED["cubes_head_on"]["input"]
    a, b, move = given["a"], given["b"], np.subtract(given["translation_a"], given["translation_b"])
    boxes = mc.Box(a["half_extents"]), mc.Box(b["half_extents"])
    result = mc.gjk.shapecast(*boxes, move, a["pose"], b["pose"])
    expected = REPORTED["cubes_head_on"]["expected"]
    assert result.distance / np.linalg.norm(move) == pytest.approx(expected["toi"], abs=1e-12)
    assert -result.normal == pytest.approx(expected["normal_a_to_b"], abs=1e-9)


def test_a_ray_that_is_not_finite_meets_nothing():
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
