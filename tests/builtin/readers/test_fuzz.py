"""Any damage to any file ends in a valid scene or in an error that a person can read."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from files import writers
from oracles.corpus import ROOT

ROUNDS = int(os.environ.get("MESHCLASH_FUZZ_ROUNDS", 100))
FIXTURES = Path(writers.__file__).with_name("fixtures")
WORDS = [
    b"",
    b"0",
    b"-1",
    b"7",
    b"4294967296",
    b"1e999",
    b"nan",
    b"1,5",
    b"x",
    b"\n",
    b"/",
    b"\xff",
]
VALUES = [None, True, -1, 0, 1, 3, 2**40, 0.5, float("nan"), "", "x", [], [0], [[]], {}]


def damaged_bytes(rng, content):
    for _ in range(rng.randint(1, 3)):
        pieces = re.split(rb"([\w.]+)", content) if rng.random() < 0.7 else content.splitlines(True)
        if not pieces:
            break
        index = rng.randrange(len(pieces))
        flipped = bytes(byte ^ (rng.random() < 0.1) << rng.randrange(8) for byte in pieces[index])
        pieces[index] = rng.choice([rng.choice(WORDS), rng.choice(pieces), flipped])
        content = b"".join(pieces)
    return content


def damaged_json(rng, content):
    def entries(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from entries(value[key])

    document = json.loads(content)
    holder, key = rng.choice(list(entries(document)))
    if rng.random() < 0.3:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return json.dumps(document).encode()


def damaged_member(rng, members):
    name = rng.choice(sorted(members))
    return writers.archive(members | {name: damaged_bytes(rng, members[name].encode())})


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
    return gltf.text()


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
CASES = {
    **{name: (damaged_bytes, content) for name, content in writers.SAMPLES.items()},
    "arm.urdf": (damaged_bytes, (ROOT / "meshes" / "arm.urdf").read_bytes()),
    "mjcf.xml": (damaged_bytes, MJCF),
    "rich.obj": (damaged_bytes, RICH_OBJ),
    "rich.gltf": (damaged_json, rich_gltf()),
    "inside.3mf": (damaged_member, {"3D/3dmodel.model": writers.model_3mf()}),
    "inside.3dxml": (damaged_member, writers.members_3dxml()),
    "a.meshclash.json": (damaged_json, (FIXTURES / "version-1.meshclash.json").read_bytes()),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_damage(tmp_path, capfd, name):
    shutil.copy(FIXTURES / "tetrahedron.obj", tmp_path)
    damage, content = CASES[name]
    for seed in range(ROUNDS):
        (tmp_path / name).write_bytes(damage(random.Random(seed), content))
        try:
            scene = mc.load(tmp_path / name)
        except mc.LoadError as error:
            assert re.match(r"its? |line \d|the |a |an |two |'|face \d|\w*[\[:.]", error.reason), (
                seed
            )
            assert not isinstance(error.__cause__, Warning), seed
        else:
            for part in scene:
                assert np.isfinite(part.pose).all(), seed
                assert len(part.mesh.vertices[part.mesh.faces]) == len(part.mesh.source_face), seed
    assert capfd.readouterr() == ("", "")
