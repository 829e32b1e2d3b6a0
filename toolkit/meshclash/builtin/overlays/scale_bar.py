"""The overlay `scale-bar`."""

import math
from collections.abc import Iterator

import numpy as np

from meshclash.builtin.overlays._marks import has_room_for_legends
from meshclash.editor import Colors, Drawing, Label, Lines, Overlay, OverlayContext, polyline
from meshclash.plugins import unit_factor

_MAX_PIXELS, _MARGIN, _TICK = 160, 20, 6


class ScaleBar(Overlay):
    name = "scale-bar"
    help = "A round length in the model's unit. In perspective, it holds at the centre of orbit."
    shown = True
    follows_camera = True

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        if not has_room_for_legends(context):
            return
        camera, own_unit, unit = context.camera, context.scene.units, context.scene.display_units
        factor = unit_factor(own_unit, unit) if own_unit and unit else 1.0
        per_pixel = camera.pixel_size(camera.target) * factor
        length = _rounded_down(_MAX_PIXELS * per_pixel)
        right, y = camera.size[0] - _MARGIN, camera.size[1] - _MARGIN
        left = right - length / per_pixel
        corners = [(left, y - _TICK, 0), (left, y, 0), (right, y, 0), (right, y - _TICK, 0)]
        yield Lines(polyline(corners), Colors.WHITE, in_pixels=True)
        text = context.length(length / factor)
        yield Label(np.array([left - _TICK, y + _TICK, 0]), text, in_pixels=True)


def _rounded_down(length: float) -> float:
    """Return the largest of 1, 2 or 5 times a power of ten that is at most `length`."""
    power = 10.0 ** math.floor(math.log10(length))
    return power * max((step for step in (2, 5) if step * power <= length), default=1)
