"""The overlay `tree`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.editor import (
    Choice,
    Colors,
    Drawing,
    Label,
    Lines,
    Overlay,
    OverlayContext,
    Pick,
    Slider,
    box_edges,
    transformed,
)

_BY_DEPTH = (Colors.GREEN, Colors.CYAN, Colors.YELLOW, Colors.VIOLET, Colors.BLUE, Colors.ORANGE)


class TreeBounds(Overlay):
    name = "tree"
    help = "The boxes of each mesh's BVH, of the scene's tree, or those that the last pick entered."
    controls = (
        Choice("of", ("triangles", "parts", "last-pick"), "Whose boxes to draw."),
        Slider("depth", 0, 12, 1, "The root is 0. Past the last level, that level is drawn."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        of, depth = context.settings["of"], context.settings["depth"]
        color = _BY_DEPTH[depth % len(_BY_DEPTH)]
        if of == "triangles":
            for part in context.subjects:
                edges = context.cached((part.mesh, depth), partial(_level, part.mesh, depth))
                yield Lines(edges, color, pose=part.pose, width=1.3)
        elif of == "parts":
            levels = context.scene.tree.boxes_by_depth()[: depth + 1]
            for above in levels[:-1]:
                yield Lines(box_edges(above), Colors.GREY, width=1.0)
            for boxes in levels[-1:]:
                yield Lines(box_edges(boxes), color, on_top=True)
        elif context.picks:
            yield from _visited(context.picks[-1])


def _level(mesh: mc.Mesh, depth: int) -> Floats:
    return box_edges(mesh.bvh.boxes(depth))


def _visited(pick: Pick) -> Iterator[Drawing]:
    part = pick.source
    inverse = np.linalg.inv(part.pose)
    boxes = part.mesh.bvh.visited(
        transformed(inverse, pick.origin), inverse[:3, :3] @ pick.direction
    )
    yield Lines(box_edges(boxes), Colors.GREEN, pose=part.pose, width=1.5, on_top=True)
    corner = transformed(part.pose, part.mesh.bounds[1])
    tree = part.mesh.bvh.statistics
    yield Label(
        corner, f"entered {len(boxes):,} of {tree.nodes + tree.leaves:,} boxes", Colors.GREEN
    )
