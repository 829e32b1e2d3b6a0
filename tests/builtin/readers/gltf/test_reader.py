import json

import numpy as np
import pytest

import meshclash as mc
from files import writers
from files.writers import POINTS, TRIANGLES, Gltf, surface, triangles
from meshclash import Limits

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
VISIBILITY = "KHR_node_visibility"


@pytest.fixture
def gltf():
    return Gltf()


def test_a_hierarchy_with_a_mirror_a_camera_and_repeated_names(read, gltf):
    gltf.node |= {"camera": 0, "children": [1], "translation": [5, 0, 0], "rotation": QUARTER_TURN}
    gltf.document["nodes"].append({"name": "pyramid", "mesh": 0, "scale": [-2, 1, 1]})
    parent, child = read("a.glb", gltf.binary()).scene
    assert (parent.name, child.name) == ("pyramid", "pyramid_1")
    assert parent.mesh is child.mesh
    assert np.allclose(child.pose[:3], [[0, -1, 0, 5], [-2, 0, 0, 0], [0, 0, 1, 0]])


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_accessors(read, gltf, has_base):
    accessor = gltf.document["accessors"][0]
    accessor["sparse"] = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([1, 4])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.float32([[7, 0, 0], [1, 1, 9]]).tobytes())},
    }
    if not has_base:
        del accessor["bufferView"]
    expected = POINTS * has_base
    expected[[1, 4]] = [[7, 0, 0], [1, 1, 9]]
    assert np.array_equal(triangles(read("a.glb", gltf.binary()).scene), expected[TRIANGLES])


@pytest.mark.parametrize(
    ("kind", "normalized", "stored", "meant"),
    [("u2", True, 65535, 1), ("i2", True, -32768, -1), ("i1", True, 127, 1), ("u2", False, 9, 9)],
)
def test_quantized_and_interleaved_positions(read, gltf, kind, normalized, stored, meant):
    padded = np.eye(5, 4) * stored
    position = gltf.accessor(padded, kind, type="VEC3", normalized=normalized)
    gltf.document["bufferViews"][-1]["byteStride"] = 4 * int(kind[1])
    gltf.document["extensionsRequired"] = ["KHR_mesh_quantization"]
    gltf.primitive["attributes"]["POSITION"] = position
    (part,) = read("a.glb", gltf.binary()).scene
    assert np.array_equal(part.mesh.vertices, np.eye(5, 3) * meant)


def test_gpu_instances_are_parts_that_share_a_mesh(read, gltf):
    attributes = {
        "TRANSLATION": gltf.accessor([[1, 0, 0], [0, 3, 0]]),
        "ROTATION": gltf.accessor([[0, 0, 0, 1], QUARTER_TURN]),
    }
    gltf.node["scale"] = [2, 2, 2]
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    first, second = read("a.glb", gltf.binary()).scene
    assert first.mesh is second.mesh
    assert np.allclose(first.pose[:3, 3], [2, 0, 0])
    assert np.allclose(second.pose[:3], [[0, -2, 0, 0], [2, 0, 0, 6], [0, 0, 2, 0]])


@pytest.mark.parametrize(("mode", "indices"), [(5, [1, 2, 0, 3]), (6, [0, 1, 2, 3])])
def test_strips_and_fans(read, gltf, mode, indices):
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(np.c_[indices], "u1")}
    corners = triangles(read("a.glb", gltf.binary()).scene)
    assert surface(corners) == surface(POINTS[[[0, 1, 2], [0, 2, 3]]])


def test_uvs_colours_and_textures(read, gltf, tmp_path):
    (tmp_path / "é b.png").write_bytes(writers.png())
    gltf.primitive["material"] = 0
    gltf.primitive["attributes"] |= {
        "TEXCOORD_1": gltf.accessor([[0, 51]] * 5, "u1", normalized=True),
        "COLOR_0": gltf.accessor([[65535, 0, 0]] * 5, "u2", normalized=True),
    }
    transform = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [1, 2]}}
    base = {"index": 0, "texCoord": 1, "extensions": transform}
    gltf.document |= {
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": base}, "normalTexture": {"index": 1}}
        ],
        "textures": [{"source": 0}, {"source": 1}],
        "images": [{"uri": "%C3%A9%20b.png"}, {"uri": "gone.png"}],
        "extensionsRequired": ["KHR_texture_transform"],
    }
    model = read("a.gltf", gltf.text())
    mesh = model.scene["pyramid"].mesh
    assert np.allclose(mesh.uv, [0.5, 0.6])
    assert np.allclose(mesh.colors, [1, 0, 0, 1])
    assert mesh.materials[0].texture.getpixel((0, 0)) == (255, 0, 0)
    assert model.missing_textures == {"pyramid": ("gone.png",)}


