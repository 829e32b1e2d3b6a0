"""Any damage to any input ends in a result, or in an error that a person can read.

The tests of configs and of the baselines of `check` stand with their other tests.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from files import writers
from meshclash.builtin.readers.step import tessellation
from meshclash.cli.motion_flags import NewJoint, path_of_flags
from meshclash.cli.posing import posed_by_flags
from meshclash.files.clash_baseline.document import ClashBaseline
from meshclash.files.clash_baseline.review import ClashReview
from meshclash.files.units import format_length, parse_angle, parse_length
from meshclash.plugins import Patch
from mutation import (
    ROUNDS,
    assert_results_or_clear_errors,
    damaged_bytes,
    damaged_texts,
    damaged_values,
)
from oracles.clips import Animated
from oracles.faults import box
from workspace import SAMPLES, TESTS

STORED = TESTS / "stored"


def damaged_json(document):
    return (json.dumps(each).encode() for each in damaged_values(document))


def damaged_members(members):
    for name, text in members.items():
        for content in damaged_bytes(text.encode(), ROUNDS // len(members)):
            yield writers.archive(members | {name: content})


def animated_gltf():
    gltf = Animated(a={"children": [1]}, b={"translation": [1, 2, 3]}, skinned={"skin": 0})
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(writers.POINTS)}]
    gltf.primitive["attributes"] |= {
        "JOINTS_0": gltf.accessor(np.eye(5, 4), "u2"),
        "WEIGHTS_0": gltf.accessor(np.full((5, 4), 0.25)),
    }
    gltf.document["skins"] = [{"joints": [0, 1]}]
    gltf.channel(0, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    gltf.channel(1, "translation", [0, 2], np.eye(6, 3), "CUBICSPLINE")
    gltf.channel(1, "scale", [0, 1], [[1, 1, 1], [2, 2, 2]], "STEP")
    return gltf.channel(0, "weights", [0, 1], [[0], [1]], clip="swell")


def rich_gltf():
    gltf = writers.Gltf()
    shifts = {"attributes": {"TRANSLATION": gltf.accessor([[1, 2, 3]])}}
    gltf.node |= {"scale": [1, 2, 1], "extensions": {"EXT_mesh_gpu_instancing": shifts}}
    gltf.primitive["material"] = 0
    gltf.primitive["attributes"] |= {"TEXCOORD_0": gltf.accessor(np.eye(5, 2)), "COLOR_0": 0}
    indices = {"bufferView": 1, "componentType": 5123}
    gltf.document["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": indices,
        "values": {"bufferView": 0},
    }
    gltf.document |= {
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": gltf.view(writers.png())}],
    }
    return json.loads(gltf.text())


RICH_OBJ = (
    b"o a\nvt 0 1\nvn 0 0 1\nusemtl m\n%so b\nf 1/1/1 -2/1/1 3/1/-1 2/1/1 5/1/1\n" % writers.obj()
)
MJCF = b"""<mujoco><compiler angle="radian" eulerseq="zyx"/>
<default><default class="c"><geom size="1 2 3"/><joint range="-1 1"/></default></default>
<asset><mesh file="tetrahedron.obj" scale="1 2 1"/><mesh name="m" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/>
</asset><worldbody><geom type="plane" size="1 1 1"/><body childclass="c" euler="1 2 3">
<joint name="a" ref="1"/><joint name="b" type="slide" axis="1 0 0"/><geom type="mesh" mesh="m"/>
<geom type="box" fromto="0 0 0 1 1 1"/><geom type="mesh" mesh="tetrahedron" xyaxes="1 0 0 0 1 1"/>
</body></worldbody><equality><joint joint1="a" joint2="b" polycoef="1 2"/></equality></mujoco>"""
SRDF = b"""<robot name="a"><disable_collisions link1="a" link2="b" reason="Adjacent"/>
<disable_default_collisions link="c"/><enable_collisions link1="c" link2="a"/></robot>"""
MODELS = {
    **{name: (damaged_bytes, content) for name, content in writers.SAMPLES.items()},
    "arm.urdf": (damaged_bytes, (SAMPLES / "arm.urdf").read_bytes()),
    "a.srdf": (damaged_bytes, SRDF),
    "mjcf.xml": (damaged_bytes, MJCF),
    "rich.obj": (damaged_bytes, RICH_OBJ),
    "rich.gltf": (damaged_json, rich_gltf()),
    "clips.gltf": (damaged_json, json.loads(animated_gltf().text())),
    "clips.glb": (damaged_bytes, animated_gltf().binary()),
    "inside.3mf": (damaged_members, {"3D/3dmodel.model": writers.model_3mf()}),
    "inside.3dxml": (damaged_members, writers.members_3dxml()),
    **{
        path.name: (damaged_json, json.loads(path.read_text()))
        for path in sorted(STORED.glob("scenes/*.json"))
    },
}


@pytest.fixture
def load(workspace, capfd):
    """Load a file's content, pose it in each way that it allows, and check what comes out."""
    shutil.copytree(STORED / "scenes", ".", dirs_exist_ok=True)
    shutil.copy(SAMPLES / "upper_arm.stl", ".")

    def load(name, content):
        scene = mc.load(workspace.write(name, content))
        posed = [
            scene.posed(clip=clip.name, time=clip.duration / 3) for clip in scene.clips.values()
        ]
        if scene.joints:
            middle = {n: np.clip(0.5, j.lower, j.upper) for n, j in scene.joints.items()}
            posed.append(scene.posed(middle))
        for part in (part for each in (scene, *posed) for part in each):
            assert np.isfinite(part.pose).all()
            assert len(part.mesh.vertices[part.mesh.faces]) == len(part.mesh.source_face)

    yield load
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def arm():
    return mc.load(SAMPLES / "arm.urdf")


