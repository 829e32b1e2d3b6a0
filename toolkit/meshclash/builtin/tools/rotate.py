"""The tool `rotate`."""

import math

import numpy as np

from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._dragging import HANDLE_PIXELS, Drag, DragTool
from meshclash.builtin.tools._handles import AXES
from meshclash.builtin.tools._motions import rotation
from meshclash.builtin.tools._obstacles import Turn
from meshclash.editor import Camera, PointerEvent, ToolContext, circle

_SNAP_DEGREES = 15
_EDGE_ON = 0.2  # the cosine below which a ring is too thin on the screen to follow round


class RotateTool(DragTool):
    name = "rotate"
    key = "r"
    help = "Drag a part, or one of the rings. X, Y and Z keep to an axis. Ctrl turns in steps."
    handles = tuple(circle((0, 0, 0), axis, 1.0) for axis in np.eye(3))

    def follow(self, drag: Drag, event: PointerEvent, context: ToolContext) -> None:
        axis, degrees = _requested_rotation(drag, event, context.camera)
        if event.ctrl:
            degrees = round(degrees / _SNAP_DEGREES) * _SNAP_DEGREES
        wanted, current = rotation(drag.pivot, axis, degrees), drag.motion
        if drag.obstacles:
            turn = Turn(current, drag.pivot, *_axis_and_angle(wanted[:3, :3] @ current[:3, :3].T))
            if (free := drag.obstacles.free_fraction(turn)) < 1:
                wanted = turn.at(free)
                actual_axis, degrees = _axis_and_angle(wanted[:3, :3])
                degrees = math.copysign(degrees, actual_axis @ axis)
        drag.motion = wanted
        about = "" if drag.axis is None else f" about {AXES[drag.axis]}"
        drag.caption = f"{degrees:.1f}\N{DEGREE SIGN}{about}"


def _requested_rotation(drag: Drag, event: PointerEvent, camera: Camera) -> tuple[Floats, float]:
    """Return the axis and the angle, in degrees, that the pointer asks for."""
    right, up, forward = camera.axes
    # The pointer rolls a virtual trackball that has the size of the rings.
    roll = ((event.x - drag.press.x) * up + (event.y - drag.press.y) * right) / HANDLE_PIXELS
    if drag.axis is None:
        angle = float(np.linalg.norm(roll))
        return (roll / angle if angle else forward), math.degrees(angle)
    axis, from_eye = np.eye(3)[drag.axis], camera.line_of_sight(drag.pivot)
    start, end = (camera.on_plane(at.x, at.y, drag.pivot, axis) for at in (drag.press, event))
    if start is None or end is None or abs(from_eye @ axis) < _EDGE_ON * np.linalg.norm(from_eye):
        return axis, math.degrees(roll @ axis)
    start, end = start - drag.pivot, end - drag.pivot
    return axis, math.degrees(math.atan2(np.cross(start, end) @ axis, start @ end))


def _axis_and_angle(matrix: Floats) -> tuple[Floats, float]:
    # Imported here, because it is slow and every command loads the plugins.
    from scipy.spatial.transform import Rotation

    vector = Rotation.from_matrix(matrix).as_rotvec(degrees=True)
    degrees = float(np.linalg.norm(vector))
    return (vector / degrees if degrees else np.eye(3)[0]), degrees