@pytest.mark.parametrize("indexed", [True, False])
def test_the_joins_of_a_strip_are_no_faces(read, gltf, indexed):
    corners = TRIANGLES[:, [0, 0, 0, 1, 2, 2]].ravel()
    gltf.primitive |= {"mode": 5, "indices": gltf.accessor(np.c_[corners], "u1")}
    if not indexed:
        del gltf.primitive["indices"]
        gltf.primitive["attributes"]["POSITION"] = gltf.accessor(POINTS[corners])
    scene = read("a.glb", gltf.binary()).scene
    assert np.array_equal(triangles(scene), POINTS[TRIANGLES])
    assert scene["pyramid"].mesh.source_face.tolist() == [2, 8, 14, 20, 26, 32]


@pytest.mark.parametrize(
    ("section", "change", "words", "lossy"),
    [
        ("primitives", {"attributes": {"POSITION": 0}, "mode": 1}, "points and lines", False),
        ("primitives", {"attributes": {"POSITION": 0}, "mode": 9}, "unknown mode 9", True),
        ("primitives", {"attributes": {"NORMAL": 0}}, "without positions", True),
        ("scenes", {}, "2 scenes, only the first", False),
        ("nodes", {"mesh": 0}, "not in its scene", False),
        ("meshes", {"primitives": []}, "not in its scene", False),
        ("extensionsUsed", "MSFT_lod", "optional glTF extensions: MSFT_lod", False),
    ],
)
def test_what_is_left_out_is_noted(read, gltf, section, change, words, lossy):
    gltf.document["extensionsUsed"] = ["KHR_materials_unlit"]
    assert not read("a.glb", gltf.binary()).scene.notes
    (gltf.document | gltf.document["meshes"][0])[section].append(change)
    (note,) = read("a.glb", gltf.binary()).scene.notes
    assert words in note.message and note.lossy == lossy


def test_indices_without_data_are_refused(refusal, gltf):
    del gltf.document["accessors"][1]["bufferView"]
    assert "indices have no data" in refusal("a.glb", gltf.binary())


def test_integers_may_be_written_with_a_point(read, gltf):
    gltf.document["nodes"] = [{"children": [1]}, {"mesh": 0}]
    gltf.document["bufferViews"][0]["byteStride"] = 12
    gltf.primitive |= {"material": 0, "mode": 4}
    gltf.primitive["attributes"]["TEXCOORD_1"] = gltf.accessor(np.eye(5, 2))
    gltf.document |= {
        "scene": 0,
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": gltf.view(writers.png())}],
    }
    scene = read("a.gltf", json.dumps(json.loads(gltf.text(), parse_int=float))).scene
    assert np.array_equal(triangles(scene), POINTS[TRIANGLES])
    assert scene["node 1"].mesh.uv is not None and scene["node 1"].mesh.materials[0].textured


def test_a_hidden_node_hides_all_below_it(read, gltf):
    def node(name, visible, **more):
        return {"name": name, "mesh": 0, "extensions": {VISIBILITY: {"visible": visible}}, **more}

    gltf.document["extensionsRequired"] = [VISIBILITY]
    gltf.document["nodes"] = [
        node("shown", True, children=[1]),
        node("off", False, children=[2]),
        node("below", True),
    ]
    assert [part.visible for part in read("a.glb", gltf.binary()).scene] == [True, False, False]


def test_an_rtc_centre_is_turned_from_z_up_to_y_up(read, gltf):
    gltf.node["scale"] = [2, 2, 2]
    gltf.document["extensions"] = {"CESIUM_RTC": {"center": [4e6 + 0.01, 7e5, 49e5]}}
    gltf.document["extensionsRequired"] = ["CESIUM_RTC"]
    scene = read("a.glb", gltf.binary()).scene
    assert scene["pyramid"].pose[:3, 3].tolist() == [4e6 + 0.01, 49e5, -7e5]
    assert scene["pyramid"].mesh.precision < 1e-6 and "CESIUM_RTC" in scene.notes[0].message


def test_a_mesh_on_an_unnamed_node_takes_its_parents_name_and_extras(read, gltf):
    extras = {"GlobalId": "2O2Fr", "fire": {"minutes": 30, "tested": True}, "list": [1]}
    gltf.document["nodes"] = [
        {"name": "house", "children": [1], "extras": {"id": "h"}},
        {"children": [2]},
        {"name": "door", "children": [3], "extras": extras},
        {"mesh": 0},
    ]
    scene = read("a.glb", gltf.binary()).scene
    assert (scene.up, scene["door"].path) == ("y", ("house", "door"))
    assert scene["door"].metadata == {
        "id": "2O2Fr",
        "GlobalId": "2O2Fr",
        "fire.minutes": "30",
        "fire.tested": "true",
        "alias": "node 3",
    }
    assert scene.select("node 3") == scene.select("fire.minutes=30") == ["door"]


