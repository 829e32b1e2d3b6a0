"""The overlay `hits`."""

from collections.abc import Iterator

import numpy as np

from meshclash.editor import (
    Colors,
    Drawing,
    Label,
    Lines,
    Overlay,
    OverlayContext,
    Points,
    Switch,
    Triangles,
    arrow,
)

_NORMAL_LENGTH = 0.055  # a fraction of the ray's length, so that it looks the same at any zoom


class Hits(Overlay):
    name = "hits"
    help = "The picked face, point and normal. Orbit to see the ray that found them."
    shown = True
    controls = (
        Switch("rays", True, "Draw each pick's ray."),
        Switch("earlier", help="Keep the last few picks, and not only the last."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        if not context.picks:
            return
        for pick in context.picks if context.settings["earlier"] else context.picks[-1:]:
            mesh, distance = pick.source.mesh, np.linalg.norm(pick.point - pick.origin)
            yield Triangles(
                mesh.vertices[mesh.faces[pick.face]], Colors.BLUE, pose=pick.source.pose
            )
            yield Points(pick.point, Colors.WHITE, on_top=True)
            tip = pick.point + pick.normal * distance * _NORMAL_LENGTH
            yield Lines(arrow(pick.point, tip), Colors.CYAN, on_top=True)
            # A line that started at the eye would smear across the view.
            if context.settings["rays"]:
                start = pick.origin + pick.direction * distance / 4
                yield Lines(np.array([start, pick.point]), Colors.YELLOW, width=1.5)
        last = context.picks[-1]
        yield Label(last.point, f"face {last.source.mesh.source_face[last.face]}")
