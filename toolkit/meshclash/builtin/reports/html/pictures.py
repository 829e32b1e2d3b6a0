"""Pictures of findings and clashes: the whole part on the left, and a close-up on the right.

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
from meshclash.builtin.reports.html.framing import best_axes, close_up, whole_view
from meshclash.builtin.reports.html.painting import OUTLINE, Marks, paint
from meshclash.editor import transformed
from meshclash.plugins import Finding

_HEIGHT = 400
_MAX_SURROUNDING = 24
_MAX_COORDINATE = 1e60  # A larger coordinate is left out, as a NaN is.


class SceneRenderer:
    """Draws one scene. A picture is a `data:` URL, or "" where there is nothing to show."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def finding(self, finding: Finding) -> str:
        names = [name for name in (finding.part, finding.other) if name is not None]
        triangles = np.zeros((0, 3, 3))
        if finding.faces:
            part = self._scene[names[0]]
            triangles = _finite(part.mesh.vertices[part.mesh.faces[list(finding.faces)]], 3, 3)
            triangles = transformed(part.pose, triangles)
        if not names and finding.point is not None:
            names = [part.name for part in self._nearest(np.array(finding.point))[:1]]
        return self._picture(names, triangles, finding.edges, finding.points, finding.point)

    def clash(self, clash: Clash) -> str:
        return self._picture([clash.a, clash.b], (), clash.contacts.segments, (), clash.point)

    def _picture(
        self,
        names: Sequence[str],
        triangles: ArrayLike,
        edges: ArrayLike,
        points: ArrayLike,
        point: ArrayLike | None,
    ) -> str:
        parts = [self._parts[name] for name in names if name in self._parts]
        if not parts:
            return ""
        focus = _finite(() if point is None else point, 3)
        marks = Marks(_finite(triangles, 3, 3), _finite(edges, 2, 3), _finite(points, 3))
        if not any(map(len, marks)):
            marks = marks._replace(points=focus)
        axes = best_axes(parts, marks, focus)
        whole = whole_view(parts, axes)
        around = [part for part in self._nearest(whole.centre) if part not in parts]
        left = paint(whole, parts, marks, around)
        if len(focus):
            detail = close_up(whole, parts, marks, focus[0])
            _outline_close_up(left, whole, detail)
        else:  # The fault has no location, so show the part from behind.
            detail = whole_view(parts, axes * [[-1], [1], [-1]])
        return _encoded(left, paint(detail, parts, marks))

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


def _outline_close_up(image: Image.Image, view: View, detail: View) -> None:
    """Draw a rectangle round the region that the close-up shows."""
    x, y, _ = view.project(detail.centre)
    half = max(PANEL_SIZE / 2 * detail.radius / view.radius, 14)
    ImageDraw.Draw(image).rectangle((x - half, y - half, x + half, y + half), None, OUTLINE, 3)


def _encoded(left: Image.Image, right: Image.Image) -> str:
    both = Image.new("RGB", (2 * PANEL_SIZE, PANEL_SIZE))
    both.paste(left)
    both.paste(right, (PANEL_SIZE, 0))
    ImageDraw.Draw(both).line((PANEL_SIZE, 0, PANEL_SIZE, PANEL_SIZE), "white", 6)
    stream = io.BytesIO()
    shrunk = both.resize((2 * _HEIGHT, _HEIGHT), Image.Resampling.HAMMING)
    shrunk.save(stream, "WEBP", quality=72, method=2)
    return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()
