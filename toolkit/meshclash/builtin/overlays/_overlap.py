"""The solid that two parts share, by Manifold's boolean intersection."""

from __future__ import annotations

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.editor import transformed

# Manifold holds Python's global lock while it works, so larger pairs would stall the window.
_MAX_FACES = 50_000


def overlap_of(a: mc.Part, b: mc.Part) -> mc.Mesh | None:
    """Return the overlap in world coordinates, or `None` if it is empty or cannot be computed."""
    # Imported here, because every command loads the plugins.
    from manifold3d import Manifold, ManifoldError, Mesh64

    if len(a.mesh.faces) + len(b.mesh.faces) > _MAX_FACES:
        return None
    origin = a.bounds.mean(axis=0)
    try:
        first, second = (Manifold(Mesh64(*_outward(part, origin)).merge()) for part in (a, b))
    except ManifoldError:  # a surface is not closed
        return None
    shared = (first ^ second).to_mesh64()
    if not len(shared.tri_verts):
        return None
    return mc.Mesh(shared.vert_properties[:, :3] + origin, shared.tri_verts)


def _outward(part: mc.Part, origin: Floats) -> tuple[Floats, np.ndarray]:
    """Return a part's vertices, relative to `origin`, and its faces, wound outwards."""
    vertices, faces = transformed(part.pose, part.mesh.vertices) - origin, part.mesh.faces
    a, b, c = vertices[faces.T]
    inside_out = (np.cross(a, b) * c).sum() < 0
    return vertices, np.ascontiguousarray(faces[:, ::-1] if inside_out else faces, np.uint64)
