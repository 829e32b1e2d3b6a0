"""Pictures of findings and clashes: the whole part, beside a close-up or a cut.

They are ray cast, so they need neither a display nor a graphics library.
"""

import base64
import io
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from meshclash import Clash, Mesh, Part, Scene
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.camera import PANEL_SIZE, View, corners
from meshclash.builtin.reports.html.framing import (
    best_axes,
    close_up,
    cut_view,
    cutting_normal,
    whole_view,
)
from meshclash.builtin.reports.html.painting import Marks, draw_frame, paint, paint_cut
from meshclash.editor import Plane, cross_section, transformed
from meshclash.plugins import Finding

_MAX_SURROUNDING = 24
_MAX_COORDINATE = 1e60  # A larger coordinate is left out, as a NaN is.


class SceneRenderer:
    """Draws one scene. A picture is a `data:` URL, or "" where there is nothing to show."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._up = np.eye(3)["xyz".index(scene.up or "y")]

    def finding(self, finding: Finding) -> str:
        names = [name for name in (finding.part, finding.other) if name is not None]
        if not names and finding.point is not None:
            names = [part.name for part in self._nearest(np.array(finding.point))[:1]]
        if names and finding.whole:
            return self._picture(names, Marks(), None, 0.0)
        size = (finding.size or 0.0) if finding.other is not None else 0.0
        return self._picture(names, self._marks(finding), finding.point, size)

    def clash(self, clash: Clash) -> str:
        size = clash.depth or clash.gap
        return self.pair(clash.a, clash.b, clash.point, edges=clash.contacts.segments, size=size)

    def pair(
        self, a: str, b: str, point: ArrayLike, *, edges: ArrayLike = (), size: float = 0.0
    ) -> str:
        """Draw two parts that meet at `point`, and along the (n, 2, 3) `edges`.

        `size` is the depth of their overlap or the width of their gap. If there is one, and both
        parts are solids, the close-up is cut through the point.
        """
        return self._picture([a, b], Marks(edges=_finite(edges, 2, 3)), point, size)

    def _marks(self, finding: Finding) -> Marks:
        """Return what is at fault. Faces that only adjoin a faulty edge or vertex are left out."""
        marks = Marks(edges=_finite(finding.edges, 2, 3), points=_finite(finding.points, 3))
        if finding.edges or not finding.faces or finding.part is None:
            return marks
        part = self._scene[finding.part]
        local = _finite(part.mesh.vertices[part.mesh.faces[list(finding.faces)]], 3, 3)
        triangles = transformed(part.pose, local)
        vertices = map(tuple, triangles.reshape(-1, 3).tolist())
        if finding.points and not set(finding.points).difference(vertices):
            return marks
        return marks._replace(triangles=triangles)

    def _picture(
        self, names: Sequence[str], marks: Marks, point: ArrayLike | None, size: float
    ) -> str:
        parts = [self._parts[name] for name in names if name in self._parts]
        if not parts:
            return ""
        focus = _finite(() if point is None else point, 3)
        if not any(map(len, marks)):
            marks = Marks(points=focus)
        axes = best_axes(parts, marks, focus, self._up)
        whole = whole_view(parts, axes)
        around = [part for part in self._nearest(whole.centre) if part not in parts]
        left = paint(whole, parts, marks, around)
        if not len(focus):  # The fault has no location, so show the part from behind.
            return _encoded(left, paint(whole_view(parts, axes * [[-1], [1], [-1]]), parts, marks))
        if size and (cut := self._cut(whole, parts, focus[0], size)):
            detail, right = cut
        else:
            detail = close_up(whole, parts, marks, focus[0])
            right = paint(detail, parts, marks)
        draw_frame(left, whole, detail)
        return _encoded(left, right)

    def _cut(
        self, whole: View, parts: Sequence[Part], focus: Floats, size: float
    ) -> tuple[View, Image.Image] | None:
        """Return the view and the panel of a cut, or `None` if a part has no cross-section."""
        normal = cutting_normal(whole, parts, focus)
        # A gap is often narrowest at a corner, where a plane through it only grazes the part.
        for shift in (0, -size / 4, size / 4):
            plane = Plane(focus + shift * normal, normal)
            caps = [cross_section(plane, part) for part in parts]
            if all(len(cap.triangles) for cap in caps):
                overlap = cross_section(plane, *parts)
                view = cut_view(plane, parts, overlap.outline, size, self._up)
                return view, paint_cut(view, parts, caps, overlap)
        return None

    @cached_property
    def _parts(self) -> dict[str, Part]:
        """The parts that have something to draw."""
        meshes = {mesh: _finite_mesh(mesh) for mesh in {part.mesh for part in self._scene}}
        return {
            part.name: Part(part.name, mesh, part.pose)
            for part in self._scene
            if (mesh := meshes[part.mesh]) is not None
        }

    @cached_property
    def _boxes(self) -> Floats:
        return np.reshape([corners(part) for part in self._parts.values()], (-1, 8, 3))

    def _nearest(self, point: Floats) -> list[Part]:
        closest = np.clip(point, self._boxes.min(axis=1), self._boxes.max(axis=1))
        order = np.argsort(np.linalg.norm(closest - point, axis=1), kind="stable")
        parts = list(self._parts.values())
        return [parts[index] for index in order[:_MAX_SURROUNDING]]


def _finite_mesh(mesh: Mesh) -> Mesh | None:
    """Return the mesh without its non-finite vertices, which a ray query would refuse."""
    finite = np.asarray((abs(mesh.vertices) < _MAX_COORDINATE).all(axis=1))
    if not finite.all():
        faces = mesh.faces[finite[mesh.faces].all(axis=1)]
        mesh = Mesh(np.where(finite[:, None], mesh.vertices, 0), faces, precision=mesh.precision)
    return mesh if len(mesh.faces) else None


def _finite(items: ArrayLike, *shape: int) -> Floats:
    rows = np.reshape(np.asarray(items, float), (-1, int(np.prod(shape))))
    return np.reshape(rows[(abs(rows) < _MAX_COORDINATE).all(axis=1)], (-1, *shape))


def _encoded(left: Image.Image, right: Image.Image) -> str:
    both = Image.new("RGB", (2 * PANEL_SIZE, PANEL_SIZE))
    both.paste(left)
    both.paste(right, (PANEL_SIZE, 0))
    ImageDraw.Draw(both).line((PANEL_SIZE, 0, PANEL_SIZE, PANEL_SIZE), "white", 4)
    stream = io.BytesIO()
    both.save(stream, "JPEG", quality=70, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()
