"""The overlay `axes`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.overlays._marks import has_room_for_legends
from meshclash.editor import Colors, Drawing, Lines, Overlay, OverlayContext

_MARGIN, _LENGTH, _LETTER_OFFSET = 52, 30, 40  # in pixels
_COLORS = Colors.RED, Colors.GREEN, Colors.BLUE
# The strokes of the letters X, Y and Z, in pixels from their centres.
_LETTERS = (
    [((-3, -4), (3, 4)), ((-3, 4), (3, -4))],
    [((-3, -4), (0, 0)), ((3, -4), (0, 0)), ((0, 0), (0, 4))],
    [((-3, -4), (3, -4)), ((3, -4), (-3, 4)), ((-3, 4), (3, 4))],
)


class AxisTriad(Overlay):
    name = "axes"
    help = "The directions of the x, y and z axes, in the bottom left corner."
    shown = True
    follows_camera = True

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        if not has_room_for_legends(context):
            return
        right, up, _ = context.camera.axes
        origin = np.array([_MARGIN, context.camera.size[1] - _MARGIN])
        for direction, letter, color in zip(np.column_stack([right, -up]), _LETTERS, _COLORS):
            shaft = [origin, origin + _LENGTH * direction]
            strokes = np.array([shaft, *(origin + _LETTER_OFFSET * direction + letter)])
            yield Lines(np.pad(strokes, ((0, 0), (0, 0), (0, 1))), color, width=1.5, in_pixels=True)
