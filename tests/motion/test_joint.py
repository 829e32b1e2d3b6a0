"""Joints, the trees that they form, and configurations: what is refused, and with which words."""

import math

import numpy as np
import pytest

import meshclash as mc
from oracles.mechanisms import box, random_mechanism

Z = [0, 0, 1]


@pytest.fixture
def scene():
    return mc.Scene(mc.Part(name, box([0, 0, 0], [1, 1, 1])) for name in ("arm", "arm_tip", "lid"))


@pytest.mark.parametrize(
    "kind, options, cause",
    [
        ("ball", {}, "kind must be one of revolute"),
        ("revolute", {"axis": None}, "needs an axis"),
        ("revolute", {"axis": [0, 0, 0]}, "axis is zero"),
        ("prismatic", {"axis": [0, math.nan, 1]}, r"axis\[1\] is nan"),
        ("revolute", {"point": [1, 2]}, "point must have shape"),
        ("revolute", {"lower": 1, "upper": 0}, "lower limit 1.0 is above"),
        ("revolute", {"upper": math.nan}, "upper is nan"),
        ("continuous", {"upper": 1}, "no limits"),
        ("fixed", {"mimic": "other"}, "cannot mimic"),
        ("revolute", {"multiplier": 2}, "need mimic"),
        ("revolute", {"moves": 3}, "moves must be a pattern"),
    ],
)
def test_a_bad_joint_is_named_with_the_cause(kind, options, cause):
    with pytest.raises(mc.ArgumentError, match=f"joint 'hinge': .*{cause}"):
        mc.Joint("hinge", kind, **{"axis": Z} | options)


@pytest.mark.parametrize(
    "first, second, cause",
    [
        ({"parent": "b"}, {"parent": "a"}, "loop through parent: '.' -> '.' -> '.'"),
        ({"parent": "a"}, {}, "loop through parent: 'a' -> 'a'"),
        ({"mimic": "b"}, {"mimic": "a"}, "loop through mimic"),
        ({"parent": "c"}, {}, "parent of joint 'a': there is no joint named 'c'"),
        ({"moves": "arm*"}, {"moves": "arm_tip"}, "'arm_tip' is moved by two unrelated joints"),
        ({"moves": "lidd"}, {}, "joint 'a': .* did you mean 'lid'"),
    ],
)
def test_joints_that_form_no_tree_are_refused_together(scene, first, second, cause):
    joints = (mc.Joint(n, "revolute", axis=Z, **o) for n, o in zip("ab", (first, second)))
    with pytest.raises(mc.ArgumentError, match=cause):
        scene.add_joint(*joints)
    assert not scene.all_joints


def test_a_part_that_one_chain_names_twice_is_on_the_later_joint(scene):
    scene.add_joint(mc.Joint("a", "prismatic", moves="arm*", axis=[2, 0, 0]))
    scene.add_joint(mc.Joint("b", "prismatic", moves="arm_tip", axis=Z, parent="a"))
    posed = scene.posed({"a": 1, "b": 2})
    assert [part.pose[:3, 3].tolist() for part in posed] == [[1, 0, 0], [1, 0, 2], [0, 0, 0]]
    with pytest.raises(mc.ArgumentError, match="already has a joint named 'a'"):
        scene.add_joint(mc.Joint("a", "fixed"))


@pytest.mark.parametrize(
    "configuration, cause",
    [
        ({"AA": 1}, "no joint named 'AA'; did you mean 'A'"),
        ({"E": 1}, "it mimics 'A'"),
        ({"D": 1}, "it is fixed"),
        ({"B": math.nan}, "joint 'B' is nan"),
        ([0, 0, 0, math.inf], "joint 'G' is inf"),
        ([0, 0, 0], "must have 4 columns, one for each of C, A, B, G"),
        ("text", "must be real numbers"),
    ],
)
def test_a_bad_configuration_is_refused_by_every_query(configuration, cause):
    scene = random_mechanism(0)
    paths = (scene.first_contact, scene.least_clearance)
    along = [lambda end, query=query: query({}, end) for query in paths]
    for query in (scene.posed, scene.collides, scene.clearances, *along):
        with pytest.raises(mc.ArgumentError, match=cause):
            query(configuration)


@pytest.mark.filterwarnings("error")
def test_a_value_beyond_a_limit_is_used_with_a_warning(scene):
    scene.add_joint(mc.Joint("slide", "prismatic", moves="lid", axis=Z, lower=1, upper=2))
    assert np.array_equal(scene.posed({})["lid"].pose, np.eye(4))
    with pytest.warns(mc.JointLimitWarning, match="'slide' is 3.0, beyond its limits") as caught:
        assert scene.posed({"slide": 3})["lid"].pose[2, 3] == 3
    assert caught[0].filename == __file__
