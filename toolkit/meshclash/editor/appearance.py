"""How the parts look: their own colours, the selection, and the fading around a focus."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple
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


class _Look(NamedTuple):
    """What is kept of a part for as long as its mesh and pose stay the same."""

    part: Part
    color: Color | None
    solids: dict[tuple[Color | None, float], Solid]  # by colour and opacity


class Appearance:
    """Turns parts into solids. A part keeps its palette colour when it is deformed or mended."""

    def __init__(self) -> None:
        self._colors: WeakKeyDictionary[Mesh, Color] = WeakKeyDictionary()
        self._palette = cycle(_PALETTE)
        self._looks: dict[str, _Look] = {}

    def draw(self, document: Document, focus: Focus | None, fade: bool) -> Iterator[Drawing]:
        """Yield the parts. Around a focus they are left out, or its neighbours faded if `fade`."""
        selection = document.selection
        selected = set(selection.parts) - set(selection.faces)
        focused = focus.parts if focus else ()
        pair = dict(zip(focused, (_SMALLER, _LARGER))) if len(focused) == 2 else {}
        for part in document.scene:
            _, color, solids = self._look_of(part)
            opacity = 1.0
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
            if (solid := solids.get((color, opacity))) is None:
                solid = solids[color, opacity] = Solid._of_part(part, color, opacity)
            yield solid
            if part.name in selection.faces:
                corners = part.mesh.vertices[part.mesh.faces[selection.faces[part.name]]]
                yield Triangles(corners, Colors.ORANGE, pose=part.pose)

    def _look_of(self, part: Part) -> _Look:
        look = self._looks.get(part.name)
        if look is None or not same_mesh_and_pose(look.part, part):
            mesh = part.mesh
            if mesh not in self._colors and mesh.colors is None and not mesh.materials:
                self._colors[mesh] = (look and look.color) or next(self._palette)
            look = self._looks[part.name] = _Look(part, self._colors.get(mesh), {})
        return look
