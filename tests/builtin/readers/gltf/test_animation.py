"""glTF clips, against closed forms and the frames of the corpus."""

import json

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

import meshclash as mc
from files.writers import POINTS
from oracles.clips import Animated, area_and_extents, world_vertices
from oracles.corpus import CORPUS

FORMATS = CORPUS / "formats"
TRUTH = json.loads((FORMATS / "truth.json").read_text())["files"] if FORMATS.is_dir() else {}


@pytest.mark.parametrize("name", [name for name in TRUTH if "frames" in TRUTH[name]])
def test_frames_match_the_corpus(name):
    scene, rtol = mc.load(FORMATS / name), TRUTH[name]["rtol"]
    for frame in TRUTH[name]["frames"]:
        area, extents = area_and_extents(scene.posed(clip=frame["clip"], time=frame["time"]))
        assert area == pytest.approx(frame["area"], rel=rtol)
        assert extents == pytest.approx(frame["extents_sorted"], rel=rtol)


def pose_at(gltf, folder, time):
    return mc.load(gltf.saved(folder)).posed(clip="move", time=time).parts[0].pose


@pytest.mark.parametrize(("time", "x"), [(0, 1), (0.05, 1), (0.1, 2), (0.69, 2), (0.7, 3)])
def test_a_step_takes_effect_at_its_key(tmp_path, time, x):
    values = [[1, 0, 0], [2, 0, 0], [3, 0, 0]]
    gltf = Animated(a={}).channel(0, "translation", [0.02, 0.1, 0.7], values, "STEP")
    assert pose_at(gltf, tmp_path, time)[0, 3] == x


def test_a_rotation_turns_evenly_and_the_short_way(tmp_path):
    end = -Rotation.from_euler("z", 160, degrees=True).as_quat()
    gltf = Animated(a={}).channel(0, "rotation", [0, 2], [[0, 0, 0, 1], end])
    expected = Rotation.from_euler("z", 40, degrees=True).as_matrix()
    assert pose_at(gltf, tmp_path, 0.5)[:3, :3] == pytest.approx(expected, abs=1e-6)


def test_a_cubic_spline_follows_its_tangents(tmp_path):
    times, (points, slopes) = [0, 0.5, 3], np.random.default_rng(0).normal(size=(2, 3, 3))
    values = np.stack([slopes, points, slopes], axis=1).reshape(-1, 3)
    gltf = Animated(a={}).channel(0, "translation", times, values, "CUBICSPLINE")
    expected = CubicHermiteSpline(times, points, slopes)(1.2)
    assert pose_at(gltf, tmp_path, 1.2)[:3, 3] == pytest.approx(expected, abs=1e-6)


def test_an_animated_node_with_a_matrix_keeps_the_rest_of_it(tmp_path):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec([0.3, 1, -2]).as_matrix() * [2, -3, 4]
    gltf = Animated(a={"matrix": matrix.T.ravel().tolist()})
    gltf.channel(0, "translation", [0, 1], [[0, 0, 0], [0, 8, 0]])
    matrix[1, 3] = 2
    assert pose_at(gltf, tmp_path, 0.25) == pytest.approx(matrix)


def test_a_pointer_moves_a_node_and_one_that_is_not_applied_is_a_loss(tmp_path):
    gltf = Animated(a={})
    for pointer in ("/nodes/0/translation", "/materials/0/alphaCutoff", "/meshes/0/weights"):
        gltf.channel(0, "pointer", [0, 1], [[0, 0, 0], [4, 0, 0]])
        target = gltf.document["animations"][0]["channels"][-1]["target"]
        target["extensions"] = {"KHR_animation_pointer": {"pointer": pointer}}
    scene = mc.load(gltf.saved(tmp_path)).posed(clip="move", time=0.1).posed(clip="move", time=0.5)
    assert scene["a"].pose[0, 3] == 2
    (note,) = scene.notes
    assert note.lossy and "/meshes/0/weights" in note.message


def test_weights_morph_one_user_of_a_mesh_and_it_keeps_its_material(tmp_path):
    gltf = Animated(a={}, b={})
    gltf.primitive |= {"targets": [{"POSITION": gltf.accessor(POINTS)}], "material": 0}
    gltf.document["materials"] = [{"name": "paint"}]
    scene = mc.load(gltf.channel(0, "weights", [0, 1], [[0], [1]]).saved(tmp_path))
    posed = scene.posed(clip="move", time=0.5)
    assert world_vertices(posed["a"]) == pytest.approx(1.5 * POINTS)
    assert posed["a"].mesh.materials == scene["a"].mesh.materials
    assert posed["b"] is scene["b"]


def test_clips_without_a_name_are_numbered(tmp_path):
    gltf = Animated(a={})
    for number, name in enumerate("xyzw", 1):
        gltf.channel(0, "scale", [0, number], np.ones((2, 3)), clip=name)
    for clip, name in zip(gltf.document["animations"], ["", "run", None, "run"]):
        clip["name"] = name
    durations = {name: clip.duration for name, clip in mc.load(gltf.saved(tmp_path)).clips.items()}
    assert durations == {"0": 1, "run": 2, "2": 3, "run_1": 4}


@pytest.mark.parametrize(
    ("channel", "cause"),
    [
        ((5, "scale", [0, 1], np.ones((2, 3))), r"nodes\[5\]"),
        ((0, "scale", [1, 0], np.ones((2, 3))), "not in order"),
        ((0, "scale", [0, 1], np.ones((3, 3))), "do not fit"),
        ((0, "rotation", [0, 1], np.ones((2, 3))), "do not fit"),
        ((0, "scale", [0, 1], np.full((2, 3), np.nan)), "not finite"),
        ((0, "scale", [0, 1], np.ones((2, 3)), "BEZIER"), "BEZIER"),
    ],
)
def test_a_damaged_clip_is_refused_when_it_is_played(tmp_path, channel, cause):
    scene = mc.load(Animated(a={}).channel(*channel).saved(tmp_path))
    assert list(scene.clips) == ["move"]
    with pytest.raises(mc.LoadError, match=f"a.glb: its clip 'move'.*{cause}"):
        scene.posed(clip="move")
