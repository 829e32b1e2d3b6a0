"""Picking: finding the point of a part that lies under a pixel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from meshclash.editor.view.camera import Camera
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

Snap = Literal["face", "vertex", "edge"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Pick:
    """A point on a part, in world space, and the ray that found it."""

    part: str
    face: int
    point: Floats
    normal: Floats
    barycentric: Floats
    uv: Floats | None
    color: Floats | None
    vertices: tuple[int, ...]
    """The vertex, or the two ends of the edge, that `point` snapped to."""
    origin: Floats
    direction: Floats
    source: Part = field(repr=False)
    """The part as it was when it was picked."""

    def lies_on(self, scene: Scene) -> bool:
        """Return whether the picked part is still in `scene`, visible and unmoved."""
        there = self.part in scene and scene[self.part].visible
        return there and same_mesh_and_pose(scene[self.part], self.source)


def pick(scene: Scene, camera: Camera, x: float, y: float, snap: Snap = "face") -> Pick | None:
    """Pick the nearest visible face at a pixel, and optionally snap to its vertices or edges."""
    origin, direction = camera.ray(x, y)
    hit = scene.pick(origin, direction)
    if not hit:
        return None
    part = scene[hit.part]
    indices = part.mesh.faces[hit.face]
    point, weights = hit.point, hit.barycentric
    uv = None if part.mesh.uv is None else hit.uv
    color = hit.color if part.mesh.materials or part.mesh.colors is not None else None
    if snap != "face":
        corners = transformed(part.pose, part.mesh.vertices[indices])
        candidates = np.eye(3) if snap == "vertex" else _closest_on_edges(corners, point)
        weights = candidates[np.linalg.norm(candidates @ corners - point, axis=1).argmin()]
        point = weights @ corners
        uv = None if part.mesh.uv is None else weights @ part.mesh.uv[indices]
        color = color if part.mesh.colors is None else weights @ part.mesh.colors[indices]
    return Pick(
        part=part.name,
        face=int(hit.face),
        point=point,
        normal=hit.normal,
        barycentric=weights,
        uv=_if_finite(uv),
        color=_if_finite(color),
        vertices=() if snap == "face" else tuple(indices[weights > 0].tolist()),
        origin=origin,
        direction=direction,
        source=part,
    )


def same_mesh_and_pose(a: Part, b: Part) -> bool:
    """Return whether two parts fill the same space, whatever their names or visibility."""
    return a is b or (a.mesh is b.mesh and np.array_equal(a.pose, b.pose))


def _if_finite(values: Floats | None) -> Floats | None:
    return values if values is not None and np.isfinite(values).all() else None


def _closest_on_edges(corners: Floats, point: Floats) -> Floats:
    """Return the barycentric weights of the closest point to `point` on each triangle edge."""
    edges = np.roll(corners, -1, axis=0) - corners
    along = np.clip(((point - corners) * edges).sum(axis=1) / (edges**2).sum(axis=1), 0, 1)
    return np.asarray(np.diag(1 - along) + np.roll(np.diag(along), 1, axis=1))
