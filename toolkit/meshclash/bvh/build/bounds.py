"""The bounds of a mesh's faces, and the local space that its BVH is built in."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import LocalSpace, vertex_at
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Bools, Floats, Indices
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import kernel
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Vec3, highest, lowest

_MIN_RADIUS = 1 / MAX_MAGNITUDE
_CORNER_CHUNK = 1 << 19
_VERTEX_CHUNK = 1 << 17


class Extent(NamedTuple):
    """The bounds of the vertices that faces use, and the first invalid one among them."""

    bounds: Floats  # the box around the valid vertices; zeros if there are none
    first_invalid: int  # the first vertex that is not finite or is too large; -1 if there is none


def measure(vertices: Floats, faces: Indices) -> Extent:
    """Mark the used vertices first, so that each is then read once and in order."""
    corners, used = faces.reshape(-1), np.zeros(len(vertices), np.bool_)
    run_chunks(lambda start, stop: _mark(corners[start:stop], used), len(corners), _CORNER_CHUNK)
    pieces = run_chunks(partial(_scan, vertices, used), len(vertices), _VERTEX_CHUNK)
    lows, highs, invalid = zip(*pieces)
    low, high = list(map(min, zip(*lows))), list(map(max, zip(*highs)))
    bounds = np.array([low, high]) if low[0] <= high[0] else np.zeros((2, 3))
    return Extent(bounds, next((index for index in invalid if index >= 0), -1))


def choose_local_space(vertices: Floats, faces: Indices, bounds: Floats) -> LocalSpace:
    """Choose a centre and a power-of-two scale that map the bounds into [-1, 1].

    The centre is the median of a few vertices, not the middle of the bounds. Most coordinates then
    stay near 0, where float32 is finest, even if one stray vertex is far away.
    """
    if not len(faces):
        return LocalSpace((0.0, 0.0, 0.0), 1.0)
    sample = np.sort(vertices[faces[:: len(faces) // 16 + 1].reshape(-1)], axis=0)
    centre = sample[len(sample) // 2]
    radius = max(np.abs(bounds - centre).max(), _MIN_RADIUS)
    return LocalSpace(tuple(centre.tolist()), math.ldexp(1.0, -math.frexp(radius)[1]))


@kernel
def _mark(corners: Indices, used: Bools) -> None:
    for corner in corners:
        used[unsigned(corner)] = True


@kernel
def _scan(vertices: Floats, used: Bools, start: int, stop: int) -> tuple[Vec3, Vec3, int]:
    low, high, first_invalid = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf), -1
    for index in range(start, stop):
        if not used[unsigned(index)]:
            continue
        x, y, z = point = vertex_at(vertices, index)
        if (abs(x) <= MAX_MAGNITUDE) & (abs(y) <= MAX_MAGNITUDE) & (abs(z) <= MAX_MAGNITUDE):
            low, high = lowest(low, point), highest(high, point)
        elif first_invalid < 0:
            first_invalid = index
    return low, high, first_invalid
