"""`Scene.collides` against `mc.intersects` on posed scenes, and the choice of pairs."""

import numpy as np
import pytest

import meshclash as mc
from oracles.mechanisms import box, random_mechanism


def slider(*parts):
    scene = mc.Scene(mc.Part(name, mesh) for name, mesh in zip("abcd", parts))
    scene.add_joint(mc.Joint("x", "prismatic", moves="a", axis=[1, 0, 0]))
    return scene


@pytest.mark.parametrize("seed", range(3))
def test_each_verdict_is_that_of_intersects(seed):
    scene = random_mechanism(seed)
    configurations = np.random.default_rng(seed).uniform(-2, 2, (40, 4))
    expected = np.array(
        [
            [
                mc.intersects(posed[a].mesh, posed[b].mesh, posed[a].pose, posed[b].pose)
                for a, b in scene.checked_pairs()
            ]
            for posed in map(scene.posed, configurations)
        ]
    )
    assert 0 < expected.mean() < 0.5
    assert np.array_equal(scene.collides(configurations, each_pair=True), expected)
    assert np.array_equal(scene.collides(configurations), expected.any(axis=1))


@pytest.mark.parametrize("inner_first", [True, False])
def test_touching_and_containment_are_exact(inner_first):
    small, large = box([-1] * 3, [1] * 3), box([-4] * 3, [4] * 3)
    scene = slider(small, large) if inner_first else slider(large, small)
    assert scene.collides({"x": [0, 2, 4, 5, 5 + 2**-48]}).tolist() == [True] * 4 + [False]


def test_a_part_in_a_void_is_clear():
    outer, void = box([-5] * 3, [5] * 3), box([-4] * 3, [4] * 3)
    faces = np.concatenate([outer.faces, void.faces[:, ::-1] + 8])
    hollow = mc.Mesh(np.concatenate([outer.vertices, void.vertices]), faces)
    scene = slider(box([-0.1] * 3, [0.1] * 3), hollow)
    assert scene.collides({"x": [0, 3, 4, 4.5, 6]}).tolist() == [False, False, True, True, False]


def test_one_or_many():
    scene = slider(box([0] * 3, [1] * 3), box([2, 0, 0], [3, 1, 1]))
    assert scene.collides([1.5]) is True and scene.collides({}) is False
    assert scene.collides([{"x": 2}, {}]).tolist() == [True, False]
    assert scene.collides(np.empty((0, 1))).shape == (0,)
    assert scene.collides(np.zeros((2, 3, 1), np.float32), pairs=[]).shape == (2, 3)
    many = np.linspace(0, 4, 5000)
    assert np.array_equal(scene.collides(many[:, None]), (many >= 1) & (many <= 3))


def test_default_pairs_follow_the_scene():
    scene = mc.Scene(
        mc.Part(name, box([0] * 3, [1] * 3)) for name in ("base", "cell", "arm", "tool")
    )
    assert scene.checked_pairs() == [] and not scene.collides([])
    scene.add_joint(
        mc.Joint("turn", "continuous", moves="arm", mounted_on="base", axis=[0, 0, 1]),
        mc.Joint("flange", "fixed", moves="tool", parent="turn"),
    )
    assert scene.checked_pairs() == [("base", "tool"), ("cell", "arm"), ("cell", "tool")]
    scene.ignored.add(frozenset(["too*", "cell"]))
    assert scene.checked_pairs() == [("base", "tool"), ("cell", "arm")]
    scene.remove("base")
    assert scene.checked_pairs() == [("cell", "arm")] and scene.collides([0])
    scene.move("cell", np.diag([1, 1, -1, 1]) - np.eye(4, k=3) * 5)
    assert not scene.collides([0])


def test_given_pairs_are_patterns_in_their_own_order():
    scene = slider(*[box([0] * 3, [1] * 3)] * 3)
    assert scene.checked_pairs([("c", "*"), ("a", "c")]) == [("c", "a"), ("c", "b")]
    for pairs, cause in [
        ([("a", "z")], "no part"),
        (["ab"], "two names"),
        ([("a", "a")], "itself"),
    ]:
        with pytest.raises(mc.ArgumentError, match=cause):
            scene.collides([0], pairs)
