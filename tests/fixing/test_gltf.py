"""A glTF file that stays one keeps everything but its faults."""

import json
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from files.writers import png
from meshclash.builtin.readers.gltf.accessors import read_accessor
from meshclash.builtin.readers.gltf.document import Gltf
from meshclash.files.writers.gltf_asset import GltfAsset
from meshclash.plugins import ReadContext
from oracles.damage import block, damaged, faults
from oracles.faults import box, triangles
from workspace import FLIPPED

UNTOUCHED = ["nodes", "skins", "animations", "materials", "textures", "cameras", "extras"]


def opened(path):
    return Gltf(ReadContext(Path(path)), Path(path).read_bytes())


def rigged(mesh, *, morphs=False):
    """Two primitives whose attributes are functions of the position, and much besides."""
    asset, primitives = GltfAsset({"asset": {"version": "2.0"}, "extras": {"by": "me"}}), []
    for half in np.array_split(triangles(mesh), 2):
        points = half.reshape(-1, 3)
        attributes = {
            "POSITION": asset.positions(points),
            "TEXCOORD_1": asset.accessor(points[:, :2] / 4),
            "JOINTS_0": asset.accessor(np.tile([1, 0, 0, 0], (len(points), 1)), "<u2"),
            "WEIGHTS_0": asset.accessor(np.tile([1, 0, 0, 0], (len(points), 1))),
        }
        targets = {"targets": [{"POSITION": asset.positions(points / 2)}]} if morphs else {}
        primitives.append({"attributes": attributes, "material": 0, **targets})
    times, moves = asset.accessor(np.array([[0], [1]])), asset.accessor(np.eye(3)[:2])
    channel = {"sampler": 0, "target": {"node": 1, "path": "translation"}}
    asset.document |= {
        "meshes": [{"primitives": primitives}],
        "nodes": [{"name": "hero", "mesh": 0, "skin": 0}, {"children": [2]}, {"camera": 0}],
        "skins": [{"joints": [1, 2]}],
        "animations": [{"samplers": [{"input": times, "output": moves}], "channels": [channel]}],
        "materials": [{"normalTexture": {"index": 0, "texCoord": 1}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "my%20bumps.png"}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}],
    }
    Path("my bumps.png").write_bytes(png())
    Path("in.glb").write_bytes(asset.as_glb())
    return asset.document


@pytest.mark.parametrize("output", ["out.glb", "out.gltf", "elsewhere/"])
def test_skins_animations_and_maps_survive(workspace, output):
    given = rigged(damaged(block(), 1, rounded=True))
    outcome = workspace.run("fix", "in.glb", "-o", output)
    assert (outcome.status, "not kept" in outcome.out) == (0, False)
    path = output + "in.glb" * output.endswith("/")
    gltf, scene = opened(path), mc.load(path)
    assert (faults(scene["hero"].mesh), scene.missing_textures) == (set(), {})
    assert [gltf.document[key] for key in UNTOUCHED] == [given[key] for key in UNTOUCHED]
    moves = given["animations"][0]["samplers"][0]["output"]
    assert np.array_equal(read_accessor(gltf, moves, ""), np.eye(3)[:2])
    for primitive in gltf.document["meshes"][0]["primitives"]:
        values = {k: read_accessor(gltf, v, k) for k, v in primitive["attributes"].items()}
        assert values["TEXCOORD_1"] == pytest.approx(values["POSITION"][:, :2] / 4, abs=1e-6)
        assert (values["JOINTS_0"] == values["WEIGHTS_0"]).all()
    assert Path(path).stat().st_size < 1.2 * Path("in.glb").stat().st_size


def test_a_mesh_that_morphs_only_has_its_winding_mended(workspace):
    rigged(mc.Mesh(FLIPPED.vertices, [*FLIPPED.faces, [0, 0, 1]]), morphs=True)
    outcome = workspace.run("fix", "in.glb", "-o", "out.glb")
    assert "hero: turned 1 flipped face\n" in outcome.out and "morph targets" in outcome.out
    gltf = opened("out.glb")
    for primitive in gltf.document["meshes"][0]["primitives"]:
        rest, moved = (
            read_accessor(gltf, each["POSITION"], "")
            for each in (primitive["attributes"], *primitive["targets"])
        )
        assert np.array_equal(rest / 2, moved)


def test_a_sound_file_is_copied(workspace):
    rigged(box())
    assert "nothing to mend" in workspace.run("fix", "in.glb", "-o", "out.glb").out
    assert Path("out.glb").read_bytes() == Path("in.glb").read_bytes()


def test_a_copy_comes_with_the_files_that_no_mesh_needs(workspace):
    document = rigged(box())
    document["images"].append({"uri": "spare.png"})
    Path("spare.png").write_bytes(png())
    workspace.run("fix", "in.glb", "-o", "a.gltf")
    text = json.loads(Path("a.gltf").read_text()) | {"images": document["images"]}
    Path("a.gltf").write_text(json.dumps(text))
    workspace.run("fix", "a.gltf", "-o", "out/")
    assert Path("out/spare.png").read_bytes() == png()


def test_compressed_and_animated_files_keep_their_shapes(workspace, corpus):
    files = [*corpus.glob("formats/**/*.gl*"), *corpus.glob("[df]*/*.gltf")]
    assert len(files) > 3
    for file in files:
        output = "out.glb" if file.suffix == ".gltf" else "out.gltf"
        assert workspace.run("fix", file, "-o", output).status < 2
        before, after = mc.load(file), mc.load(output)
        assert [part.name for part in after] == [part.name for part in before]
        assert after.bounds == pytest.approx(before.bounds)
        assert opened(output).document.get("animations") == opened(file).document.get("animations")
