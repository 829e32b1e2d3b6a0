import math
import pickle

import numpy as np
import pytest

import meshclash as mc
from oracles.convex import pose, rotation


def ellipsoid(direction, radii):
    x, y, z = direction[0] * radii[0], direction[1] * radii[1], direction[2] * radii[2]
    size = math.sqrt(x * x + y * y + z * z)
    return x * radii[0] / size, y * radii[1] / size, z * radii[2] / size


def test_an_ellipsoid_is_a_scaled_sphere():
    rng, radii, box = np.random.default_rng(0), [1.0, 2.0, 0.5], mc.Box([1, 0.5, 0.25])
    egg = pickle.loads(pickle.dumps(mc.SupportShape(ellipsoid, radii)))
    poses = [pose(rng.normal(size=3) * 1.5, rotation(rng)) for _ in range(100)]
    scale = pose(linear=np.diag(radii))
    expected = mc.gjk.distance(mc.Sphere(1), box, scale, poses).signed_distance
    assert expected.min() < 0 < expected.max()
    assert mc.gjk.distance(egg, box, None, poses).signed_distance == pytest.approx(
        expected, abs=1e-8
    )
    assert mc.gjk.raycast([0, 5, 0], [0, -9, 0], egg).distance == pytest.approx(3)
    assert egg.bounds.tolist() == [[-1, -2, -0.5], radii]
    assert np.linalg.norm(egg.vertices / radii, axis=1) == pytest.approx(1)


def test_a_function_may_return_an_array_and_take_no_parameters():
    cube = mc.SupportShape(lambda direction, _: np.sign(direction))
    assert mc.gjk.distance(cube, mc.Sphere(1), None, pose([5, 0.5, 0])).distance == pytest.approx(3)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (None, "must take"),
        (lambda direction: direction, "must take"),
        (lambda direction, _: (direction[0], direction[1]), "three numbers"),
        (lambda direction, _: direction[:2], "fails"),
        (lambda direction, _: (-direction[0], direction[1], direction[2]), "farthest"),
        (ellipsoid, "fails"),  # it reads parameters that it was not given
    ],
)
def test_bad_functions_are_refused(function, message):
    with pytest.raises(mc.ArgumentError, match=message):
        mc.SupportShape(function)


def test_a_function_that_fails_during_a_query():
    def brittle(direction, _):
        if abs(direction[0] - 0.6) < 1e-9:
            raise ValueError
        return direction

    arguments = {"a": mc.SupportShape(brittle), "b": mc.Sphere(1), "pose_b": pose([3, 4, 0])}
    for query in (mc.gjk.intersects, mc.gjk.distance):
        with pytest.raises(mc.ArgumentError, match="support function failed"):
            query(**arguments)
    with pytest.raises(mc.ArgumentError, match="support function failed"):
        mc.gjk.shapecast(displacement=[1, 0, 0], **arguments)
    with pytest.raises(mc.ArgumentError, match="support function failed"):
        arguments["a"].support([3, 4, 0])
