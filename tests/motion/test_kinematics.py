"""Posing against matrix exponentials, and joints through each way of copying or moving a scene."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import meshclash as mc
from meshclash.files.combining import combine
from meshclash.files.options import LoadOptions
from oracles.mechanisms import placed, poses_by_exponentials, poses_of, random_mechanism
from oracles.soups import random_rotation

Q = np.array([0.4, -2.0, 5.0, 1.0])


@pytest.fixture
def scene():
    return random_mechanism(1)


def close(actual, expected):
    return np.allclose(actual, expected, rtol=1e-11, atol=1e-11)


def test_posing_matches_matrix_exponentials(scene):
    assert list(scene.joints) == ["C", "A", "B", "G"]
    assert close(poses_of(scene.posed(Q)), poses_by_exponentials(scene, Q))
    assert close(poses_of(scene.posed({"A": 1})), poses_by_exponentials(scene, [0, 1, 0, 0]))


def test_values_are_absolute_on_a_posed_scene(scene):
    posed = scene.posed(Q)
    assert [joint.value for joint in posed.joints.values()] == Q.tolist()
    assert close(poses_of(posed.posed({"G": 2})), poses_of(scene.posed({"G": 2})))
    assert posed.posed(Q).parts == posed.parts


def test_a_posed_scene_shares_what_did_not_move(scene):
    before = poses_of(scene)
    posed = scene.posed(Q)
    assert posed["ground"] is scene["ground"] and posed["a"].mesh is scene["a"].mesh
    assert np.array_equal(poses_of(scene), before)


def test_copies_and_pickles_keep_the_joints(scene):
    for twin in (scene.copy(), pickle.loads(pickle.dumps(scene))):
        assert twin.all_joints == scene.all_joints
        twin.add_joint(mc.Joint("more", "fixed"))
    assert "more" not in scene.all_joints


@pytest.mark.parametrize("scale", [1, 25.4, -3])
def test_posing_commutes_with_a_similarity(scene, scale):
    pose = placed([1, 2, 3], scale * random_rotation(np.random.default_rng(0)))
    moved = scene.transformed(pose).posed(Q * [abs(scale), 1, 1, 1])
    assert close(poses_of(moved), pose @ poses_of(scene.posed(Q)))


def test_joints_cannot_be_scaled_unevenly(scene):
    with pytest.raises(mc.ArgumentError, match="scaled unevenly"):
        scene.transformed(np.diag([1, 2, 1, 1]))


def test_combining_renames_converts_and_turns_joints(scene):
    first = scene.transformed(np.diag([1000, 1000, 1000, 1]))
    first.units, first.up, scene.up = "mm", "y", "z"
    both = combine([first, scene], LoadOptions(align_up=True))
    assert list(both.joints) == ["C", "A", "B", "G", "C_1", "A_1", "B_1", "G_1"]
    to_first = placed(0, [[1000, 0, 0], [0, 0, 1000], [0, -1000, 0]])
    posed = poses_of(both.posed([0, 0, 0, 0, *Q * [1000, 1, 1, 1]]))
    assert close(posed[:8], poses_of(first.posed()))
    assert close(posed[8:], to_first @ poses_of(scene.posed(Q)))


def test_a_removed_part_still_carries_the_chain(scene):
    expected = scene.posed(Q)["c"].pose
    scene.remove("b")
    assert np.array_equal(scene.posed(Q)["c"].pose, expected)


def test_the_bodies_of_a_split_part_move_with_it(scene):
    bodies = [replace(scene["g"], name=name, metadata={"body_of": "g"}) for name in "xy"]
    posed = scene.with_parts([*scene.parts[:-1], *bodies]).posed(Q)
    assert np.array_equal(posed["y"].pose, scene.posed(Q)["g"].pose)


def test_a_scene_file_keeps_the_joints_and_where_they_stand(scene, tmp_path):
    scene.add_joint(mc.Joint("H", "prismatic", axis=[1, 1, 0], upper=2, mounted_on="a"))
    posed, path = scene.posed([*Q, 1]), tmp_path / "arm.meshclash.json"
    mc.save(posed, path)
    assert json.loads(path.read_text())["version"] == 2
    assert mc.load(path).all_joints == posed.all_joints
    assert mc.load(path, units="mm").joints["H"].upper == 2000
    posed.remove("a")
    mc.save(posed, path)
    assert mc.load(path).all_joints["A"].moves == ()


def test_a_loop_in_a_scene_file_is_a_load_error(scene, tmp_path):
    mc.save(scene, path := tmp_path / "arm.meshclash.json")
    document = json.loads(path.read_text())
    document["joints"][1]["parent"] = "C"
    path.write_text(json.dumps(document))
    with pytest.raises(mc.LoadError, match="loop through parent"):
        mc.load(path)
