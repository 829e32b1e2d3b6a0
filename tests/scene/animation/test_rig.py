"""Clips survive whatever is done to a scene."""

import io
import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

import meshclash as mc
from files.writers import POINTS, TRIANGLES
from meshclash.files.options import LoadOptions
from meshclash.files.reading import read_model
from meshclash.plugins import Node, build_scene
from oracles.clips import Animated, world_vertices


@pytest.fixture
def path(tmp_path):
    """In 2 s, "a" rises by 8 along y and doubles in size by a morph target. "b" stays still."""
    gltf = Animated(a={"translation": [0, 0, 5]}, b={"translation": [9, 0, 0]})
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(POINTS)}]
    gltf.channel(0, "translation", [0, 2], [[0, 0, 0], [0, 8, 0]])
    return gltf.channel(0, "weights", [0, 2], [[0], [1]]).saved(tmp_path)


HALFWAY = 1.5 * POINTS + [0, 4, 0]


def halfway(scene, name="a"):
    return world_vertices(scene.posed(clip="move", time=1)[name])


def test_posing_is_absolute_and_leaves_the_scene_alone(path):
    scene = mc.load(path)
    late = scene.posed(clip="move", time=1.7)
    assert np.array_equal(halfway(late), HALFWAY)
    assert (scene.moment, late.moment) == (None, ("move", 1.7))
    assert late["b"] is scene["b"] and scene["a"].pose[2, 3] == 5


def test_clips_follow_units_edits_and_joints(path):
    scene = mc.load(path, units="mm")
    assert halfway(scene) == pytest.approx(1000 * HALFWAY)
    scene = scene.posed(clip="move", time=0.3)
    scene.move("a", np.diag([-1, 1, 1, 1]) @ scene["a"].pose)
    scene.remove("b")
    assert halfway(scene) == pytest.approx(1000 * HALFWAY * [-1, 1, 1])
    scene.add_joint(mc.Joint("slide", "prismatic", moves="a", axis=[0, 0, 1], lower=0, upper=9))
    (part,) = scene.posed({"slide": 7}, clip="move", time=1)
    assert world_vertices(part) == pytest.approx(1000 * HALFWAY * [-1, 1, 1] + [0, 0, 7])


def test_clips_follow_the_up_axis_and_renaming_and_play_together(path, tmp_path):
    entry = {"name": "a", "mesh": 0}
    mesh = {"vertices": POINTS.tolist(), "faces": TRIANGLES.tolist()}
    first = tmp_path / "z.meshclash.json"
    first.write_text(json.dumps({"version": 2, "up": "z", "parts": [entry], "meshes": [mesh]}))
    scene = mc.load(first, path, path, align_up=True)
    assert list(scene.clips) == ["move"]
    assert np.array_equal(halfway(scene), POINTS)
    for name in ("a_1", "a_2"):
        assert halfway(scene, name) == pytest.approx(HALFWAY[:, [0, 2, 1]] * [1, -1, 1])


@pytest.mark.parametrize("time", [None, 0.4])
def test_a_scene_file_keeps_the_clips_and_the_moment(path, tmp_path, time):
    scene = mc.load(path, units="cm")
    scene = scene if time is None else scene.posed(clip="move", time=time)
    mc.save(scene, saved := tmp_path / "s.meshclash.json")
    opened = mc.load(saved)
    assert "meshes" not in json.loads(saved.read_text()) and not opened.notes
    assert opened.moment == scene.moment
    assert world_vertices(opened["a"]) == pytest.approx(world_vertices(scene["a"]))
    assert halfway(opened) == pytest.approx(100 * HALFWAY)


def test_clips_outlast_a_stream_and_a_pickle(path):
    scene = mc.load(io.BytesIO(path.read_bytes()), format="glb")
    assert np.array_equal(halfway(scene), HALFWAY)
    copy = pickle.loads(pickle.dumps(scene.posed(clip="move", time=2)))
    assert np.array_equal(halfway(copy), HALFWAY)


def test_parts_vanish_and_appear(tmp_path):
    gltf = Animated(old={}, new={"scale": [0, 0, 0]})
    gltf.channel(0, "scale", [0, 1], [[1, 1, 1], [0, 0, 0]])
    gltf.channel(1, "scale", [0, 1], [[0, 0, 0], [1, 1, 1]])
    end = mc.load(gltf.saved(tmp_path), units="cm").posed(clip="move", time=1)
    assert len(end["old"].mesh.faces) == 0 and end.clashes() == []
    assert world_vertices(end["new"]) == pytest.approx(100 * POINTS)
    (old,) = end.posed(clip="move", time=0)
    assert world_vertices(old) == pytest.approx(100 * POINTS)


def test_what_a_frame_assumes_is_noted_for_that_frame_alone(path):
    scene = mc.load(path)
    late = scene.posed(clip="move", time=3)
    assert late["a"].pose[1, 3] == 8 and "ends at 2 s" in late.notes[0].message
    assert not late.posed(clip="move", time=2).notes
    scene.replace(replace(scene["a"], mesh=mc.Mesh(POINTS, TRIANGLES)))
    (note,) = scene.posed(clip="move", time=1).notes
    assert note.lossy and "'a' was replaced" in note.message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"clip": "walk"}, "no clip named 'walk'; it has 'move'"),
        ({"clip": ["move"]}, "no clip named"),
        ({"time": 1}, "needs a clip"),
        ({"clip": "move", "time": np.nan}, "time must be"),
        ({"clip": "move", "time": -1}, "time must be"),
        ({"clip": "move", "time": np.array([0, 1])}, "time must be"),
    ],
)
def test_bad_arguments_are_named(path, arguments, cause):
    with pytest.raises(mc.ArgumentError, match=cause):
        mc.load(path).posed(**arguments)


@dataclass
class Growing:
    """A third party's reader, whose node has two bodies."""

    name, extensions = "growing", (".grow",)

    def read(self, context):
        return build_scene(context, self.nodes(context, 0, 0), 0.5, animation=self)

    def clips(self, context):
        return [mc.Clip("move", 2)]

    def nodes(self, context, clip, time):
        mesh = mc.Mesh(POINTS * (1 + time), TRIANGLES)
        return [Node("whole", mesh=mesh, bodies=[Node("a", mesh=mesh), Node("b", mesh=mesh)])]


def test_the_bodies_of_a_plugins_split_part_are_animated(tmp_path):
    options = LoadOptions(split=True)
    scene = read_model(tmp_path / "a.grow", readers=[Growing()], options=options).scene
    assert halfway(scene, "b") == pytest.approx(POINTS)
