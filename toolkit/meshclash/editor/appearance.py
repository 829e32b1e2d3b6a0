"""How the parts look: their own colours, the selection, and the fading around a focus."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from meshclash.editor.review.issues import Issue
from meshclash.editor.state.document import Document
from meshclash.editor.view.drawing import Color, Colors, Drawing, Solid, Triangles
from meshclash.kernel.transforms import transformed

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.part import Part

_SELECTED: Color = (1.0, 0.66, 0.28)
_LARGER: Color = (0.84, 0.85, 0.86)
_SMALLER: Color = (0.36, 0.6, 0.95)
_OCCLUDING_RATIO = 5  # a part this many times larger than the other probably hides it
_FADED: Color = (0.72, 0.77, 0.85)
# Colours for meshes that have none. They are muted, and unlike the selection's colour.
_PALETTE: tuple[Color, ...] = (
    (0.7, 0.73, 0.78),
    (0.5, 0.65, 0.8),
    (0.55, 0.73, 0.64),
    (0.68, 0.6, 0.78),
    (0.76, 0.73, 0.6),
    (0.47, 0.7, 0.74),
    (0.78, 0.6, 0.64),
)


class Appearance:
    """Turns parts into solids. A mesh keeps its palette colour when other parts are edited."""

    def __init__(self) -> None:
        self._colors: dict[Mesh, Color | None] = {}
        self._solids: dict[tuple[Part, Color | None, float], Solid] = {}

    def draw(
        self, document: Document, focused: Sequence[str], focus: Issue | None
    ) -> Iterator[Drawing]:
        selection = document.selection
        selected = set(selection.parts) - set(selection.faces)
        pair = pair_styles([document.scene[name] for name in focused], focus)
        known, self._solids = self._solids, {}
        for part in document.scene:
            color, opacity = self._color(part.mesh), 1.0
            if not part.visible:
                continue
            if part.name in pair:
                color, opacity = pair[part.name]
            elif part.name in selected:
                color = _SELECTED
            elif focused and part.name not in focused:
                color, opacity = _FADED, 0.05
            key = part, color, opacity
            self._solids[key] = known.get(key) or Solid(
                part.mesh, color, pose=part.pose, opacity=opacity
            )
            yield self._solids[key]
            if part.name in selection.faces:
                corners = part.mesh.vertices[part.mesh.faces[selection.faces[part.name]]]
                yield Triangles(corners, Colors.ORANGE, pose=part.pose)

    def _color(self, mesh: Mesh) -> Color | None:
        if mesh not in self._colors:
            plain = mesh.colors is None and not mesh.materials
            self._colors[mesh] = _PALETTE[len(self._colors) % len(_PALETTE)] if plain else None
        return self._colors[mesh]


def pair_styles(parts: Sequence[Part], focus: Issue | None) -> dict[str, tuple[Color, float]]:
    """Return a colour and an opacity for each of two parts that are in focus together."""
    if len(parts) != 2:
        return {}
    smaller, larger = sorted(parts, key=_size)
    hides = (focus and focus.kind == "enclosed") or _size(larger) > _OCCLUDING_RATIO * _size(
        smaller
    )
    return {smaller.name: (_SMALLER, 1.0), larger.name: (_LARGER, 0.2 if hides else 1.0)}


def _size(part: Part) -> float:
    return math.dist(*transformed(part.pose, part.mesh.bounds))
