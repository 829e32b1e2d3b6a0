import json

import DracoPy
import meshopt
import numpy as np
import pytest
import trimesh

import meshclash as mc
from files.writers import POINTS, PYRAMID, TRIANGLES, Gltf, surface, triangles
from oracles.corpus import CORPUS

FORMATS = CORPUS / "formats"
TRUTH = json.loads((FORMATS / "truth.json").read_text())["files"] if FORMATS.is_dir() else {}
BALL = trimesh.creation.icosphere(2)


def with_draco(data):
    gltf = Gltf()
    for accessor in gltf.document["accessors"]:
        del accessor["bufferView"]
    draco = {"bufferView": gltf.view(data), "attributes": {"POSITION": 0}}
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    return gltf


def test_draco_is_decoded_and_damage_to_it_is_named(read, refusal):
    data = DracoPy.encode(POINTS, TRIANGLES)
    assert surface(triangles(read("a.glb", with_draco(data).binary()).scene).round(3)) == PYRAMID
    assert "Draco" in refusal("a.glb", with_draco(data[:20]).binary())


@pytest.mark.parametrize("shape", [BALL, trimesh.creation.box()])
@pytest.mark.parametrize("bits", [8, 11, 16])
@pytest.mark.parametrize("grid", [{}, {"quantization_range": 50, "quantization_origin": [-20] * 3}])
def test_the_precision_of_draco_is_that_of_its_grid(read, shape, bits, grid):
    data = DracoPy.encode(shape.vertices, shape.faces, quantization_bits=bits, **grid)
    (part,) = read("a.glb", with_draco(data).binary()).scene
    step = grid.get("quantization_range", shape.extents.max()) / (2**bits - 1)
    assert part.mesh.precision == pytest.approx(step * 3**0.5 / 2, rel=0.01)


class Packed(Gltf):
    """The pyramid, whose data is only in meshopt buffer views."""

    def __init__(self, extension="EXT_meshopt_compression", version=0, index_mode="TRIANGLES"):
        super().__init__()
        self.extension, self.version = extension, version
        self.document["extensionsRequired"] = [extension]
        self.attribute("POSITION", np.float32(POINTS), "f4", "VEC3")
        self.primitive["indices"] = self.packed(
            np.uint16(TRIANGLES).ravel(), "u2", "SCALAR", index_mode
        )

    def attribute(self, name, rows, kind, shape, filter="NONE"):
        self.primitive["attributes"][name] = self.packed(rows, kind, shape, "ATTRIBUTES", filter)

    def packed(self, rows, kind, shape, mode, filter="NONE"):
        index = self.accessor([[0]], kind, type=shape, count=len(rows))
        self.document["accessors"][index] |= {
            "bufferView": self.view(meshopt.encode_gltf_buffer(rows, mode, self.version)),
            "normalized": kind != "f4" and mode == "ATTRIBUTES",
        }
        stride = {"byteStride": rows.nbytes // len(rows)}
        packed = self.document["bufferViews"].pop() | stride
        packed |= {"count": len(rows), "mode": mode, "filter": filter}
        view = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {self.extension: packed}}
        self.document["bufferViews"].append(view | stride)
        return index


@pytest.mark.parametrize("index_mode", ["TRIANGLES", "INDICES"])
@pytest.mark.parametrize(("prefix", "version"), [("EXT", 0), ("KHR", 1)])
def test_each_meshopt_mode(read, prefix, version, index_mode):
    gltf = Packed(f"{prefix}_meshopt_compression", version, index_mode)
    assert surface(triangles(read("a.glb", gltf.binary()).scene)) == PYRAMID


def test_each_meshopt_filter(read):
    gltf, points = Packed("KHR_meshopt_compression", 1), POINTS * 0.0123
    normals, colors = BALL.vertices[:5], np.linspace(0.1, 0.9, 20).reshape(5, 4)
    gltf.attribute(
        "POSITION", meshopt.encode_filter_exp(points, 12, "Separate"), "f4", "VEC3", "EXPONENTIAL"
    )
    gltf.attribute(
        "NORMAL",
        meshopt.encode_filter_oct(np.c_[normals, [0] * 5], 8, 12),
        "i2",
        "VEC3",
        "OCTAHEDRAL",
    )
    gltf.attribute("COLOR_0", meshopt.encode_filter_color(colors, 8, 12), "u2", "VEC4", "COLOR")
    turn = meshopt.encode_filter_quat([[0, 0, 0.5**0.5, 0.5**0.5]], 8, 14)
    attributes = {"ROTATION": gltf.packed(turn, "i2", "VEC4", "ATTRIBUTES", "QUATERNION")}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    (part,) = read("a.glb", gltf.binary()).scene
    assert 0 < np.linalg.norm(part.mesh.vertices - points, axis=1).max() <= part.mesh.precision
    assert part.mesh.precision < points.max() * 2**-10
    assert np.allclose(part.mesh.normals, normals, atol=2e-3)
    assert np.allclose(part.mesh.colors, colors, atol=2e-3)
    assert np.allclose(part.pose[:3, :3], [[0, -1, 0], [1, 0, 0], [0, 0, 1]], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"byteLength": 12}, "meshopt data of bufferViews[3] is damaged"),
        ({"byteOffset": 0}, "is damaged"),
        ({"byteStride": 6}, "is damaged"),
        ({"mode": "POINTS"}, "is damaged"),
        ({"filter": "SHARPEN"}, "is damaged"),
        ({"count": 10**6}, "is damaged"),
        ({"count": 10**12}, "unpacked_bytes"),
        ({"byteLength": 10**6}, "past the end"),
    ],
)
def test_damaged_meshopt_data(refusal, change, cause):
    gltf = Packed()
    gltf.document["bufferViews"][3]["extensions"][gltf.extension].update(change)
    assert cause in refusal("a.glb", gltf.binary())


@pytest.mark.parametrize(
    "path", [path for path in TRUTH if TRUTH[path]["format"].startswith("gltf")]
)
def test_real_files_match_their_truth(path):
    truth, scene = TRUTH[path], mc.load(FORMATS / path)
    corners = triangles(scene)
    area = trimesh.triangles.area(corners).sum()
    assert (len(scene), scene.up, scene.units) == (truth["parts"], truth["up"], "m")
    assert area == pytest.approx(truth["area"], rel=truth["rtol"])
    extents = sorted(np.ptp(corners.reshape(-1, 3), axis=0))
    assert extents == pytest.approx(truth["extents_sorted"], rel=truth["rtol"])


def test_gltfpacks_output_reads_like_its_input_within_its_precision(corpus):
    (plain,), (packed,) = (
        mc.load(corpus / "fox/Fox.gltf"),
        mc.load(FORMATS / "meshopt/Fox_gltfpack.glb"),
    )
    distances = np.linalg.norm(packed.mesh.vertices[:, None] - plain.mesh.vertices, axis=2)
    assert (packed.path, len(packed.mesh.faces)) == (plain.path, len(plain.mesh.faces))
    assert packed.mesh.precision / 2 < distances.min(axis=1).max() <= packed.mesh.precision
