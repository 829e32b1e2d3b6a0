import DracoPy
import numpy as np
import pytest

from files import writers
from files.writers import POINTS, PYRAMID, TRIANGLES, Gltf, surface, triangles
from meshclash import Limits

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]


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


def test_draco_is_decoded_and_damage_to_it_is_named(read, refusal):
    def packed(data):
        gltf = Gltf()
        for accessor in gltf.document["accessors"]:
            del accessor["bufferView"]
        draco = {"bufferView": gltf.view(data), "attributes": {"POSITION": 0}}
        gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
        return gltf.binary()

    data = DracoPy.encode(POINTS, TRIANGLES)
    assert surface(triangles(read("a.glb", packed(data)).scene).round(3)) == PYRAMID
    assert "Draco" in refusal("a.glb", packed(data[:20]))


def test_what_was_not_checked_is_noted(read, gltf):
    gltf.node["skin"] = 0
    gltf.primitive["targets"] = [{"POSITION": 0}]
    gltf.document["meshes"][0]["primitives"].append({"attributes": {"POSITION": 0}, "mode": 1})
    gltf.document["scenes"].append({})
    notes = " ".join(read("a.glb", gltf.binary()).notes)
    assert all(word in notes for word in ("skin", "morph", "rest pose", "lines", "2 scenes"))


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
        (None, {"extensionsRequired": ["EXT_meshopt_compression"]}, "EXT_meshopt_compression"),
        (None, {"extensionsRequired": ["ACME_bend"]}, "ACME_bend"),
        (None, {"asset": {"version": "1.0"}}, "glTF 1.0"),
        (None, {"scenes": [{"nodes": []}]}, "no faces"),
        ("nodes", {"children": [0]}, "cycle"),
        ("nodes", {"mesh": -1}, "meshes[-1]"),
        ("nodes", {"matrix": [1, 2]}, "transform of 'pyramid'"),
        ("nodes", {"translation": [float("nan"), 0, 0]}, "not finite"),
        ("accessors", {"count": 4}, "index 4 is out of range"),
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
