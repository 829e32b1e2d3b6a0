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
    Pick,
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
            mesh, distance = pick.source.mesh, _apparent_distance(pick, context)
            if not pick.on_cap:
                corners = mesh.vertices[mesh.faces[pick.face]]
                yield Triangles(corners, Colors.BLUE, pose=pick.source.pose)
            yield Points(pick.point, Colors.WHITE, on_top=True)
            tip = pick.point + pick.normal * distance * _NORMAL_LENGTH
            yield Lines(arrow(pick.point, tip), Colors.CYAN, on_top=True)
            # A line that started at the eye would smear across the view.
            if context.settings["rays"]:
                start = pick.point - pick.direction * distance * 3 / 4
                yield Lines(np.array([start, pick.point]), Colors.YELLOW, width=1.5)
        if not (last := context.picks[-1]).on_cap:
            yield Label(last.point, f"face {last.source.mesh.source_face[last.face]}")


def _apparent_distance(pick: Pick, context: OverlayContext) -> float:
    """Return the length of a pick's ray. An orthographic ray starts too far away to draw."""
    camera = context.camera
    return camera.distance if camera.ortho else float(np.linalg.norm(pick.point - pick.origin))
