"""Exporting a scene as a GLB file, which any viewer opens."""

import json
import os
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meshclash.errors import ArgumentError
from meshclash.files.units import unit_factor
from meshclash.files.writing import write_output
from meshclash.kernel.arguments import as_floats, require_finite
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.transforms import transformed
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINES = 1
_CURVE_MATERIAL = {
    "name": "curves",
    "pbrMetallicRoughness": {"baseColorFactor": [1.0, 0.05, 0.02, 1.0]},
    "extensions": {"KHR_materials_unlit": {}},
}


def export_glb(
    scene: Scene, path: str | os.PathLike[str], *, curves: Iterable[ArrayLike] = ()
) -> None:
    """Write every part, and `curves`, which are `(n, 3)` polylines in world coordinates.

    Names, groups, instances, colours and textures are kept, and metadata becomes the nodes' extras.
    Lengths become metres if the scene's units are known, and coordinates become float32. It never
    writes over one of the scene's models.
    """
    if not isinstance(scene, Scene):
        raise ArgumentError(f"scene must be a Scene, not {type(scene).__name__}")
    if not os.fspath(path).lower().endswith(".glb"):
        raise ArgumentError(f"the name of a GLB file must end in .glb, not {os.fspath(path)!r}")
    polylines = [require_finite(as_floats(curve, "curves"), "curves") for curve in curves]
    if any(curve.ndim != 2 or curve.shape[1] != 3 for curve in polylines):
        raise ArgumentError("each of the curves must have shape (n, 3)")
    glb = _GlbBuilder(unit_factor(scene.units, "m") if scene.units else 1.0)
    for part in scene:
        glb.add_part(part)
    glb.add_curves([curve for curve in polylines if len(curve)])
    write_output(path, glb.content(), scene)


