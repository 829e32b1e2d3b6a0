"""The base of the move and rotate tools: handles on the selection, and the state of a drag."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._clicking import selection_by
from meshclash.builtin.tools._handles import AXES, GRAB_PIXELS, pixels_from
from meshclash.builtin.tools._obstacles import Obstacles
from meshclash.editor import (
    Camera,
    Choice,
    Colors,
    Command,
    Drawing,
    KeyEvent,
    Label,
    Lines,
    Move,
    PointerEvent,
    Select,
    SetStatus,
    Switch,
    Tool,
    ToolContext,
    transformed,
)

HANDLE_PIXELS = 85
_AXIS_COLORS = (Colors.RED, Colors.GREEN, Colors.BLUE)


@dataclass
class Drag:
    """One drag: the parts as they were at the press, and their rigid `motion` since then."""

    parts: Sequence[mc.Part]
    press: PointerEvent
    grab_point: Floats  # the point that was pressed
    pivot: Floats
    axis: int | None
    obstacles: Obstacles | None
    motion: Floats
    caption: str = ""


class DragTool(Tool):
    """A subclass defines `follow`, and `handles`: segments of about unit size for each axis."""

    controls = (
        Choice("axis", ("free", *AXES), "Keep to one axis. The keys X, Y and Z set it too."),
        Switch("stop-at-contact", help="Stop where the parts first touch another."),
    )
    handles: Sequence[Floats]

    def __init__(self) -> None:
        self._drag: Drag | None = None
        self._hovered: int | None = None

    @abstractmethod
    def follow(self, drag: Drag, event: PointerEvent, context: ToolContext) -> None:
        """Set the drag's `motion` and `caption` for where the pointer is now."""

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event, drag = context.event, self._drag
        if isinstance(event, KeyEvent) and event.key in AXES:
            axis = "free" if context.settings["axis"] == event.key else event.key
            context.settings["axis"] = axis
            if drag:
                drag.axis = _chosen_axis(context)
            yield SetStatus("")
        elif not isinstance(event, PointerEvent):
            return
        elif event.action == "hover":
            self._hovered = self._handle_at(event, context)
        elif event.action == "press":
            yield from self._begin(event, context)
        elif event.action == "drag" and drag:
            self.follow(drag, event, context)
            yield Move({part.name: drag.motion @ part.pose for part in drag.parts})
            blocker = drag.obstacles and drag.obstacles.blocker
            yield SetStatus(f"{drag.caption}, stopped by {blocker}" if blocker else drag.caption)
        elif event.action == "release":
            self._drag = None
        elif event.action == "click" and self._handle_at(event, context) is None:
            yield from selection_by(event, context.pick())

    def draw(self, context: ToolContext) -> Iterator[Drawing]:
        if not (parts := _movable(context)):
            return
        drag, pose = self._drag, _handle_pose(parts, context.camera)
        highlighted = drag.axis if drag else self._hovered
        for axis, segments in enumerate(self.handles):
            if not drag or drag.axis in (axis, None):
                width = 5.0 if axis == highlighted else 3.0
                yield Lines(segments, _AXIS_COLORS[axis], pose=pose, width=width, on_top=True)
        if drag and drag.caption:
            yield Label(pose[:3, 3], drag.caption)

    def _begin(self, event: PointerEvent, context: ToolContext) -> Iterator[Command]:
        parts, axis = _movable(context), self._handle_at(event, context)
        if axis is not None:
            grab_point = _pivot(parts)
        elif (hit := context.pick()) and not event.shift and not event.ctrl:
            grab_point, axis = hit.point, _chosen_axis(context)
            if hit.part not in context.selection.parts:
                parts = [hit.source]
                yield Select([hit.part])
        else:
            return
        obstacles = Obstacles(context, parts) if context.settings["stop-at-contact"] else None
        self._drag = Drag(parts, event, grab_point, _pivot(parts), axis, obstacles, np.eye(4))
        yield SetStatus("")

    def _handle_at(self, event: PointerEvent, context: ToolContext) -> int | None:
        if not (parts := _movable(context)):
            return None
        camera, pose = context.camera, _handle_pose(parts, context.camera)
        distances = [pixels_from(transformed(pose, each), event, camera) for each in self.handles]
        return int(np.argmin(distances)) if min(distances) <= GRAB_PIXELS else None


def _chosen_axis(context: ToolContext) -> int | None:
    axis = context.settings["axis"]
    return AXES.index(axis) if axis in AXES else None


def _movable(context: ToolContext) -> list[mc.Part]:
    return [part for part in context.selected if part.visible and len(part.mesh.faces)]


def _pivot(parts: Sequence[mc.Part]) -> Floats:
    """Return the mean of the parts' centres. A rotation about it does not move it."""
    return np.asarray(np.mean([transformed(p.pose, p.mesh.bounds.mean(axis=0)) for p in parts], 0))


def _handle_pose(parts: Sequence[mc.Part], camera: Camera) -> Floats:
    pose = np.eye(4)
    pose[:3, 3] = _pivot(parts)
    pose[:3, :3] *= HANDLE_PIXELS * camera.pixel_size(pose[:3, 3])
    return pose
