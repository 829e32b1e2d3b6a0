"""The tool `pick`."""

from collections.abc import Iterator

from meshclash.builtin.tools._clicking import selection_by
from meshclash.editor import AddPick, Choice, Command, PointerEvent, SetStatus, Tool, ToolContext


class PickTool(Tool):
    name = "pick"
    key = "p"
    help = "Click a part to select it and inspect the point. Shift + click selects several."
    controls = (Choice("snap", ("face", "vertex", "edge"), "What the picked point snaps to."),)

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event = context.event
        if not (isinstance(event, PointerEvent) and event.action == "click"):
            return
        hit = context.pick(context.settings["snap"])
        yield from selection_by(event, hit)
        if hit is None:
            yield SetStatus("")
            return
        face = "cut face" if hit.on_cap else f"face {hit.source.mesh.source_face[hit.face]}"
        yield AddPick(hit)
        yield SetStatus(f"{hit.part}, {face}, at {context.place(hit.point)}")
