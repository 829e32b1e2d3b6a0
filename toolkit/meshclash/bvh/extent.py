"""The bounds of a mesh's faces, and the frame that its tree is built in."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import Frame, vertex_at
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.jit import kernel
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Vec3, highest, lowest

_CHUNK = 1 << 17
_SMALLEST_REACH = 1 / MAX_MAGNITUDE


class Extent(NamedTuple):
    """Of the vertices that faces use."""

    bounds: Floats  # of the sound ones; zeros if there are none
    unsound: int  # the first that is not finite or is too large; -1 if there is none


def measure(vertices: Floats, faces: Indices) -> Extent:
    corners = faces.reshape(-1)
    pieces = run_chunks(
        lambda start, stop: _scan(vertices, corners[start:stop]), len(corners), _CHUNK
    )
    lows, highs, unsound = zip(*pieces)
    bounds = np.array([np.min(lows, axis=0), np.max(highs, axis=0)])
    first = next((vertex for vertex in unsound if vertex >= 0), -1)
    return Extent(np.where(bounds[0] <= bounds[1], bounds, 0.0), first)


def choose_frame(vertices: Floats, faces: Indices, bounds: Floats) -> Frame:
    """Centred on the median of a few vertices: a stray one far away then costs no precision."""
    if not len(faces):
        return Frame((0.0, 0.0, 0.0), 1.0)
    sample = np.sort(vertices[faces[:: len(faces) // 16 + 1].reshape(-1)], axis=0)
    centre = sample[len(sample) // 2]
    reach = max(np.abs(bounds - centre).max(), _SMALLEST_REACH)
    return Frame(tuple(centre.tolist()), math.ldexp(1.0, -math.frexp(reach)[1]))


@kernel
def _scan(vertices: Floats, corners: Indices) -> tuple[Vec3, Vec3, int]:
    low, high, unsound = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf), -1
    for corner in corners:
        x, y, z = point = vertex_at(vertices, corner)
        if (abs(x) <= MAX_MAGNITUDE) & (abs(y) <= MAX_MAGNITUDE) & (abs(z) <= MAX_MAGNITUDE):
            low, high = lowest(low, point), highest(high, point)
        elif unsound < 0:
            unsound = corner
    return low, high, unsound
