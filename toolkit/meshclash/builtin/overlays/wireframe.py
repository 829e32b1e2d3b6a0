"""The overlay `wireframe`."""

from collections.abc import Iterator
from functools import partial

from meshclash import editor
from meshclash.editor import Colors, Drawing, Lines, Overlay, OverlayContext, Switch


class Wireframe(Overlay):
    name = "wireframe"
    help = "Every edge of the selected parts, or of all."
    controls = (Switch("through", help="Also show the edges that are hidden."),)

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        through = context.settings["through"]
        color = Colors.WHITE if through else Colors.BLACK
        for part in context.subjects:
            edges = context.cached(part.mesh, partial(editor.mesh_edges, part.mesh))
            yield Lines(edges, color, pose=part.pose, width=1.0, on_top=through)
