"""Conversion between `Mesh` and `trimesh.Trimesh`."""

from typing import Any

import numpy as np
import trimesh
from numpy.typing import ArrayLike, NDArray

from meshclash.errors import ArgumentError
from meshclash.mesh.data import MeshData
from meshclash.mesh.material import Material


def require_trimesh(mesh: object, name: str) -> trimesh.Trimesh:
    if not isinstance(mesh, trimesh.Trimesh):
        raise ArgumentError(f"{name} must be a trimesh.Trimesh, not {type(mesh).__name__}")
    return mesh


def appearance_of(mesh: trimesh.Trimesh) -> dict[str, Any]:
    """Return the normals, UVs, colours and materials that a Trimesh stores, as `Mesh` keywords."""
    require_trimesh(mesh, "mesh")
    found: dict[str, Any] = {"normals": mesh.vertex_normals if _stores_normals(mesh) else None}
    visual = mesh.visual
    if visual.kind == "vertex":
        found["colors"] = visual.vertex_colors
    elif visual.kind == "face":
        palette, numbers = np.unique(visual.face_colors, axis=0, return_inverse=True)
        found["materials"] = [Material(color=color / 255) for color in palette]
        found["face_material"] = numbers.reshape(-1)
    elif visual.kind == "texture":
        found["uv"], found["materials"] = visual.uv, [_material(visual.material)]
    return found


def as_trimesh(mesh: MeshData) -> trimesh.Trimesh:
    result = trimesh.Trimesh(mesh.vertices.copy(), mesh.faces, process=False)
    if mesh.colors is not None:
        result.visual.vertex_colors = _bytes(np.nan_to_num(mesh.colors, nan=1.0))
    elif mesh.uv is not None and len(mesh.materials) <= 1:
        (only,) = mesh.materials or [Material()]
        material = trimesh.visual.material.PBRMaterial(
            name=only.name, baseColorFactor=_bytes(only.color), baseColorTexture=only.texture
        )
        result.visual = trimesh.visual.TextureVisuals(uv=mesh.uv.copy(), material=material)
    elif mesh.materials:
        palette = _bytes([*(material.color for material in mesh.materials), Material().color])
        result.visual.face_colors = palette[mesh.face_material]
    if mesh.normals is not None:
        result.vertex_normals = mesh.normals.copy()
    return result


def _stores_normals(mesh: trimesh.Trimesh) -> bool:
    """Test whether a Trimesh has vertex normals, without making it compute them.

    Computed normals would shade a box as if it were round. Only trimesh's exporters say in public
    whether normals are stored, and binary PLY is the quickest of them.
    """
    with np.errstate(over="ignore"):  # the exporter rounds to float32
        ply: bytes = trimesh.exchange.ply.export_ply(mesh, include_attributes=False)
    return b" nx\n" in ply[: ply.index(b"end_header")]


def _material(material: Any) -> Material:
    pbr = material.to_pbr() if hasattr(material, "to_pbr") else material
    factor, texture = getattr(pbr, "baseColorFactor", None), getattr(pbr, "baseColorTexture", None)
    color = (1.0, 1.0, 1.0) if factor is None else factor / 255
    return Material(name=getattr(material, "name", None) or "", color=color, texture=texture)


def _bytes(colors: ArrayLike) -> NDArray[np.uint8]:
    return np.asarray(np.rint(np.clip(colors, 0, 1) * 255), np.uint8)