def test_an_unnamed_node_does_not_take_the_name_of_another_part(read, gltf):
    gltf.document["nodes"] = [{"name": "pyramid", "children": [1, 2]}, {"mesh": 0}, gltf.node]
    assert [part.name for part in read("a.glb", gltf.binary()).scene] == ["node 1", "pyramid"]


def test_an_id_that_was_copied_with_its_object_is_no_id(read, gltf):
    gltf.document["nodes"] = [gltf.node | {"extras": {"id": each}} for each in (7, 7, 8)]
    del gltf.document["scenes"]
    metadata = [part.metadata for part in read("a.glb", gltf.binary()).scene]
    assert metadata == [{"extras.id": "7"}, {"extras.id": "7"}, {"id": "8"}]


def test_a_file_of_animation_alone_passes_unless_it_is_damaged(read, refusal, gltf, tmp_path):
    del gltf.document["meshes"], gltf.node["mesh"]
    assert "no faces" in refusal("a.glb", gltf.binary())
    sampler = {"input": gltf.accessor(np.c_[:5]), "output": 0}
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    gltf.document["animations"] = [{"samplers": [sampler], "channels": [channel]}]
    scene = read("a.glb", gltf.binary()).scene
    assert len(scene) == 0
    assert [(n.message, n.lossy) for n in scene.notes] == [
        ("it has no meshes, only animations", False)
    ]
    assert [finding.severity for finding in mc.check(tmp_path / "a.glb").findings] == ["note"]
    assert "no such file" in refusal("a.gltf", gltf.text("gone.bin"))
    gltf.node["mesh"] = 0
    assert "meshes[0]" in refusal("a.glb", gltf.binary())


def test_a_node_that_is_scaled_flat_is_kept_and_one_scaled_to_nothing_is_noted(read, gltf):
    gltf.node |= {"scale": [1, 1, 0], "children": [1]}
    gltf.document["nodes"].append({"name": "hidden", "mesh": 0, "scale": [0, 0, 0]})
    model = read("a.glb", gltf.binary())
    assert np.array_equal(triangles(model.scene), (POINTS * [1, 1, 0])[TRIANGLES])
    assert "'hidden' is scaled to nothing" in model.notes[0]


def test_a_missing_or_short_buffer(refusal, gltf, tmp_path):
    assert "'data.bin', but there is no such file" in refusal("a.gltf", gltf.text("data.bin"))
    (tmp_path / "data.bin").write_bytes(gltf.buffer[:-8])
    assert "'data.bin' is truncated" in refusal("a.gltf", gltf.text("data.bin"))


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        (None, {"extensionsRequired": ["ACME_bend"]}, "ACME_bend"),
        (None, {"asset": {"version": "1.0"}}, "glTF 1.0"),
        (None, {"scenes": [{"nodes": []}]}, "no faces"),
        ("nodes", {"children": [0]}, "cycle"),
        ("nodes", {"mesh": -1}, "meshes[-1]"),
        ("nodes", {"matrix": [1, 2]}, "transform of 'pyramid'"),
        ("nodes", {"translation": [float("nan"), 0, 0]}, "not finite"),
        ("accessors", {"count": 4}, "index 4 is out of range"),
        ("accessors", {"count": 4.5}, "count 4.5 is not a whole number"),
        ("accessors", {"byteOffset": -4}, "byteOffset -4 is not a whole number"),
        ("nodes", {"mesh": 0.5}, "meshes[0.5]"),
        ("nodes", {"children": 1}, "its nodes[0].children is not a list of numbers"),
        ("meshes", {"primitives": [7]}, "its meshes[0].primitives is not a list of objects"),
        ("meshes", {"weights": ["x"]}, "morph weights"),
        ("accessors", {"count": 6}, "does not fit"),
        ("accessors", {"count": 10**12}, "unpacked_bytes"),
        ("bufferViews", {"byteOffset": 80}, "past the end"),
    ],
)
def test_damaged_documents(refusal, gltf, section, change, cause):
    (gltf.document[section][0] if section else gltf.document).update(change)
    assert cause in refusal("a.glb", gltf.binary())


def test_limits_on_the_node_tree(read, refusal, gltf):
    def chain(levels, branches):
        nodes = [{"children": [n + 1] * branches} for n in range(levels - 1)]
        gltf.document["nodes"] = [*nodes, gltf.node]
        return gltf.binary()

    assert "node_depth = 256" in refusal("a.glb", chain(5000, 1))
    assert len(read("a.glb", chain(5000, 1), limits=Limits(node_depth=5000)).scene) == 1
    assert "nodes = 1,000,000" in refusal("a.glb", chain(60, 2))
    assert len(read("a.glb", chain(4, 2), limits=Limits(faces=48, nodes=15)).scene) == 8
    assert "faces = 47" in refusal("a.glb", chain(4, 2), limits=Limits(faces=47))
