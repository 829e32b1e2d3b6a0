"""The overlay `contacts`."""

from collections.abc import Iterator
from functools import partial

from meshclash.builtin.overlays._marks import contact_marks
from meshclash.editor import Drawing, Overlay, OverlayContext, Switch


class ContactCurves(Overlay):
    name = "contacts"
    help = "The curves where clashing parts meet, seen through the parts."
    shown = True
    controls = (
        Switch("faces", help="Also light up the faces that meet."),
        Switch("touching", help="Also show the parts that only touch."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        scene, faces = context.scene, context.settings["faces"]
        for clash in (*context.clashes, *context.meetings):
            a, b = scene[clash.a], scene[clash.b]
            wanted = clash.kind != "touching" or context.settings["touching"]
            if wanted and (a.visible or b.visible) and context.focus is None:
                marks = partial(list[Drawing], contact_marks(clash, scene, faces=faces))
                yield from context.cached((a, b, clash.kind, faces), marks)
