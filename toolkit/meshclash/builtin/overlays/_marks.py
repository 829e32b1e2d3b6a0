"""The drawings of contacts and findings, shared by every overlay that shows them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

import meshclash as mc
from meshclash.editor import (
    Color,
    Drawing,
    Lines,
    OverlayContext,
    PendingClash,
    Points,
    Triangles,
    headline,
    transformed,
)

if TYPE_CHECKING:
    from meshclash.plugins import Finding

_FACE_OPACITY = 0.3
_MIN_LEGEND_VIEW = 320  # pixels; in a smaller view, the axes and the scale bar would hide the model


def has_room_for_legends(context: OverlayContext) -> bool:
    return len(context.scene) > 0 and min(context.camera.size) >= _MIN_LEGEND_VIEW


def size_of(part: mc.Part) -> float:
    """Return the world length of the diagonal of a part's local bounding box."""
    return math.dist(*transformed(part.pose, part.mesh.bounds)) if len(part.mesh.faces) else 0.0


def _highlighted_faces(part: mc.Part, faces: ArrayLike, color: Color) -> Triangles:
    corners = part.mesh.vertices[part.mesh.faces[np.unique(np.asarray(faces, np.int64))]]
    return Triangles(corners, color, pose=part.pose, opacity=_FACE_OPACITY, on_top=True)


def contact_marks(
    clash: mc.Clash | PendingClash, scene: mc.Scene, *, faces: bool, width: float = 1.4
) -> Iterator[Drawing]:
    color, contacts = headline(clash, None).color, clash.contacts
    # Duplicates intersect along every edge, so they are marked with a point instead.
    if len(contacts.pairs) and clash.kind != "duplicate":
        yield Lines(contacts.segments, color, width=width, on_top=True)
    elif not isinstance(clash, PendingClash):
        yield Points(clash.point, color, on_top=True)
    if faces and clash.kind != "duplicate":
        for name, chosen in zip((clash.a, clash.b), contacts.pairs.T):
            yield _highlighted_faces(scene[name], chosen, color)


def finding_marks(finding: Finding, scene: mc.Scene) -> Iterator[Drawing]:
    color = headline(finding, None).color
    if finding.part is not None and finding.faces and not finding.edges:
        faces = _highlighted_faces(scene[finding.part], finding.faces, color)
        edges = np.stack([faces.positions, np.roll(faces.positions, 1, axis=1)], axis=2)
        yield faces
        yield Lines(edges, color, pose=faces.pose, width=1.5, on_top=True)
    if finding.edges:
        yield Lines(np.array(finding.edges), color, width=3.0, on_top=True)
    if points := finding.points or ([finding.point] if finding.point else []):
        yield Points(np.array(points), color, size=7.0, on_top=True)
