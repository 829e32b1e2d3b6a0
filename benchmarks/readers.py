"""Reading a file into a scene, beside the bare library that gives the same arrays."""

import ctypes
import json
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import meshopt
import numpy as np

import meshclash as mc
from harness import CORPUS, Row, race, unit_model

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builtin.readers.fbx.writing import Fbx, layer

FORMATS = CORPUS / "formats"


class Arrays(NamedTuple):
    """What a bare library gives for a part."""

    pose: np.ndarray
    vertices: np.ndarray
    faces: np.ndarray
    attributes: Any = None


def compare(workload: str, path: Path, peer: str, bare: Callable[[Path], list[Arrays]]) -> Row:
    """Time `mc.load` beside `bare`, and require the same number of triangles and the same area."""
    ours, theirs = race(lambda: mc.load(path), lambda: bare(path))
    parts = [Arrays(part.pose, part.mesh.vertices, part.mesh.faces) for part in ours.answer]
    count, area = _count_and_area(parts)
    if not np.allclose((count, area), _count_and_area(theirs.answer), rtol=1e-4, atol=0):
        raise AssertionError(f"the triangles of {path.name} differ from those of {peer}")
    return Row(workload, path.name, peer, ours.seconds, theirs.seconds, f"{count:,} triangles")


def _count_and_area(parts: list[Arrays]) -> tuple[int, float]:
    posed = [(part.vertices @ part.pose[:3, :3].T)[part.faces] for part in parts]
    a, b, c = np.concatenate(posed).transpose(1, 0, 2)
    return len(a), np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def read_fbx(quick: bool) -> Iterator[Row]:
    scan = unit_model("stanford-bunny.obj", 0 if quick else 1)
    files = {
        "scan-binary.fbx": _fbx(*scan, copies=1, binary=True),
        "scan-text.fbx": _fbx(*scan, copies=1, binary=False),
        "200-meshes.fbx": _fbx(*unit_model("spot.obj"), copies=200, binary=True),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            (path := Path(folder, name)).write_bytes(content)
            yield compare("read-fbx", path, "ufbx", _bare_ufbx)
    yield compare("read-fbx", FORMATS / "fbx/maya_pivots_7500_ascii.fbx", "ufbx", _bare_ufbx)


def _fbx(vertices: np.ndarray, faces: np.ndarray, copies: int, binary: bool) -> bytes:
    """A file as Maya writes it, with a normal at each corner and indexed UVs."""
    fbx, vertices, corners = Fbx(binary=binary), vertices.astype(np.float32), faces.ravel()
    normals = vertices / np.linalg.norm(vertices, axis=1, keepdims=True)
    layers = (
        layer("Normal", "ByPolygonVertex", Normals=normals[corners]),
        layer("UV", "ByPolygonVertex", UV=vertices[:, :2], UVIndex=corners),
    )
    for number in range(copies):
        node = fbx.node(f"part {number}", Lcl_Translation=(2 * number, 0, 0))
        fbx.mesh(node, *layers, vertices=vertices, faces=faces.tolist())
    return fbx.content()


def _bare_ufbx(path: Path) -> list[Arrays]:
    """ufbx in this process, with each polygon as a fan, and normals and UVs by corner."""
    import ufbx

    def held(element: Any) -> Any:  # the binding crashes without this
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(element))
        return element

    def integers(values: Any) -> np.ndarray:
        return np.fromiter(values, np.uint32, len(values))

    scene, parts = ufbx.load_file(str(path), evaluate_skinning=True), []
    for node in map(held, scene.nodes):
        if (mesh := held(node.mesh)) is None:
            continue
        _, sizes = np.array(held(mesh.faces)).astype(np.int64).T
        faces = integers(mesh.vertex_indices)[_fans(sizes)]
        attributes = [
            np.array(held(each.values)).take(integers(each.indices), axis=0)
            for each in (mesh.vertex_normal, mesh.vertex_uv)
        ]
        pose = np.array(node.geometry_to_world).T
        parts.append(Arrays(pose, np.array(held(mesh.vertices)), faces, attributes))
    scene.free()
    return parts


def _fans(sizes: np.ndarray) -> np.ndarray:
    """The corners of the triangles that cut each polygon into a fan."""
    first = np.repeat(np.cumsum(sizes) - sizes, sizes - 2)
    second = np.arange(len(first)) + 2 * np.repeat(np.arange(len(sizes)), sizes - 2) + 1
    return np.column_stack([first, second, second + 1])


