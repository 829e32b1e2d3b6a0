"""The tool `move`."""

import numpy as np

from meshclash.builtin.tools._dragging import Drag, DragTool
from meshclash.builtin.tools._handles import AXES, drag_offset
from meshclash.builtin.tools._motions import translation
from meshclash.builtin.tools._obstacles import Slide
from meshclash.editor import PointerEvent, ToolContext, arrow


class MoveTool(DragTool):
    name = "move"
    key = "g"
    help = "Drag a part, or one of the arrows. X, Y and Z keep to an axis. Escape cancels."
    handles = tuple(arrow(0.2 * axis, axis, head=0.22) for axis in np.eye(3))

    def follow(self, drag: Drag, event: PointerEvent, context: ToolContext) -> None:
        axis = None if drag.axis is None else np.eye(3)[drag.axis]
        offset = drag_offset(drag.grab_point, axis, drag.press, event, context.camera)
        if offset is None:
            return
        if drag.obstacles:
            current = drag.motion[:3, 3]
            free = drag.obstacles.free_fraction(Slide(current, offset))
            offset = current + (offset - current) * free
        drag.motion = translation(offset)
        if drag.axis is None:
            drag.caption = context.length(float(np.linalg.norm(offset)))
        else:
            drag.caption = f"{context.length(offset[drag.axis])} along {AXES[drag.axis]}"
