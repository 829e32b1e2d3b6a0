"""The overlay `focus`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import meshclash as mc
from meshclash.builtin.overlays._marks import contact_marks, finding_marks
from meshclash.builtin.overlays._overlap import overlap_of
from meshclash.editor import (
    Colors,
    Drawing,
    Label,
    Lines,
    Overlay,
    OverlayContext,
    PendingClash,
    Points,
    Solid,
    Switch,
    circle,
    headline,
)
from meshclash.plugins import Finding


class Focus(Overlay):
    name = "focus"
    help = "The overlap, curves and depth of the clash or finding that you are looking at."
    shown = True
    controls = (Switch("faces", True, "Highlight the faces that intersect, if there is no solid."),)

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        issue, scene = context.focus, context.scene
        if issue is None:
            return
        summary = headline(issue, scene.units, scene.display_units)
        if isinstance(issue, Finding):
            yield from finding_marks(issue, scene)
            if issue.point:
                yield Label(np.array(issue.point), issue.message, summary.color)
            return
        a, b, overlap = scene[issue.a], scene[issue.b], None
        if issue.kind in ("overlapping", "enclosed"):
            overlap = context.cached((a, b), partial(overlap_of, a, b))
        if overlap is not None:
            yield Solid(overlap, summary.color)
        if not (context.section and summary.figure):  # the marks would hide the overlap on the cap
            faces = context.settings["faces"] and overlap is None
            yield from contact_marks(issue, scene, faces=faces, width=1.5)
        if isinstance(issue, PendingClash):
            return
        yield Label(issue.point, ", ".join(filter(None, (summary.kind, summary.figure))))
        if issue.kind == "near":
            closest = mc.distance(a.mesh, b.mesh, a.pose, b.pose)
            ends = np.array([closest.point_a, closest.point_b])
            yield Lines(ends, summary.color, width=3.0, on_top=True)
            yield Points(ends, summary.color, on_top=True)
        elif summary.figure:  # draw the ball inside both parts whose diameter is the depth
            rings = [circle(issue.point, axis, issue.depth / 2) for axis in np.eye(3)]
            yield Lines(np.array(rings), Colors.WHITE, width=1.5, on_top=True)
