"""Scenes that queries accept. A damaged model is just the kind that people open to look at."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.scene import Scene

_STAND_INS: WeakKeyDictionary[Mesh, Mesh | None] = WeakKeyDictionary()


def finite_scene(scene: Scene) -> Scene:
    """`scene` itself, or a copy in which each face with a NaN or an infinity is just a point."""
    finite = scene
    for part in scene:
        if part.mesh not in _STAND_INS:
            _STAND_INS[part.mesh] = _stand_in(part.mesh)
        if (mesh := _STAND_INS[part.mesh]) is not None:
            finite = scene.copy() if finite is scene else finite
            finite.replace(replace(part, mesh=mesh))
    return finite


def _stand_in(mesh: Mesh) -> Mesh | None:
    sound = np.asarray(np.isfinite(mesh.vertices).all(axis=1))
    if sound.all():
        return None
    anchor = sound.argmax()
    return type(mesh)(
        np.where(sound[:, None], mesh.vertices, np.where(sound[anchor], mesh.vertices[anchor], 0)),
        np.where(sound[mesh.faces].all(axis=1, keepdims=True), mesh.faces, anchor),
        uv=mesh.uv,
        normals=mesh.normals,
        colors=mesh.colors,
        materials=mesh.materials,
        face_material=mesh.face_material,
        source_face=mesh.source_face,
    )
