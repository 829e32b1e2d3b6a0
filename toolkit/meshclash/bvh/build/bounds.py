"""The bounds of a mesh's faces, and the frame that its tree is built in."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import LocalSpace, vertex_at
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Bools, Floats, Indices
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import kernel
from meshclash.kernel.vectors import Vec3, highest, lowest

_SMALLEST_REACH = 1 / MAX_MAGNITUDE


class Extent(NamedTuple):
    """Of the vertices that faces use."""

    bounds: Floats  # of the sound ones; zeros if there are none
    unsound: int  # the first that is not finite or is too large; -1 if there is none


def measure(vertices: Floats, faces: Indices) -> Extent:
    low, high, unsound = _scan(vertices, faces.reshape(-1), np.zeros(len(vertices), np.bool_))
    return Extent(np.array([low, high]) if low[0] <= high[0] else np.zeros((2, 3)), unsound)


def choose_local_space(vertices: Floats, faces: Indices, bounds: Floats) -> LocalSpace:
    """Centred on the median of a few vertices: a stray one far away then costs no precision."""
    if not len(faces):
        return LocalSpace((0.0, 0.0, 0.0), 1.0)
    sample = np.sort(vertices[faces[:: len(faces) // 16 + 1].reshape(-1)], axis=0)
    centre = sample[len(sample) // 2]
    reach = max(np.abs(bounds - centre).max(), _SMALLEST_REACH)
    return LocalSpace(tuple(centre.tolist()), math.ldexp(1.0, -math.frexp(reach)[1]))


@kernel
def _scan(vertices: Floats, corners: Indices, used: Bools) -> tuple[Vec3, Vec3, int]:
    for corner in corners:  # so that the vertices are then read once each, and in order
        used[unsigned(corner)] = True
    low, high, unsound = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf), -1
    for index in range(len(vertices)):
        if not used[index]:
            continue
        x, y, z = point = vertex_at(vertices, index)
        if (abs(x) <= MAX_MAGNITUDE) & (abs(y) <= MAX_MAGNITUDE) & (abs(z) <= MAX_MAGNITUDE):
            low, high = lowest(low, point), highest(high, point)
        elif unsound < 0:
            unsound = index
    return low, high, unsound
