"""The tool `move`."""

import numpy as np

from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._dragging import AXES, Drag, DragTool
from meshclash.builtin.tools._motions import translation
from meshclash.editor import Camera, PointerEvent, ToolContext, arrow

_END_ON = 0.01  # the squared sine below which an axis points too nearly at the eye to drag along


class MoveTool(DragTool):
    name = "move"
    key = "g"
    help = "Drag a part, or one of the arrows. X, Y and Z keep to an axis. Escape cancels."
    handles = tuple(arrow(0.2 * axis, axis, head=0.22) for axis in np.eye(3))

    def follow(self, drag: Drag, event: PointerEvent, context: ToolContext) -> None:
        offset = _offset(drag, event, context.camera)
        if offset is None:
            return
        if drag.obstacles:
            reached = drag.motion[:3, 3]
            offset = reached + (offset - reached) * drag.obstacles.slide(reached, offset)
        drag.motion = translation(offset)
        if drag.axis is None:
            drag.caption = context.length(float(np.linalg.norm(offset)))
        else:
            drag.caption = f"{context.length(offset[drag.axis])} along {AXES[drag.axis]}"


def _offset(drag: Drag, event: PointerEvent, camera: Camera) -> Floats | None:
    """How far the gripped point must go to stay under the pointer, or as near as its axis lets."""
    normal, kept = camera.forward, np.ones(3)
    if drag.axis is not None:
        kept = np.eye(3)[drag.axis]
        sight = drag.grip - camera.eye
        normal = sight * (1 - kept)  # of the plane that holds the axis and best faces the eye
        if normal @ normal < _END_ON * (sight @ sight):
            return np.asarray(kept * (drag.press.y - event.y) * camera.pixel_size(drag.grip))
    start, end = (camera.on_plane(at.x, at.y, drag.grip, normal) for at in (drag.press, event))
    return None if start is None or end is None else np.asarray((end - start) * kept)
