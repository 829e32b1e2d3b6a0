import pytest

import meshclash as mc
from meshclash.validation.motion.matrix import collision_matrix
from oracles.mechanisms import box, lidded_box


def verdicts(scene, samples):
    entries = collision_matrix(scene, samples, lambda step: None)
    return {(entry.a, entry.b): (entry.verdict, entry.sampled) for entry in entries}


def test_only_what_sampling_decided_is_marked():
    scene = lidded_box(
        mc.Part("wire", box([40, -10, 70], [40.1, 70, 70.1])),
        mc.Part("pin", box([-2, -10, -2], [2, 70, 2])),
        mc.Part("flag", box([0, 100, 0], [10, 101, 10])),
    )
    slide = {"axis": [0, 1, 0], "lower": 0, "upper": 1, "parent": "hinge"}
    scene.add_joint(mc.Joint("slide", "prismatic", moves="flag", mounted_on="lid", **slide))
    scene.ignored.add(frozenset(("base", "lid")))
    found = verdicts(scene, 3)
    assert found["lid", "flag"] == ("adjacent", False)
    assert found["base", "pin"] == ("always", False)
    assert found["lid", "pin"] == ("always", True)
    assert found["base", "wire"] == found["base", "lid"] == ("never", False)
    assert found["base", "flag"] == ("never", True)
    assert found["lid", "wire"] == ("sometimes", False)  # the three samples miss it


def test_a_slide_needs_limits():
    scene = lidded_box()
    scene.add_joint(mc.Joint("lift", "prismatic", moves="base", axis=[0, 0, 1]))
    with pytest.raises(mc.ArgumentError, match="limits of the prismatic joint 'lift'"):
        verdicts(scene, 3)


def test_limits_of_many_turns_are_proved_by_one():
    scene = mc.Scene(
        [mc.Part("fan", box([1, 0, 0], [2, 1, 1])), mc.Part("hub", box([0] * 3, [0.5] * 3))]
    )
    scene.add_joint(
        mc.Joint("spin", "revolute", moves="fan", axis=[0, 0, 1], lower=-1e16, upper=1e16)
    )
    assert verdicts(scene, 3) == {("fan", "hub"): ("never", False)}
