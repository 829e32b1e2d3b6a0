"""Picking: finding the point of a part that lies under a pixel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from meshclash.editor.section.plane import Plane
from meshclash.editor.view.camera import Camera, unit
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
    on_cap: bool = False
    """Whether the point is on the cap of a section. Then `face` is the nearest face of the part,
    and `barycentric` is NaN."""

    def lies_on(self, scene: Scene) -> bool:
        """Return whether the picked part is still in `scene`, visible and unmoved."""
        there = self.part in scene and scene[self.part].visible
        return there and same_mesh_and_pose(scene[self.part], self.source)


def pick(
    scene: Scene,
    camera: Camera,
    x: float,
    y: float,
    snap: Snap = "face",
    section: Plane | None = None,
) -> Pick | None:
    """Pick the nearest visible face at a pixel, and optionally snap to its vertices or edges.

    What `section` removes is passed through, and its caps can be picked.
    """
    origin, direction = camera.ray(x, y)
    near, far = map(float, section.clip_rays(origin, direction)) if section else (0.0, np.inf)
    start = origin + near * direction
    if section and near and (capped := _part_around(scene, start)):
        return _pick_on_cap(capped, section, origin, start, snap)
    if not (far and (hit := scene.pick(start, direction, t_max=far - near))):
        return None
    part = scene[hit.part]
    indices = part.mesh.faces[hit.face]
    point, weights = hit.point, hit.barycentric
    uv = None if part.mesh.uv is None else hit.uv
    color = hit.color if part.mesh.materials or part.mesh.colors is not None else None
    if snap != "face":
        corners = transformed(part.pose, part.mesh.vertices[indices])
        candidates = np.eye(3) if snap == "vertex" else _closest_on_edges(corners, point)
        distances = np.linalg.norm(candidates @ corners - point, axis=1)
        if section:
            distances[section.heights(candidates @ corners) > 0] = np.inf
        weights = candidates[distances.argmin()] if np.isfinite(distances.min()) else weights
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
    return a is b or (a.mesh is b.mesh and a.pose.tobytes() == b.pose.tobytes())


def _part_around(scene: Scene, point: Floats) -> Part | None:
    """Return the smallest visible part that contains a point."""
    near = (scene[name] for _, name in scene.tree.overlaps([point, point]))
    around = [p for p in near if p.visible and p.mesh.contains(_in_frame(p, point))]
    return min(around, key=lambda part: np.ptp(part.bounds, axis=0).sum(), default=None)


def _pick_on_cap(part: Part, section: Plane, origin: Floats, point: Floats, snap: Snap) -> Pick:
    """Describe a point of a cap. It snaps to the corners or the edges of the cap's outline."""
    from meshclash.editor.section.caps import cross_section  # imported here, since it loads Numba

    direction = unit(point - origin)
    if snap != "face" and len(outline := cross_section(section, part).outline):
        along = (
            0
            if snap == "vertex"
            else _closest_fractions(outline[:, 0], outline[:, 1], point)[:, None]
        )
        candidates = outline[:, 0] + along * (outline[:, 1] - outline[:, 0])
        point = candidates[np.linalg.norm(candidates - point, axis=1).argmin()]
    return Pick(
        part=part.name,
        face=int(part.mesh.closest_point(_in_frame(part, point)).face),
        point=point,
        normal=section.normal,
        barycentric=np.full(3, np.nan),
        uv=None,
        color=None,
        vertices=(),
        origin=origin,
        direction=direction,
        source=part,
        on_cap=True,
    )


def _in_frame(part: Part, point: Floats) -> Floats:
    return transformed(np.linalg.inv(part.pose), point)


def _if_finite(values: Floats | None) -> Floats | None:
    return values if values is not None and np.isfinite(values).all() else None


def _closest_on_edges(corners: Floats, point: Floats) -> Floats:
    """Return the barycentric weights of the closest point to `point` on each triangle edge."""
    along = _closest_fractions(corners, np.roll(corners, -1, axis=0), point)
    return np.asarray(np.diag(1 - along) + np.roll(np.diag(along), 1, axis=1))


def _closest_fractions(starts: Floats, ends: Floats, point: Floats) -> Floats:
    """Return how far along each segment its closest point to `point` is, from 0 to 1."""
    spans = ends - starts
    squares = np.maximum((spans**2).sum(axis=1), np.finfo(float).tiny)
    return np.asarray(np.clip(((point - starts) * spans).sum(axis=1), 0, squares) / squares)
