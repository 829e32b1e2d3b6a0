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
            current = drag.motion[:3, 3]
            offset = current + (offset - current) * drag.obstacles.free_translation(current, offset)
        drag.motion = translation(offset)
        if drag.axis is None:
            drag.caption = context.length(float(np.linalg.norm(offset)))
        else:
            drag.caption = f"{context.length(offset[drag.axis])} along {AXES[drag.axis]}"


def _offset(drag: Drag, event: PointerEvent, camera: Camera) -> Floats | None:
    """Return the offset that keeps the grabbed point under the pointer, within any axis lock."""
    normal, mask = camera.forward, np.ones(3)
    if drag.axis is not None:
        mask = np.eye(3)[drag.axis]
        from_eye = drag.grab_point - camera.eye
        # The drag plane contains the axis and faces the eye as directly as it can.
        normal = from_eye * (1 - mask)
        if normal @ normal < _END_ON * (from_eye @ from_eye):
            return np.asarray(mask * (drag.press.y - event.y) * camera.pixel_size(drag.grab_point))
    start, end = (
        camera.on_plane(at.x, at.y, drag.grab_point, normal) for at in (drag.press, event)
    )
    return None if start is None or end is None else np.asarray((end - start) * mask)
