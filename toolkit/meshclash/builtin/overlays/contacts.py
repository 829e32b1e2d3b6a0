"""The overlay `contacts`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import meshclash as mc
from meshclash.builtin.overlays._marks import contact_marks
from meshclash.editor import Drawing, Overlay, OverlayContext, PendingClash, Plane, Slider, Switch


class ContactCurves(Overlay):
    name = "contacts"
    help = "The curves where clashing parts intersect, seen through the parts."
    shown = True
    controls = (
        Slider("worst", 1, 200, 10, "How many clashes to draw. Select parts to see only theirs."),
        Switch("faces", help="Also highlight the faces that intersect."),
        Switch("touching", help="Also show the parts that only touch."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        if context.focus is not None:
            return
        scene, faces = context.scene, context.settings["faces"]
        subjects = {part.name for part in context.subjects}
        clashes = [
            clash
            for clash in context.clashes
            if subjects & {clash.a, clash.b} and (not clash.passes or context.settings["touching"])
        ]
        shown: list[mc.Clash | PendingClash] = [
            *clashes[: context.settings["worst"]],
            *context.pending_clashes,
        ]
        for clash in shown:
            if context.section and not _is_kept(clash, context.section):
                continue
            marks = partial(list[Drawing], contact_marks(clash, scene, faces=faces))
            yield from context.cached((scene[clash.a], scene[clash.b], clash.kind, faces), marks)


def _is_kept(clash: mc.Clash | PendingClash, section: Plane) -> bool:
    """Return whether a clash is wholly behind the cut. One that is cut shows on the cap instead."""
    points = (clash.contacts.segments, getattr(clash, "point", clash.contacts.segments))
    return all((section.heights(each) < 0).all() for each in points)
