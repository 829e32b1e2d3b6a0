"""Cuts everything that is drawn in the scene by the section plane, in the background.

Open3D has no clipping planes, so the drawings themselves are clipped. A plugin's overlay is
therefore cut too, without knowing of the section.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from meshclash.editor.failures import explain
from meshclash.editor.memo import Memo
from meshclash.editor.section.caps import CrossSection, filled, loops_of
from meshclash.editor.section.clipping import ClippedFaces, clip_segments, clip_triangles
from meshclash.editor.section.plane import Plane
from meshclash.editor.view.drawing import (
    Color,
    Colors,
    Drawing,
    Label,
    Lines,
    Points,
    Solid,
    Triangles,
)
from meshclash.editor.worker import Worker
from meshclash.kernel.arrays import Floats
from meshclash.kernel.lazy import lazy
from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh

if TYPE_CHECKING:
    from meshclash.scene.part import Part

Pairs = Sequence[Sequence["Part"]]

_MIN_CAPPED_OPACITY = 0.2  # fainter solids, such as faded parts and hulls, get no cap


class Cutter:
    """Keeps `drawings` up to date. It is `None` until the first cut is done."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.drawings: list[Drawing] | None = None
        self.worker = Worker(lambda error: report(f"The section failed: {explain(error)}"))
        self._request: object = None
        self._cut = _Cut()

    def refresh(
        self,
        plane: Plane | None,
        revision: int,
        draw: Callable[[], list[Drawing]],
        overlaps: Callable[[], Pairs],
    ) -> None:
        """Start a cut if anything has changed. `overlaps` gives the pairs to mark on the caps."""
        if plane is None:
            self.worker.stop()
            self.drawings, self._request, self._cut = None, None, _Cut()
        elif (request := (plane, revision, draw())) != self._request:
            self._request = request
            cut = partial(self._cut.apply, plane, request[2], overlaps())
            self.worker.submit(cut, partial(setattr, self, "drawings"))


class _CutMesh:
    """A mesh and a plane in its own coordinates. Instances that are cut alike share one."""

    def __init__(self, mesh: Mesh, plane: Plane) -> None:
        self._plane, self._faces = plane, ClippedFaces(mesh, plane)
        self.loops = loops_of(self._faces.segments())

    @lazy
    def kept(self) -> Mesh:
        return self._faces.kept()

    @lazy
    def section(self) -> CrossSection:
        return filled(self._plane, self.loops)

    @lazy
    def cap(self) -> Mesh:
        corners = self.section.triangles.reshape(-1, 3)
        normals = np.broadcast_to(self._plane.normal, corners.shape)
        return Mesh(corners, np.arange(len(corners)).reshape(-1, 3), normals=normals)


class _Cut:
    """Cuts lists of drawings, and reuses what it computed for the list before."""

    def __init__(self) -> None:
        self._memo = Memo()

    def apply(self, plane: Plane, drawings: list[Drawing], overlaps: Pairs) -> list[Drawing]:
        memo = self._memo = Memo(self._memo.current)
        shapes = [each for each in drawings if not isinstance(each, Label)]
        boxes = [memo.cached(each, partial(_oriented_box, each)) for each in shapes]
        stacked = np.reshape(boxes, (-1, 4, 3))
        heights = plane.heights(stacked[:, 3])
        radii = np.abs(stacked[:, :3] @ plane.normal).sum(axis=1)
        result: list[Drawing] = []
        for drawing, height, radius in zip(shapes, heights.tolist(), radii.tolist()):
            if height + radius < 0:
                result.append(drawing)
            elif height - radius < 0:
                result += memo.cached((drawing, plane), partial(self._clipped, drawing, plane))
        for pair in overlaps:
            if all(_straddles(part, plane) for part in pair):
                result += memo.cached((*pair, plane), partial(self._overlap, pair, plane))
        return result

    def _clipped(self, drawing: Solid | Triangles | Lines | Points, plane: Plane) -> list[Drawing]:
        local = plane.in_frame(drawing.pose)
        if isinstance(drawing, Solid):
            return list(_capped(drawing, self._cut_mesh(drawing.mesh, local)))
        clip = {Lines: clip_segments, Triangles: clip_triangles, Points: _clip_points}
        key = id(drawing.positions), _key_of(local)
        # The memo holds the positions too, so that their id is not reused.
        _, kept = self._memo.cached(
            key, lambda: (drawing.positions, clip[type(drawing)](drawing.positions, local))
        )
        return [replace(drawing, positions=kept)] if len(kept) else []

    def _cut_mesh(self, mesh: Mesh, local: Plane) -> _CutMesh:
        return self._memo.cached((mesh, _key_of(local)), partial(_CutMesh, mesh, local))

    def _overlap(self, pair: Sequence[Part], plane: Plane) -> list[Drawing]:
        cuts = [(part.pose, self._cut_mesh(part.mesh, plane.in_frame(part.pose))) for part in pair]
        overlap = filled(
            plane, *([transformed(pose, loop) for loop in c.loops] for pose, c in cuts)
        )
        if not len(overlap.triangles):
            return []
        # The outline keeps an overlap in sight that is thinner than a pixel.
        return [
            Triangles(overlap.triangles, Colors.RED),
            Lines(overlap.outline, Colors.RED, width=2.5),
        ]


def _oriented_box(drawing: Solid | Triangles | Lines | Points) -> Floats:
    """Return the three half-axes and the centre of a box around a drawing, as rows."""
    if isinstance(drawing, Solid):
        low, high = drawing.mesh.bounds
    else:
        points = drawing.positions.reshape(-1, 3)
        points = points[np.isfinite(points).all(axis=1)]
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 3))
    pose = np.eye(4) if drawing.pose is None else drawing.pose
    return np.vstack([(pose[:3, :3] * (high - low) / 2).T, transformed(pose, (low + high) / 2)])


def _capped(solid: Solid, cut: _CutMesh) -> Iterator[Drawing]:
    if len(cut.kept.faces):
        yield replace(solid, mesh=cut.kept)
    if solid.opacity >= _MIN_CAPPED_OPACITY and len(cut.section.triangles):
        yield Solid(cut.cap, solid.color or solid.mesh._derived(_mean_color), pose=solid.pose)
        yield Lines(cut.section.outline, Colors.BLACK, pose=solid.pose, width=1.0)


def _mean_color(mesh: Mesh) -> Color:
    """Return the colour of a mesh's commonest material, tinted as its texture and vertices are."""
    color = np.ones(3)
    if len(used := mesh.face_material[mesh.face_material >= 0]):
        material = mesh.materials[np.bincount(used).argmax()]
        color *= material.color[:3]
        if material.texture is not None:
            color *= np.array(material.texture.convert("RGB").resize((1, 1)))[0, 0] / 255
    if mesh.colors is not None:
        color *= np.nan_to_num(mesh.colors[:, :3], nan=1.0).mean(axis=0)
    red, green, blue = color.clip(0, 1).tolist()
    return red, green, blue


def _straddles(part: Part, plane: Plane) -> bool:
    low, high = part.bounds
    return bool(abs(plane.heights((low + high) / 2)) <= (high - low) / 2 @ np.abs(plane.normal))


def _clip_points(points: Floats, plane: Plane) -> Floats:
    return np.asarray(points[plane.heights(points) < 0])


def _key_of(plane: Plane) -> Hashable:
    """Return a key that is equal for planes that differ only by the rounding of poses."""
    return (plane.normal.round(10) + 0.0).tobytes(), f"{plane.point @ plane.normal:.10g}"