def read_usd(quick: bool) -> Iterator[Row]:
    scan = unit_model("stanford-bunny.obj", 0 if quick else 1)
    files = {
        "scan.usdc": (*scan, 1),
        "scan.usda": (*scan, 1),
        "200-meshes.usdc": (*unit_model("spot.obj"), 200),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            _write_usd(path := Path(folder, name), *content)
            yield compare("read-usd", path, "OpenUSD", _bare_usd)


def _write_usd(path: Path, vertices: np.ndarray, faces: np.ndarray, copies: int) -> None:
    """Write meshes that all differ, each with a normal at each corner and indexed UVs."""
    from pxr import Sdf, Usd, UsdGeom, Vt

    stage, corners = Usd.Stage.CreateNew(str(path)), faces.ravel().astype(np.int32)
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    normals = vertices / np.linalg.norm(vertices, axis=1, keepdims=True)
    for number in range(copies):
        mesh = UsdGeom.Mesh.Define(stage, f"/part_{number}")
        mesh.AddTranslateOp().Set((2 * number, 0, 0))
        mesh.CreateSubdivisionSchemeAttr("none")
        mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(vertices * (1 + number / 1000)))
        mesh.CreateFaceVertexCountsAttr([3] * len(faces))
        mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(corners))
        mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(normals[corners]))
        mesh.SetNormalsInterpolation("faceVarying")
        kind = Sdf.ValueTypeNames.TexCoord2fArray
        uvs = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", kind, "faceVarying")
        uvs.Set(Vt.Vec2fArray.FromNumpy(vertices[:, :2].copy()))
        uvs.SetIndices(Vt.IntArray.FromNumpy(corners))
    stage.Save()


def _bare_usd(path: Path) -> list[Arrays]:
    """OpenUSD in this process, with each polygon as a fan, and normals and UVs by corner."""
    from pxr import Usd, UsdGeom

    stage, poses, parts = Usd.Stage.Open(str(path)), UsdGeom.XformCache(), []
    for mesh in filter(None, map(UsdGeom.Mesh, stage.Traverse())):
        corners = _fans(np.array(mesh.GetFaceVertexCountsAttr().Get()))
        faces = np.array(mesh.GetFaceVertexIndicesAttr().Get())[corners]
        uvs = UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").ComputeFlattened()
        attributes = [np.array(each, np.float64) for each in (mesh.GetNormalsAttr().Get(), uvs)]
        pose = np.array(poses.GetLocalToWorldTransform(mesh.GetPrim())).T
        vertices = np.array(mesh.GetPointsAttr().Get(), np.float64)
        parts.append(Arrays(pose, vertices, faces, attributes))
    return parts


def read_meshopt(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan-meshopt.glb")
        path.write_bytes(_meshopt_glb(*unit_model("stanford-bunny.obj", 0 if quick else 2)))
        yield compare("read-meshopt", path, "meshopt", _bare_meshopt)


def _meshopt_glb(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    extension = "EXT_meshopt_compression"
    streams = (
        (vertices.astype(np.float32), "ATTRIBUTES", {"componentType": 5126, "type": "VEC3"}),
        (faces.astype(np.uint32).ravel(), "TRIANGLES", {"componentType": 5125, "type": "SCALAR"}),
    )
    data, views, accessors, unpacked = b"", [], [], 0
    for rows, mode, kind in streams:
        encoded = meshopt.encode_gltf_buffer(rows, mode, 0)
        packed = {"buffer": 0, "byteOffset": len(data), "byteLength": len(encoded), "mode": mode}
        packed |= {"count": len(rows), "byteStride": rows[0].nbytes}
        accessors.append({"bufferView": len(views), "count": len(rows)} | kind)
        place = {"buffer": 1, "byteOffset": unpacked, "byteLength": rows.nbytes}
        views.append(place | {"extensions": {extension: packed}})
        data, unpacked = data + encoded + bytes(-len(encoded) % 4), unpacked + rows.nbytes
    document = {
        "asset": {"version": "2.0"},
        "extensionsRequired": [extension],
        "buffers": [{"byteLength": len(data)}, {"byteLength": unpacked}],
        "bufferViews": views,
        "accessors": accessors,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": [{"mesh": 0}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _bare_meshopt(path: Path) -> list[Arrays]:
    """Decode the file's two buffer views, to the types that a `Mesh` has."""
    content = path.read_bytes()
    (length,) = struct.unpack_from("<12xI", content)
    document, data = json.loads(content[20 : 20 + length]), memoryview(content)[28 + length :]

    def decoded(view: dict[str, Any], dtype: type) -> np.ndarray:
        (packed,) = view["extensions"].values()
        source = data[packed["byteOffset"] :][: packed["byteLength"]]
        layout = packed["count"], packed["byteStride"], packed["mode"]
        return meshopt.decode_gltf_buffer(source, *layout).view(dtype).reshape(-1, 3)

    vertices, faces = map(decoded, document["bufferViews"], (np.float32, np.int32))
    return [Arrays(np.eye(4), vertices.astype(np.float64), faces)]


WORKLOADS = {"read-fbx": read_fbx, "read-usd": read_usd, "read-meshopt": read_meshopt}
