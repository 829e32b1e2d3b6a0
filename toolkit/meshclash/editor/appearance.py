"""How the parts look: their own colours, the selection, and the fading around a focus."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from meshclash.editor.document import Document
from meshclash.editor.drawing import Color, Colors, Drawing, Solid, Triangles

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.part import Part

SELECTED: Color = (1.0, 0.66, 0.28)
FOCUSED: tuple[Color, Color] = ((0.84, 0.85, 0.86), (0.36, 0.6, 0.95))
_FADED: Color = (0.72, 0.77, 0.85)
# For meshes that bring no colour: quiet, and none of them near the selection's.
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
    """Remembers the colour that it gave each plain mesh, so that an edit changes no other."""

    def __init__(self) -> None:
        self._colors: dict[Mesh, Color | None] = {}
        self._solids: dict[tuple[Part, Color | None, float], Solid] = {}

    def draw(self, document: Document, focused: Sequence[str]) -> Iterator[Drawing]:
        selection = document.selection
        selected = set(selection.parts) - set(selection.faces)
        known, self._solids = self._solids, {}
        for part in document.scene:
            color, opacity = self._color(part.mesh), 1.0
            if not part.visible:
                continue
            if part.name in focused:
                color = FOCUSED[focused.index(part.name)] if len(focused) > 1 else color
                opacity = 0.82 if len(focused) > 1 else 1.0
            elif part.name in selected:
                color = SELECTED
            elif focused:
                color, opacity = _FADED, 0.05
            look = part, color, opacity
            self._solids[look] = known.get(look) or Solid(
                part.mesh, color, pose=part.pose, opacity=opacity
            )
            yield self._solids[look]
            if part.name in selection.faces:
                corners = part.mesh.vertices[part.mesh.faces[selection.faces[part.name]]]
                yield Triangles(corners, Colors.ORANGE, pose=part.pose)

    def _color(self, mesh: Mesh) -> Color | None:
        if mesh not in self._colors:
            plain = mesh.colors is None and not mesh.materials
            self._colors[mesh] = _PALETTE[len(self._colors) % len(_PALETTE)] if plain else None
        return self._colors[mesh]
