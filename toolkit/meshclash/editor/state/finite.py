"""Replaces NaN and infinite vertices, which queries refuse, so that a damaged model opens."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.scene import Scene


def finite_scene(scene: Scene) -> Scene:
    """Return `scene`, or a copy in which each face with a NaN or an infinity is a single point."""
    mended = {mesh: mesh._derived(_finite_mesh) for mesh in {part.mesh for part in scene}}
    if all(mesh is None for mesh in mended.values()):
        return scene
    finite = scene.copy()
    for part in scene:
        if (mesh := mended[part.mesh]) is not None:
            finite.replace(replace(part, mesh=mesh))
    return finite


def _finite_mesh(mesh: Mesh) -> Mesh | None:
    """Return a copy with each non-finite face collapsed to a point, or `None` if all is finite."""
    finite = np.asarray(np.isfinite(mesh.vertices).all(axis=1))
    if finite.all():
        return None
    anchor = finite.argmax()
    return type(mesh)(
        np.where(
            finite[:, None], mesh.vertices, np.where(finite[anchor], mesh.vertices[anchor], 0)
        ),
        np.where(finite[mesh.faces].all(axis=1, keepdims=True), mesh.faces, anchor),
        uv=mesh.uv,
        normals=mesh.normals,
        colors=mesh.colors,
        materials=mesh.materials,
        face_material=mesh.face_material,
        source_face=mesh.source_face,
        precision=mesh.precision,
    )
