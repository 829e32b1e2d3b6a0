import pickle
import random
from dataclasses import replace
from fnmatch import fnmatchcase

import pytest

import meshclash as mc
from files.boxes import CUBE, clashing

PATHS = {
    "housing": "machine/gearbox/housing",
    "ball": "machine/gearbox/bearing/ball",
    "ball_1": "machine/motor/bearing/ball",
    "motor_flange": "machine/motor/motor_flange",
    "lid": "lid",
    "knob": "lid/knob",
}


@pytest.fixture
def scene():
    """All the parts are in one place, so every pair clashes."""
    classes = {"knob": {"class": "IfcPipeSegment"}, "lid": {"class": "IfcWall"}}
    return mc.Scene(
        mc.Part(name, CUBE, path=path.split("/"), metadata=classes.get(name))
        for name, path in PATHS.items()
    )


@pytest.mark.parametrize(
    ("pattern", "selected"),
    [
        ("ball", "ball"),
        ("ball*", "ball ball_1"),
        ("gearbox", "housing ball"),
        ("gear*", "housing ball"),
        ("bearing", "ball ball_1"),
        ("machine/gear*", "housing ball"),
        ("motor/bearing/ball", "ball_1"),
        ("machine/**/ball", "ball ball_1"),
        ("/machine/motor", "ball_1 motor_flange"),
        ("/motor", ""),
        ("machine/bearing", ""),
        ("m*e/*/housing", "housing"),
        ("motor*", "motor_flange"),
        ("motor*/", "ball_1 motor_flange"),
        ("lid", "lid"),
        ("lid/", "lid knob"),
        ("class=IfcPipe*", "knob"),
        ("class=*", "lid knob"),
        ("id=*", ""),
        ("", ""),
        ("/", ""),
    ],
)
def test_select(scene, pattern, selected):
    assert scene.select(pattern) == selected.split()


def test_a_pattern_that_matches_names_selects_by_name_alone():
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("ab/=*?[]", [4, 4, 1, 1, 2, 1, 1, 1], k=rng.randint(1, 4)))

    names = list(dict.fromkeys(word() for _ in range(40)))
    scene = mc.Scene(mc.Part(n, CUBE, path=[word(), n], metadata={"a": word()}) for n in names)
    for pattern in (word() for _ in range(500)):
        by_name = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
        assert scene.select(pattern) == by_name or not by_name


def test_clashes_takes_patterns_everywhere(scene):
    options = {"parts": "gearbox", "against": "class=IfcWall"}
    assert clashing(scene, **options) == {"housing lid", "ball lid"}
    assert clashing(scene, **options, ignore=[("bearing", "lid")]) == {"housing lid"}
    scene.ignored |= {frozenset(["machine"]), frozenset(["class=*", "machine"])}
    scene.ignored.add(frozenset(["gone*", "lid"]))
    assert clashing(scene) == {"lid knob"}
    assert scene.ignores("ball", "housing")
    assert not scene.ignores("lid", "knob")
    with pytest.raises(mc.NotFoundError, match="did you mean 'gearbox'"):
        scene.clashes(parts="gaerbox")
    with pytest.raises(mc.NotFoundError, match="no part matches 'class=Door'"):
        scene.clashes(ignore=[("class=Door", "lid")])


def test_the_ignored_name_of_a_removed_part_does_not_become_a_group(scene):
    scene.ignored.add(frozenset(["lid", "ball"]))
    without = scene.with_parts(part for part in scene if part.name != "lid")
    scene.remove("lid")
    for twin in (scene, without, pickle.loads(pickle.dumps(scene))):
        assert "ball knob" in clashing(twin)


def test_select_follows_edits(scene):
    assert scene.select("gearbox") == ["housing", "ball"]
    scene.replace(replace(scene["lid"], path=("gearbox", "lid")))
    assert scene.select("gearbox") == ["housing", "ball", "lid"]
    scene.remove("ball")
    assert scene.select("gearbox") == ["housing", "lid"]
    scene.add(mc.Part("key", CUBE, path=("gearbox", "key")))
    assert scene.select("gearbox") == ["housing", "lid", "key"]
