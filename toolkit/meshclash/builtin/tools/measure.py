"""The tool `measure`."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.editor import (
    Choice,
    Colors,
    Command,
    Drawing,
    Label,
    Lines,
    Pick,
    PointerEvent,
    Points,
    Select,
    SetStatus,
    Tool,
    ToolContext,
)


class Measure(Tool):
    name = "measure"
    key = "m"
    help = "Click two points, or two parts for the least distance between them."
    controls = (
        Choice("between", ("points", "parts"), "What to measure between."),
        Choice("snap", ("face", "vertex", "edge"), "What a measured point snaps to."),
    )

    def __init__(self) -> None:
        self._picks: list[Pick] = []
        self._ends = np.empty((0, 3))

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event = context.event
        if not (isinstance(event, PointerEvent) and event.action == "click"):
            return
        by_parts = context.settings["between"] == "parts"
        hit = context.pick(context.settings["snap"])
        first = self._picks if len(self._picks) == 1 and self._is_current(context) else []
        if hit and first and by_parts and hit.part == first[0].part:
            first = []
        self._picks = [*first, hit] if hit else []
        self._ends = np.reshape([each.point for each in self._picks], (-1, 3))
        if by_parts:
            yield Select([each.part for each in self._picks])
        if len(self._picks) < 2:
            yield SetStatus(
                f"Now click the second {'part' if by_parts else 'point'}" if hit else ""
            )
        else:
            yield SetStatus(
                self._between_parts(context) if by_parts else self._between_points(context)
            )

    def draw(self, context: ToolContext) -> Iterator[Drawing]:
        if not self._is_current(context):
            return
        yield Points(self._ends, Colors.YELLOW, on_top=True)
        if len(self._ends) == 2:
            yield Lines(self._ends, Colors.YELLOW, on_top=True)
            yield Label(self._ends.mean(axis=0), self._length(context), Colors.YELLOW)

    def _between_points(self, context: ToolContext) -> str:
        offset = context.place(self._ends[1] - self._ends[0])
        return f"The points are {self._length(context)} apart, by {offset}"

    def _between_parts(self, context: ToolContext) -> str:
        a, b = (each.source for each in self._picks)
        closest = mc.distance(a.mesh, b.mesh, a.pose, b.pose)
        self._ends = np.array([closest.point_a, closest.point_b])
        if closest.distance == 0:
            return f"{a.name} and {b.name} touch or overlap"
        return f"{a.name} and {b.name} are {self._length(context)} apart"

    def _length(self, context: ToolContext) -> str:
        return context.length(float(np.linalg.norm(self._ends[1] - self._ends[0])))

    def _is_current(self, context: ToolContext) -> bool:
        """Return whether there is a measurement whose parts have not moved since."""
        return bool(self._picks) and all(each.lies_on(context.scene) for each in self._picks)
