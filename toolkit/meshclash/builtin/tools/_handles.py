"""The geometry of handles: whether the pointer is on one, and how far a drag moves it."""

import numpy as np

from meshclash.builtin._arrays import Floats
from meshclash.editor import Camera, PointerEvent

AXES = ("x", "y", "z")
GRAB_PIXELS = 7
_END_ON = 0.01  # the squared sine below which an axis points too nearly at the eye to drag along


def pixels_from(segments: Floats, pointer: PointerEvent, camera: Camera) -> float:
    """Return the distance on the screen from the pointer to the nearest of (n, 2, 3) segments.

    A segment that reaches behind the eye is skipped.
    """
    drawn = camera.project(segments) - (pointer.x, pointer.y)
    start, span = drawn[:, 0], drawn[:, 1] - drawn[:, 0]
    along = -(start * span).sum(axis=1) / np.maximum((span**2).sum(axis=1), 1e-9)
    distances = np.linalg.norm(start + along.clip(0, 1)[:, None] * span, axis=1)
    return float(np.nan_to_num(distances, nan=np.inf).min())


def drag_offset(
    point: Floats, axis: Floats | None, press: PointerEvent, now: PointerEvent, camera: Camera
) -> Floats | None:
    """Return the offset that keeps a grabbed point under the pointer.

    It is along the unit vector `axis`, or else across the view.
    """
    normal = camera.forward
    if axis is not None:
        # The drag plane contains the axis and faces the eye as directly as it can.
        sight = camera.line_of_sight(point)
        normal = sight - axis * (sight @ axis)
        if normal @ normal < _END_ON * (sight @ sight):
            return np.asarray(axis * (press.y - now.y) * camera.pixel_size(point))
    start, end = (camera.on_plane(at.x, at.y, point, normal) for at in (press, now))
    if start is None or end is None:
        return None
    return np.asarray(end - start if axis is None else axis * ((end - start) @ axis))
