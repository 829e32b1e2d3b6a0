import math
from pathlib import Path

import pytest

import meshclash as mc
from meshclash.cli import view
from oracles.clips import Animated
from oracles.mechanisms import box, lidded_box


@pytest.fixture
def saved(workspace):
    """The shelf is in the way of an upright lid, and slides up along z."""
    scene = lidded_box(mc.Part("shelf", box([-10, 0, 90], [10, 60, 95])))
    scene.add_joint(mc.Joint("lift", "prismatic", moves="shelf", axis=[0, 0, 1]))
    mc.save(scene, "box.meshclash.json")
    return scene


def clashing(workspace, *flags, file="box.meshclash.json"):
    outcome = workspace.run("collide", file, *flags, "-f", "json")
    return [(clash["a"], clash["b"]) for clash in outcome.json["clashes"]]


@pytest.mark.parametrize("upright", ["90deg", "90\N{DEGREE SIGN}", "1.5708", "1.5708 rad"])
def test_collide_judges_the_posed_scene(workspace, saved, upright):
    assert clashing(workspace) == []
    assert clashing(workspace, "--joint", f"hinge={upright}") == [("lid", "shelf")]
    assert clashing(workspace, "--joint", f"hinge={upright}", "--joint", "lift=1.1cm") == []


def test_a_joint_that_is_not_named_stays_as_it_was_saved(workspace, saved):
    mc.save(saved.posed({"hinge": math.pi / 2}), "open.meshclash.json")
    assert clashing(workspace, "--joint", "lift=1", file="open.meshclash.json") == [
        ("lid", "shelf")
    ]


def test_pick_hits_the_posed_scene(workspace, saved):
    ray = "--origin", 0, 30, 200, "--direction", 0, 0, -1
    outcome = workspace.run("pick", "box.meshclash.json", *ray, "--joint", "lift=5mm", "-f", "json")
    assert outcome.json["hit"]["point"] == [0, 30, 100]


def test_a_value_beyond_a_limit_is_used_and_noted(workspace, saved):
    outcome = workspace.run("collide", "box.meshclash.json", "--joint", "hinge=-10deg")
    assert "'hinge' is at -10deg, beyond its lower limit of 0deg" in outcome.out
    assert (outcome.status, "Warning" in outcome.err) == (1, False)
    assert "in radians" in workspace.run("collide", "box.meshclash.json", "--joint", "hinge=90").out


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["hinge"], "--joint takes NAME=VALUE, not 'hinge'"),
        (["hing=1"], "no joint named 'hing'; did you mean 'hinge'?"),
        (["hinge=5mm"], "--joint hinge: '5mm' is not an angle"),
        (["hinge=nan"], "--joint hinge: 'nan' is not an angle"),
        (["lift=5deg"], "--joint lift: "),
        (["lift=1", "lift=2"], "--joint names 'lift' twice"),
    ],
)
def test_bad_values_are_explained(workspace, saved, flags, error):
    outcome = workspace.run("collide", "box.meshclash.json", *(f"--joint={flag}" for flag in flags))
    assert (outcome.status, outcome.out) == (2, "")
    assert error in outcome.err


@pytest.fixture
def animated(workspace):
    """One pyramid passes through another, and is in its place after 1 s."""
    model = Animated(mover={"translation": [-8, 0, 0]}, post={})
    return model.channel(0, "translation", [0, 2], [[-8, 0, 0], [8, 0, 0]]).saved(Path())


def test_a_clip_poses_the_scene(workspace, animated):
    assert clashing(workspace, "--clip", "move", file=animated) == []
    assert clashing(workspace, "--clip", "move", "--time", 1, file=animated) == [("mover", "post")]
    ray = "--origin", 8.1, 0.1, 9, "--direction", 0, 0, -1
    outcome = workspace.run("pick", animated, *ray, "--clip", "move", "--time", 3, "-f", "json")
    assert (outcome.json["hit"]["part"], len(outcome.json["notes"])) == ("mover", 1)


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--time", 1], "--time goes with --clip"),
        (["--clip", "mov"], "'move'"),
        (["--clip", "move", "--time", "nan"], "time must be"),
    ],
)
def test_bad_clips_are_explained(workspace, animated, flags, error):
    outcome = workspace.run("collide", animated, *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert error in outcome.err


def test_view_opens_the_posed_scene(workspace, saved, monkeypatch):
    pytest.importorskip("meshclash_viewers.workspace")
    opened = []
    monkeypatch.setattr(view, "prepare", lambda *arguments: (640, 480))
    monkeypatch.setattr(view, "present", lambda editor, *rest: opened.append(editor))
    assert workspace.run("view", "box.meshclash.json", "--joint", "lift=5").status == 0
    assert opened[0].scene["shelf"].bounds[1, 2] == 100
