"""What all the primitive queries share: stacks, 2D, odd arrays and bad arguments."""

import dataclasses
import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest

import meshclash as mc
from meshclash import geometry
from meshclash.geometry import batch
from meshclash.kernel.results import Frozen, HitResult

BOX = [[0, 0, 0], [1, 1, 1]]
X = [1, 0, 0]


def argument(name, query, rng, count, dimensions):
    """A stack of small whole numbers that suits the parameter."""

    def draw(*item):
        return rng.integers(-3, 4, (count, *item)).astype(float)

    if name == "bounds" or query == "aabb_aabb":
        return np.sort(draw(2, dimensions), axis=1)
    if name == "triangle" or (name in ("a", "b") and ("axis" in query or "triangle" in query)):
        return draw(3, dimensions)
    if name.startswith(("radius", "offset")):
        return abs(draw())
    if name.startswith(("normal", "half_extents")):
        return abs(draw(dimensions)) + 1
    return draw(dimensions)


def arguments(query, count, dimensions):
    rng, dimensions = np.random.default_rng(1), ONLY_IN.get(query, dimensions)
    parameters = inspect.signature(getattr(geometry, query)).parameters.values()
    required = [p.name for p in parameters if p.default is p.empty]
    return {name: argument(name, query, rng, count, dimensions) for name in required}


def ask(query, given):
    result = getattr(geometry, query)(**given)
    return dataclasses.asdict(result) if dataclasses.is_dataclass(result) else {"value": result}


QUERIES = [name for name in geometry.__all__ if name.islower()]
ONLY_IN = {"orient2d": 2, "orient3d": 3, "ray_triangle": 3}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("query", QUERIES)
def test_a_stack_answers_as_its_items_do(query, dimensions, monkeypatch):
    monkeypatch.setattr(batch, "_CHUNK", 5)
    given = arguments(query, 12, dimensions)
    stacked = ask(query, given)
    for i in range(12):
        single = ask(query, {name: stack[i].tolist() for name, stack in given.items()})
        np.testing.assert_equal(single, {name: values[i] for name, values in stacked.items()})
        assert not any(isinstance(value, np.generic) for value in single.values())
    odd = {n: np.asfortranarray(a.reshape(3, 4, *a.shape[1:]), "f4") for n, a in given.items()}
    for name, values in ask(query, odd).items():
        np.testing.assert_equal(values, stacked[name].reshape(3, 4, *stacked[name].shape[1:]))
    for name, values in ask(query, {name: stack[:0] for name, stack in given.items()}).items():
        assert values.shape == (0, *stacked[name].shape[1:])


@pytest.mark.parametrize("query", QUERIES)
def test_a_nan_is_named_or_is_a_ray_that_misses(query):
    for name in arguments(query, 1, 3):
        given = arguments(query, 3, 3)
        given[name][2] = np.nan
        if query.startswith("ray_") and name in ("origin", "direction"):
            assert not ask(query, given)["hit"][2]
        else:
            with pytest.raises(mc.ArgumentError, match=rf"^{name}\[2"):
                ask(query, given)


@pytest.mark.parametrize("scale", [2.0**-290, 2.0**290])
@pytest.mark.parametrize("query", QUERIES)
def test_the_ends_of_the_range_give_the_same_answers_scaled(query, scale):
    given = arguments(query, 300, 3)
    scaled = {name: a if name.startswith("normal") else scale * a for name, a in given.items()}
    expected = ask(query, given)
    for name, values in ask(query, scaled).items():
        if name in ("point", "point_a", "distance", "gap", "bounds"):
            np.testing.assert_allclose(values / scale, expected[name], atol=1e-12, err_msg=name)
        elif name in ("hit", "kind", "t", "t_a", "t_exit", "barycentric"):
            np.testing.assert_array_equal(values, expected[name], err_msg=name)


@pytest.mark.parametrize("query", QUERIES)
def test_results_are_exported_frozen_dataclasses_that_pickle(query):
    function = getattr(geometry, query)
    result = function(**{name: stack[0] for name, stack in arguments(query, 1, 3).items()})
    if isinstance(result, bool | int | float):
        return
    kind, fields = type(result), dataclasses.asdict(result)
    assert kind is getattr(geometry, kind.__name__) is inspect.signature(function).return_annotation
    assert isinstance(result, HitResult if "hit" in fields else Frozen)
    assert bool(result) is fields.get("hit", True)
    for copy in pickle.loads(pickle.dumps(result)), dataclasses.replace(result):
        np.testing.assert_equal(dataclasses.asdict(copy), fields)
    for name in fields:
        assert f"{name}=" in repr(result)
        with pytest.raises(AttributeError):
            setattr(result, name, 0)


def test_stacks_broadcast_into_a_table():
    a, b = np.random.default_rng(2).integers(9, size=(2, 5, 2))
    table = geometry.distance_squared(a[:, None], b)
    assert np.array_equal(table, ((a[:, None] - b) ** 2).sum(axis=-1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: geometry.distance_squared([1, 2, 3, 4], X), "a must be 2D or 3D"),
        (lambda: geometry.distance_squared(1, X), "a must be 2D or 3D"),
        (lambda: geometry.distance_squared([1, 2], X), r"b must have shape \(2,\)"),
        (lambda: geometry.distance_squared([X] * 2, [X] * 3), "do not broadcast"),
        (lambda: geometry.distance_squared(X, None), "b must be real numbers"),
        (lambda: geometry.point_sphere(X, X, -1), "radius must be 0 or more"),
        (lambda: geometry.closest_on_plane(X, [X, [0, 0, 0]], 1), r"normal\[1\] must not be zero"),
        (lambda: geometry.closest_on_aabb(X, BOX[::-1]), "bounds is inverted"),
        (lambda: geometry.ray_aabb(X, X, BOX, t_max=np.nan), "t_max must be 0 or more"),
        (lambda: geometry.obb_obb(X, X, np.diag([1, 0, 1, 1])), "pose_a is singular"),
        (lambda: geometry.obb_obb(X, X, None, np.ones((4, 4))), "pose_b is not affine"),
        (lambda: bool(geometry.aabb_aabb([BOX], BOX)), "look at its .hit"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(mc.ArgumentError, match=message):
        call()


def test_a_kernel_module_loads_none_of_the_queries():
    code = "import sys, meshclash.geometry.slabs; print('meshclash.geometry.batch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
