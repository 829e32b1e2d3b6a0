import pickle

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import meshclash as mc
from oracles.convex import build, clearance, pose, rotation, support_value
from oracles.corpus import REPORTED
from oracles.hard_cases import convex_pairs

BALL, CUBE = mc.Sphere(1), mc.Box([1, 1, 1])
PROBES = np.random.default_rng(0).normal(size=(20, 3))
PROBES /= np.linalg.norm(PROBES, axis=1, keepdims=True)


def assert_certified(a, b, pose_a, pose_b, result, tolerance):
    """The normal attains the signed distance, and each point is of its own shape."""
    attained = clearance(a, b, pose_a, pose_b, result.normal)
    assert attained == pytest.approx(result.signed_distance, abs=tolerance)
    assert np.linalg.norm(result.normal) == pytest.approx(1)
    for shape, at, point in ((a, pose_a, result.point_a), (b, pose_b, result.point_b)):
        assert all(
            point @ probe <= support_value(shape, at, probe) + tolerance for probe in PROBES[:4]
        )
    span = result.point_b - result.point_a
    assert span @ result.normal == pytest.approx(result.signed_distance, abs=tolerance)
    assert np.linalg.norm(span) == pytest.approx(abs(result.signed_distance), abs=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_hard_pairs(seed):
    for case in convex_pairs(seed, 450):
        arguments = build(case.a), build(case.b), case.pose_a, case.pose_b
        contact, result = mc.gjk.intersects(*arguments), mc.gjk.distance(*arguments)
        assert result.signed_distance == pytest.approx(case.distance, abs=1e-7), case
        assert result.converged or case.family == "concentric", case
        assert_certified(*arguments, result, 1e-6)
        if case.family != "tiny_gap":
            assert contact.hit == (result.distance == 0) == (case.distance <= 0), case
        if not contact:
            assert clearance(*arguments, contact.vector) > 0


@pytest.mark.parametrize("scale", [1e-80, 1e-9, 1e9, 1e80])
def test_any_unit_of_length(scale):
    transform = pose(linear=scale * np.eye(3))
    for case in convex_pairs(3, 180):
        result = mc.gjk.distance(
            build(case.a), build(case.b), transform @ case.pose_a, transform @ case.pose_b
        )
        assert result.signed_distance / scale == pytest.approx(case.distance, abs=1e-7), case
    shapes = mc.Cone(scale, scale), mc.Capsule(scale, scale)
    result = mc.gjk.distance(*shapes, None, pose([0, 0, 4 * scale]))
    assert result.distance / scale == pytest.approx(1)


def test_touching_far_from_the_origin():
    far = pose([2.0**40, -(2.0**39), 2.0**38])
    for case in convex_pairs(4, 900):
        if case.family == "touching":
            shapes = build(case.a), build(case.b)
            pose_a, pose_b = far @ case.pose_a, far @ case.pose_b
            assert mc.gjk.intersects(*shapes, pose_a, pose_b)
            result = mc.gjk.distance(*shapes, pose_a, pose(case.normal / 1024) @ pose_b)
            assert result.distance == pytest.approx(1 / 1024, abs=1e-8)


def test_scaled_sheared_and_mirrored_poses():
    rng = np.random.default_rng(5)
    for case in convex_pairs(5, 360):
        if case.family == "size_ratio":
            continue
        a, b = build(case.a), build(case.b)
        transform = pose(rng.normal(size=3), rng.normal(size=(3, 3)))
        pose_a, pose_b = transform @ case.pose_a, transform @ case.pose_b
        result = mc.gjk.distance(a, b, pose_a, pose_b)
        assert_certified(a, b, pose_a, pose_b, result, 1e-6)
        assert all(
            clearance(a, b, pose_a, pose_b, n) < result.signed_distance + 1e-7 for n in PROBES
        )
        if case.family != "tiny_gap":  # an affine map preserves intersection
            assert mc.gjk.intersects(a, b, pose_a, pose_b).hit == (case.distance <= 0)


def test_deep_overlaps_of_hulls_match_their_difference():
    rng = np.random.default_rng(6)
    for index in range(100):
        a, b = rng.integers(-2, 3, (2, 20, 3)) if index % 2 else rng.normal(size=(2, 20, 3))
        depth = -ConvexHull((a[:, None] - b).reshape(-1, 3)).equations[:, 3].max()
        result = mc.gjk.distance(mc.Hull(a), mc.Hull(b))
        assert result.converged and result.depth == pytest.approx(depth, abs=1e-9)
        assert_certified(mc.Hull(a), mc.Hull(b), pose(), pose(), result, 1e-9)


def test_reported_cube_on_the_diagonal():
    case = REPORTED["cube_on_diagonal"]
    a, b = case["input"]["a"], case["input"]["b"]
    result = mc.gjk.distance(
        mc.Box(a["half_extents"]), mc.Box(b["half_extents"]), a["pose"], b["pose"]
    )
    assert result.depth == pytest.approx(case["expected"]["penetration_depth"], abs=1e-9)
    assert result.normal.round(9).tolist() in case["expected"]["normal_a_to_b_any_of"]


def test_coincident_shapes():
    assert mc.gjk.distance(BALL, BALL).depth == 2
    assert mc.gjk.distance(CUBE, CUBE).depth == pytest.approx(2)
    assert mc.gjk.distance(mc.Sphere(0), mc.Hull([0, 0, 0])).signed_distance == 0
    assert mc.gjk.intersects(mc.Sphere(0), mc.Hull([0, 0, 0]))


def test_an_unproved_depth_says_so():
    """All directions across the axis give the same depth, so EPA cannot rule out a smaller one."""
    result = mc.gjk.distance(mc.Cylinder(1, 5), BALL)
    assert not result.converged
    assert result.depth == pytest.approx(2, abs=1e-9)
    assert mc.gjk.distance(mc.Cylinder(1, 5), BALL, tolerance=1e-3).converged


@pytest.mark.parametrize("shape", [BALL, CUBE, mc.Cylinder(1, 1)], ids=repr)
def test_the_tolerance_is_a_sharp_threshold(shape):
    poses = [pose([2 + gap, 0, 0]) for gap in (0, 0.000999, 0.001001)]
    arguments = {"a": shape, "b": shape, "pose_b": poses, "tolerance": 0.001}
    assert mc.gjk.intersects(**arguments).hit.tolist() == [True, True, False]
    assert (mc.gjk.distance(**arguments).distance == 0).tolist() == [True, True, False]
    assert mc.gjk.shapecast(displacement=[0, 0, 0], **arguments).hit.tolist() == [True, True, False]
    assert mc.gjk.intersects(shape, shape, None, poses, tolerance=0).hit.tolist() == [1, 0, 0]


def test_a_guess_shortens_the_search_and_changes_no_answer():
    rng, steps = np.random.default_rng(7), []
    for case in convex_pairs(7, 450):
        shapes = build(case.a), build(case.b)
        wild = mc.gjk.distance(*shapes, case.pose_a, case.pose_b, guess=rng.normal(size=3))
        assert wild.signed_distance == pytest.approx(case.distance, abs=1e-7)
        if case.distance > 1e-3:
            guess = mc.gjk.intersects(*shapes, case.pose_a, case.pose_b).vector
            moved = pose(rng.uniform(-5e-4, 5e-4, 3)) @ case.pose_b
            warm = mc.gjk.intersects(*shapes, case.pose_a, moved, guess=guess)
            assert not warm
            steps.append(warm.iterations)
    assert np.median(steps) == 1


def test_stacks_answer_as_single_calls_do_on_any_number_of_threads():
    rng = np.random.default_rng(8)
    poses = np.array([pose(rng.normal(size=3) * 2, rotation(rng)) for _ in range(600)])
    movers = np.array([pose(), pose([1, 0, 0])])[:, None]
    cone = mc.Cone(1, 1)
    try:
        mc.set_threads(3)
        stack = mc.gjk.distance(cone, CUBE, movers, poses)
    finally:
        mc.set_threads(None)
    assert stack.normal.shape == (2, 600, 3)
    for index in range(0, 600, 25):
        single = mc.gjk.distance(cone, CUBE, movers[1, 0], poses[index])
        for name in ("distance", "depth", "vector", "point_a", "point_b", "iterations"):
            assert np.array_equal(getattr(single, name), getattr(stack, name)[1, index])
    assert mc.gjk.distance(cone, CUBE, None, np.empty((0, 4, 4))).point_a.shape == (0, 3)
    assert mc.gjk.intersects(cone, CUBE, None, poses[:1]).hit.shape == (1,)


def test_any_kind_of_array():
    at = pose([5, 0, 0])
    for form in (
        at.tolist(),
        at.astype(np.int8),
        np.asfortranarray(at),
        np.broadcast_to(at, (4, 4)),
    ):
        assert mc.gjk.distance(BALL, CUBE, None, form).distance == 3


def test_results_are_frozen_and_can_be_pickled():
    result = pickle.loads(pickle.dumps(mc.gjk.distance(BALL, CUBE, None, pose([5, 0, 0]))))
    result.point_a[:] = 7
    assert result.point_a.tolist() == [1, 0, 0]
    assert "signed_distance=3.0" in repr(result)
    for name in "distance", "anything":
        with pytest.raises(AttributeError):
            setattr(result, name, 1)
    with pytest.raises(mc.ArgumentError, match="neither true nor false"):
        bool(mc.gjk.intersects(BALL, CUBE, [pose()] * 2))


@pytest.mark.parametrize("query", [mc.gjk.intersects, mc.gjk.distance])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": "ball"}, "a must be a convex shape"),
        ({"b": mc.Sphere}, "b must be a convex shape"),
        ({"b": mc.Mesh(np.eye(3), [[0, 1, 2]])}, "b must be a convex shape"),
        ({"pose_a": np.eye(3)}, "pose_a must have shape"),
        ({"pose_a": pose([np.nan, 0, 0])}, r"pose_a\[0, 3\] is nan"),
        ({"pose_b": pose([1, 2, 3]).T}, "pose_b is not affine"),
        ({"pose_b": [pose()] * 900 + [np.diag([1, 0, 1, 1])]}, r"pose_b\[900\] is singular"),
        ({"pose_a": [pose()] * 2, "pose_b": [pose()] * 3}, "do not broadcast"),
        ({"tolerance": -1.0}, "tolerance"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"guess": [np.inf, 0, 0]}, "guess"),
    ],
)
def test_bad_arguments_are_named(query, arguments, message):
    with pytest.raises(mc.ArgumentError, match=message):
        query(**{"a": BALL, "b": CUBE, **arguments})