@pytest.mark.parametrize("name", MODELS)
def test_models(load, name):
    damage, sample = MODELS[name]
    assert_results_or_clear_errors(lambda content: load(name, content), damage(sample))


@pytest.mark.parametrize("name", ["nested.step", "plate_inch.step"])
def test_step_text(load, monkeypatch, name):
    """A pyramid stands in for each body, so that only our own reading of the text runs."""
    pytest.importorskip("cascadio")
    pyramid = Patch(writers.POINTS, writers.TRIANGLES, normals=np.ones((5, 3)))
    monkeypatch.setattr(tessellation, "convert", lambda *_: [pyramid])
    contents = damaged_bytes((TESTS / "cad" / name).read_bytes(), ROUNDS // 3)
    assert_results_or_clear_errors(lambda content: load(name, content), contents)


def test_patterns(arm):
    samples = ["*arm", "[a-f]?*", "arm.urdf/**/hand", "/base/*/", "class=Slab"]
    assert_results_or_clear_errors(
        lambda pattern: arm.clashes(parts=[pattern]), damaged_texts(samples)
    )


def test_lengths():
    def use(text):
        assert format_length(parse_length(text, "in"), "in", "nm")

    assert_results_or_clear_errors(use, damaged_texts(["0.1mm", '-2.5e3 "', "12"]))


def test_angles():
    assert_results_or_clear_errors(parse_angle, damaged_texts(["90deg", "-1.57 rad"]))


def test_joint_values(arm):
    flags = damaged_texts(["elbow=-30.5deg", "grip=5mm"])
    assert_results_or_clear_errors(lambda flag: posed_by_flags(arm, [flag], None, None), flags)


def test_joint_ranges(arm):
    flags = damaged_texts(["elbow=-30:45deg", "grip=0:5mm"])
    assert_results_or_clear_errors(lambda flag: path_of_flags(arm, [flag], None, None), flags)


def test_hinges(arm):
    def use(text):
        part, *point, turn = f"{text}    ".split(" ")[:5]
        path_of_flags(arm, [], NewJoint("hinge", [part], point, (0, 0, 1), turn), None)

    assert_results_or_clear_errors(
        use, damaged_texts(["hand 0.1 0 20mm 0:90deg", "hand 0 0 1 0:1"])
    )


@pytest.mark.parametrize(
    "sample",
    [
        b"time (ms),waist (deg),elbow,grip [mm]\n0,0,0.5,1\n10,45,-0.5,2\n20,90,1e-1,3mm\n",
        b"A title\r\n# waist;elbow\r\n0,5;1\r\n-1,5;2;\r\n",
        b"0 0 0 0 0\n1 0.5 0.5 0.5 0.01\n",
    ],
    ids=["header", "spreadsheet", "bare"],
)
def test_paths(workspace, arm, sample):
    def use(content):
        path = path_of_flags(arm, [], None, str(workspace.write("path.csv", content)))
        assert np.isfinite(path.waypoints).all()

    assert_results_or_clear_errors(use, damaged_bytes(sample))


def test_clash_baselines(workspace):
    lid, tin = box((0, 0, 0.9), (1, 1, 2)), box((-1, -1, 0), (2, 2, 1))
    scene = mc.load(workspace.model("tin.obj", lid=lid, tin=tin), assume_units="mm")
    clashes, stored = scene.clashes(), (STORED / "clash-baseline-1.json").read_bytes()

    def use(content):
        baseline = ClashBaseline.read(workspace.write("known.json", content))
        ClashReview(scene, clashes, baseline).updated("seen").write()
        review = ClashReview(scene, clashes, ClashBaseline.read(Path("known.json")))
        assert [review[clash].status for clash in clashes] == ["accepted"]

    document = json.loads(stored) | {"units": "in", "hull": False}
    assert_results_or_clear_errors(use, [*damaged_bytes(stored), *damaged_json(document)])
