"""The tool `section`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._handles import AXES, GRAB_PIXELS, drag_offset, pixels_from
from meshclash.editor import (
    Button,
    Colors,
    Command,
    Drawing,
    KeyEvent,
    Lines,
    Plane,
    PointerEvent,
    SetSection,
    SetStatus,
    StartEvent,
    Tool,
    ToolContext,
    arrow,
    polyline,
    transformed,
)

_HANDLE_PIXELS = 70
# The handle is a square in the plane, and an arrow towards the removed side.
_SQUARE = 0.3 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
_HANDLE = np.concatenate([polyline(_SQUARE, closed=True), arrow((0, 0, 0), (0, 0, 1), head=0.22)])


class SectionTool(Tool):
    name = "section"
    key = "s"
    help = "Drag the arrow, or a cut face, to move the plane. The cut stays on with other tools."
    controls = (
        *(Button(axis, axis, f"Cut across the {axis} axis") for axis in AXES),
        Button("flip", "v", "Keep the other side"),
        Button("at-clash", "c", "Put the plane through the chosen clash"),
        Button("off", "o", "Remove the plane"),
    )

    def __init__(self) -> None:
        self._drag: tuple[Plane, PointerEvent] | None = None

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event, plane = context.event, context.section
        if isinstance(event, StartEvent) and plane is None and len(context.scene):
            yield from _cut(context, context.default_section())
        elif isinstance(event, KeyEvent):
            yield from _on_key(event.key, context)
        elif not (isinstance(event, PointerEvent) and plane):
            return
        elif event.action == "press" and (point := _grabbed(event, plane, context)) is not None:
            self._drag = plane.through(point), event
            yield SetStatus("")
        elif event.action == "drag" and self._drag:
            start, press = self._drag
            offset = drag_offset(start.point, start.normal, press, event, context.camera)
            if offset is not None:
                yield from _cut(context, start.through(start.point + offset))
        elif event.action == "release":
            self._drag = None

    def draw(self, context: ToolContext) -> Iterator[Drawing]:
        if context.section:
            pose = _handle_pose(context.section, context)
            yield Lines(_HANDLE, Colors.YELLOW, pose=pose, width=3.0, on_top=True)


def _on_key(key: str, context: ToolContext) -> Iterator[Command]:
    plane, focus = context.section, context.focus_point
    if key in AXES:
        yield from _cut(context, context.default_section(key))
    elif key == "v" and plane:
        yield from _cut(context, plane.flipped())
    elif key == "c" and focus is None:
        yield SetStatus("Choose a clash first, in the list or with N")
    elif key == "c" and focus is not None:
        yield from _cut(context, plane.through(focus) if plane else context.default_section())
    elif key == "o":
        yield from (SetSection(None), SetStatus("The section is off"))


def _cut(context: ToolContext, plane: Plane) -> Iterator[Command]:
    axis = np.abs(plane.normal).argmax()
    position = f"{AXES[axis]} = {context.length(plane.point[axis])}"
    yield SetSection(plane)
    yield SetStatus(f"Section at {position}. Drag the arrow, or a cut face, to move it.")


def _grabbed(press: PointerEvent, plane: Plane, context: ToolContext) -> Floats | None:
    """Return the point of the plane that a press takes hold of: on the handle, or on a cap."""
    pose = _handle_pose(plane, context)
    if pixels_from(transformed(pose, _HANDLE), press, context.camera) <= GRAB_PIXELS:
        return pose[:3, 3]
    hit = None if press.shift else context.pick()
    return hit.point if hit and hit.on_cap else None


def _handle_pose(plane: Plane, context: ToolContext) -> Floats:
    """Put the handle at the plane's nearest point to the camera's target, so it stays in view."""
    camera, pose = context.camera, np.eye(4)
    pose[:3, 3] = camera.target - plane.heights(camera.target) * plane.normal
    size = _HANDLE_PIXELS * camera.pixel_size(pose[:3, 3])
    pose[:3, :3] = np.vstack([plane.axes, plane.normal]).T * size
    return pose
