"""Writing a scene as glTF or GLB."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import numpy as np

from meshclash.files.writers.features import Feature
from meshclash.files.writers.gltf_asset import GltfAsset
from meshclash.files.writers.output import Output, image_format, in_world
from meshclash.kernel.arrays import Floats, Indices
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

_LINES = 1
_CURVE_MATERIAL = {
    "name": "curves",
    "pbrMetallicRoughness": {"baseColorFactor": [1.0, 0.05, 0.02, 1.0]},
    "extensions": {"KHR_materials_unlit": {}},
}


def write_gltf(scene: Scene, name: PurePath) -> Output:
    builder = GltfBuilder(1.0)
    for part in scene:
        builder.add_part(part)
    return builder.asset().as_output(name, Feature.DIGITS | Feature.HIDDEN)


class GltfBuilder:
    """Builds a glTF asset, one part at a time."""

    def __init__(self, to_metres: float) -> None:
        self._to_metres = np.diag([to_metres, to_metres, to_metres, 1.0])
        self._asset = GltfAsset({"asset": {"version": "2.0", "generator": "meshclash"}, "scene": 0})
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
            mesh, pose = in_world(part), np.eye(4)
        if mesh not in self._meshes:
            origin = _origin(mesh.vertices)
            primitives = [
                self._primitive(mesh, mesh.faces[mesh.face_material == index], index, origin)
                for index in np.unique(mesh.face_material).tolist()
            ]
            number = self._asset.add("meshes", {"name": part.name, "primitives": primitives})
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
        self._asset.add("extensionsUsed", "KHR_materials_unlit")
        primitive = {
            "mode": _LINES,
            "attributes": {"POSITION": self._asset.positions(ends - origin)},
            "material": self._asset.add("materials", _CURVE_MATERIAL),
        }
        number = self._asset.add("meshes", {"name": "curves", "primitives": [primitive]})
        self._attach({"name": "curves", **self._instance(number, origin, np.eye(4))}, ())

    def asset(self) -> GltfAsset:
        self._asset.document["scenes"] = [{"nodes": self._roots} if self._roots else {}]
        return self._asset

    def _attach(self, node: dict[str, Any], groups: Sequence[str]) -> None:
        """Add a node below its groups, which have no transforms.

        Only the previous part's groups are shared, so that the parts keep their order.
        """
        same = (each["name"] == name for each, name in zip(self._groups, groups))
        shared = sum(takewhile(bool, same))
        del self._groups[shared:]
        for each in [*({"name": name} for name in groups[shared:]), node]:
            siblings = self._groups[-1].setdefault("children", []) if self._groups else self._roots
            siblings.append(self._asset.add("nodes", each))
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
        attributes = {"POSITION": self._asset.positions(mesh.vertices[used] - origin)}
        if mesh.normals is not None:
            lengths = np.linalg.norm(mesh.normals[used], axis=1, keepdims=True)
            if np.all(np.isfinite(lengths) & (lengths > 0)):
                attributes["NORMAL"] = self._asset.accessor(mesh.normals[used] / lengths)
        if mesh.uv is not None and np.isfinite(mesh.uv[used]).any():
            v_down = np.nan_to_num(mesh.uv[used]) * (1, -1) + (0, 1)
            attributes["TEXCOORD_0"] = self._asset.accessor(v_down)
        if mesh.colors is not None and np.isfinite(mesh.colors[used]).any():
            attributes["COLOR_0"] = self._asset.accessor(np.nan_to_num(mesh.colors[used], nan=1.0))
        primitive = {"attributes": attributes, "indices": self._asset.indices(corners)}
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
            self._materials[material] = self._asset.add("materials", entry)
        return self._materials[material]

    def _texture(self, image: bytes) -> int:
        if image not in self._textures:
            kind = f"image/{image_format(image)}"
            source = self._asset.add(
                "images", {"bufferView": self._asset.view(image), "mimeType": kind}
            )
            self._textures[image] = self._asset.add("textures", {"source": source})
        return self._textures[image]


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
