"""The overlay `outlines`."""

from collections.abc import Iterator
from functools import partial

from meshclash import editor
from meshclash.editor import Color, Colors, Drawing, Lines, Overlay, OverlayContext

_MAX_FACES = 300_000  # a larger mesh is a scan, whose creases are only noise
_DARK: Color = (0.13, 0.14, 0.18)


class Outlines(Overlay):
    name = "outlines"
    help = "Sharp edges and boundary edges, white on the selected parts."
    shown = True

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        whole = set(context.selection.parts) - set(context.selection.faces)
        for part in context.scene:
            if len(part.mesh.faces) > _MAX_FACES:
                continue
            # The edges of parts that are out of sight stay cached, so that they return at once.
            edges = context.cached(part.mesh, partial(editor.crease_edges, part.mesh))
            if part.visible and part.name not in context.faded:
                color = Colors.WHITE if part.name in whole else _DARK
                yield context.cached(
                    (part, color), partial(Lines, edges, color, pose=part.pose, width=1.0)
                )