class _GlbBuilder:
    """A glTF document and its binary buffer, built up one part at a time."""

    def __init__(self, to_metres: float) -> None:
        self._to_metres = np.diag([to_metres, to_metres, to_metres, 1.0])
        self._lists: dict[str, list[Any]] = defaultdict(list)
        self._buffer = bytearray()
        self._meshes: dict[Mesh, tuple[int, Floats]] = {}
        self._materials: dict[Material, int] = {}
        self._textures: dict[bytes, int] = {}
        self._roots: list[int] = []
        self._groups: list[dict[str, Any]] = []  # the nodes above the last part, from the top down

    def add_part(self, part: Part) -> None:
        mesh, pose = part.mesh, part.pose
        node: dict[str, Any] = {"name": part.name}
        if part.metadata:
            node["extras"] = dict(part.metadata)
        self._attach(node, part.path[:-1])
        if not len(mesh.faces):
            return
        if _is_sheared(pose):  # glTF forbids shear in a node's matrix
            mesh, pose = _baked(mesh, pose), np.eye(4)
        if mesh not in self._meshes:
            origin = _origin(mesh.vertices)
            primitives = [
                self._primitive(mesh, mesh.faces[mesh.face_material == index], index, origin)
                for index in np.unique(mesh.face_material).tolist()
            ]
            number = self._add("meshes", {"name": part.name, "primitives": primitives})
            self._meshes[mesh] = number, origin
        node |= self._instance(*self._meshes[mesh], pose)

    def add_curves(self, curves: list[Floats]) -> None:
        if not curves:
            return
        # A curve of one point becomes a segment of no length.
        ends = np.concatenate(
            [np.repeat(c, 2, axis=0)[1:-1] if len(c) > 1 else c[[0, 0]] for c in curves]
        )
        origin = _origin(ends)
        self._add("extensionsUsed", "KHR_materials_unlit")
        primitive = {
            "mode": _LINES,
            "attributes": {"POSITION": self._positions(ends - origin)},
            "material": self._add("materials", _CURVE_MATERIAL),
        }
        number = self._add("meshes", {"name": "curves", "primitives": [primitive]})
        self._attach({"name": "curves", **self._instance(number, origin, np.eye(4))}, ())

    def content(self) -> bytes:
        document = {
            "asset": {"version": "2.0", "generator": "meshclash"},
            "scene": 0,
            "scenes": [{"nodes": self._roots} if self._roots else {}],
            **self._lists,
        }
        binary = b""
        if self._buffer:
            document["buffers"] = [{"byteLength": len(self._buffer)}]
            binary = struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        size = 20 + len(text) + len(binary)
        if size >= 2**32:
            raise ArgumentError("the scene is larger than the 4 GB that a GLB file can hold")
        return struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text + binary

    def _add(self, kind: str, item: object) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def _attach(self, node: dict[str, Any], groups: Sequence[str]) -> None:
        """Add a node below its groups, which have no transforms.

        Only the previous part's groups are shared, so that the parts keep their order.
        """
        same = (each["name"] == name for each, name in zip(self._groups, groups))
        shared = sum(takewhile(bool, same))
        del self._groups[shared:]
        for each in [*({"name": name} for name in groups[shared:]), node]:
            siblings = self._groups[-1].setdefault("children", []) if self._groups else self._roots
            siblings.append(self._add("nodes", each))
            self._groups.append(each)
        self._groups.pop()

    def _instance(self, mesh: int, origin: Floats, pose: Floats) -> dict[str, Any]:
        matrix = self._to_metres @ pose
        matrix[:3, 3] += matrix[:3, :3] @ origin
        node: dict[str, Any] = {"mesh": mesh}
        if not np.array_equal(matrix, np.eye(4)):
            node["matrix"] = matrix.T.ravel().tolist()
        return node

    def _primitive(self, mesh: Mesh, faces: Indices, index: int, origin: Floats) -> dict[str, Any]:
        used, corners = np.unique(faces.ravel(), return_inverse=True)
        attributes = {"POSITION": self._positions(mesh.vertices[used] - origin)}
        if mesh.normals is not None:
            lengths = np.linalg.norm(mesh.normals[used], axis=1, keepdims=True)
            if np.all(np.isfinite(lengths) & (lengths > 0)):
                attributes["NORMAL"] = self._accessor(mesh.normals[used] / lengths)
        if mesh.uv is not None and np.isfinite(mesh.uv[used]).any():
            v_down = np.nan_to_num(mesh.uv[used]) * (1, -1) + (0, 1)
            attributes["TEXCOORD_0"] = self._accessor(v_down)
        if mesh.colors is not None and np.isfinite(mesh.colors[used]).any():
            attributes["COLOR_0"] = self._accessor(np.nan_to_num(mesh.colors[used], nan=1.0))
        kind = "<u2" if len(used) < 2**16 else "<u4"
        indices = self._accessor(corners[:, None], kind, _INDEX_BUFFER)
        primitive = {"attributes": attributes, "indices": indices}
        if 0 <= index < len(mesh.materials):
            primitive["material"] = self._material(mesh.materials[index])
        return primitive

    def _material(self, material: Material) -> int:
        if material not in self._materials:
            surface = {
                "baseColorFactor": material.color,
                "metallicFactor": 0.1,
                "roughnessFactor": 0.5,
            }
            if image := material.texture_file():
                surface["baseColorTexture"] = {"index": self._texture(image)}
            entry = {"name": material.name, "pbrMetallicRoughness": surface, "doubleSided": True}
            if material.color[3] < 1:
                entry["alphaMode"] = "BLEND"
            self._materials[material] = self._add("materials", entry)
        return self._materials[material]

    def _texture(self, image: bytes) -> int:
        if image not in self._textures:
            kind = "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"
            source = self._add("images", {"bufferView": self._view(image), "mimeType": kind})
            self._textures[image] = self._add("textures", {"source": source})
        return self._textures[image]

    def _positions(self, points: Floats) -> int:
        stored = points.astype("<f4")
        finite = np.nan_to_num(stored)  # JSON has no NaN
        bounds = {"min": finite.min(axis=0).tolist(), "max": finite.max(axis=0).tolist()}
        number = self._accessor(stored)
        self._lists["accessors"][number].update(bounds)
        return number

    def _accessor(self, rows: NDArray[Any], kind: str = "<f4", target: int = _VERTEX_BUFFER) -> int:
        count, width = rows.shape
        accessor = {
            "bufferView": self._view(rows.astype(kind).tobytes(), target=target),
            "componentType": _COMPONENT_TYPES[kind],
            "count": count,
            "type": "SCALAR" if width == 1 else f"VEC{width}",
        }
        return self._add("accessors", accessor)

    def _view(self, data: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data), **more}
        self._buffer += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)


def _origin(points: Floats) -> Floats:
    """Return the offset to subtract from the points before they are rounded to float32.

    It is their centre if they are so far from the origin that rounding would distort the shape.
    """
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    far = np.abs(centre).max() > 4 * np.ptp(points, axis=0).max()
    rounded = far and not np.array_equal(points.astype(np.float32), points)
    return centre if rounded else np.zeros(3)


def _is_sheared(pose: Floats) -> bool:
    axes = pose[:3, :3] / np.linalg.norm(pose[:3, :3], axis=0)
    return bool(np.abs(axes.T @ axes - np.eye(3)).max() > 1e-5)


def _baked(mesh: Mesh, pose: Floats) -> Mesh:
    linear = pose[:3, :3]
    return Mesh(
        transformed(pose, mesh.vertices),
        mesh.faces[:, ::-1] if np.linalg.det(linear) < 0 else mesh.faces,
        uv=mesh.uv,
        normals=None if mesh.normals is None else mesh.normals @ np.linalg.inv(linear),
        colors=mesh.colors,
        materials=mesh.materials,
        face_material=mesh.face_material if mesh.materials else None,
    )
