"""Meshes to and from trimesh's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import trimesh

from meshclash.errors import ArgumentError
from meshclash.mesh.material import Material

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh


def appearance_of(mesh: Any) -> dict[str, Any]:
    """`Mesh`'s keyword arguments for what a Trimesh was given. Nothing is computed for it."""
    if not isinstance(mesh, trimesh.Trimesh):
        raise ArgumentError(f"mesh must be a trimesh.Trimesh, not {type(mesh).__name__}")
    found: dict[str, Any] = {"normals": mesh._cache["vertex_normals"]}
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


def as_trimesh(mesh: Mesh) -> Any:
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


def _material(material: Any) -> Material:
    pbr = material.to_pbr() if hasattr(material, "to_pbr") else material
    factor, texture = getattr(pbr, "baseColorFactor", None), getattr(pbr, "baseColorTexture", None)
    color = (1.0, 1.0, 1.0) if factor is None else factor / 255
    return Material(name=getattr(material, "name", None) or "", color=color, texture=texture)


def _bytes(colors: Any) -> Any:
    return np.rint(np.clip(colors, 0, 1) * 255).astype(np.uint8)
