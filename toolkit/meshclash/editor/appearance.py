"""How the parts look: their own colours, the selection, and the fading around a focus."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from meshclash.editor.review.focus import Focus
from meshclash.editor.state.document import Document
from meshclash.editor.view.drawing import Color, Colors, Drawing, Solid, Triangles
from meshclash.editor.view.picking import same_mesh_and_pose

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.part import Part

_SELECTED: Color = (1.0, 0.66, 0.28)
_LARGER: Color = (0.84, 0.85, 0.86)
_SMALLER: Color = (0.36, 0.6, 0.95)
_FADED: Color = (0.72, 0.77, 0.85)
_PAIR_OPACITY, _FADED_OPACITY = 0.25, 0.05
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
    """Turns parts into solids. A part keeps its palette colour when it is deformed or mended."""

    def __init__(self) -> None:
        self._colors: WeakKeyDictionary[Mesh, Color] = WeakKeyDictionary()
        self._palette = cycle(_PALETTE)
        self._latest_colors: dict[str, Color | None] = {}
        # The solids of each part by their style, for as long as its mesh and pose stay the same.
        self._solids: dict[str, tuple[Part, dict[tuple[Color | None, float], Solid]]] = {}

    def draw(self, document: Document, focus: Focus | None, fade: bool) -> Iterator[Drawing]:
        """Yield the parts. Around a focus they are left out, or its neighbours faded if `fade`."""
        selection = document.selection
        selected = set(selection.parts) - set(selection.faces)
        focused = focus.parts if focus else ()
        pair = dict(zip(focused, (_SMALLER, _LARGER))) if len(focused) == 2 else {}
        for part in document.scene:
            color, opacity = self._color(part), 1.0
            if not part.visible:
                continue
            if part.name in pair:
                color, opacity = pair[part.name], _PAIR_OPACITY
            elif part.name in selected:
                color = _SELECTED
            elif focus and focused and part.name not in (*focused, *selection.faces):
                if not (fade and part.name in focus.neighbours):
                    continue
                color, opacity = _FADED, _FADED_OPACITY
            yield self._solid(part, color, opacity)
            if part.name in selection.faces:
                corners = part.mesh.vertices[part.mesh.faces[selection.faces[part.name]]]
                yield Triangles(corners, Colors.ORANGE, pose=part.pose)

    def _solid(self, part: Part, color: Color | None, opacity: float) -> Solid:
        known = self._solids.get(part.name)
        if known is None or not same_mesh_and_pose(known[0], part):
            known = self._solids[part.name] = part, {}
        if (color, opacity) not in known[1]:
            known[1][color, opacity] = Solid(part.mesh, color, pose=part.pose, opacity=opacity)
        return known[1][color, opacity]

    def _color(self, part: Part) -> Color | None:
        mesh = part.mesh
        if (color := self._colors.get(mesh)) is None and mesh.colors is None and not mesh.materials:
            color = self._colors[mesh] = self._latest_colors.get(part.name) or next(self._palette)
        self._latest_colors[part.name] = color
        return color
