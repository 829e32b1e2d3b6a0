"""The lengths that a pair of parts is judged by. None but the noise depends on where it stands."""

import math
from typing import NamedTuple

from meshclash.bvh.layout import ROUNDING
from meshclash.bvh.placement import MAP_ERROR
from meshclash.scene.part import Part

RELATIVE_TOLERANCE = 1e-5


class Size(NamedTuple):
    """Of a part's own box, with the pose's scale applied."""

    diagonal: float
    rounding: float  # how far storing a vertex as float32 can have moved it
    noise: float  # what float64 cannot tell apart where the part stands


def size_of(part: Part) -> Size:
    *columns, shift = part.pose[:3].T.tolist()
    axes = [(math.hypot(*c), *ends) for c, ends in zip(columns, part.mesh.bounds.T.tolist())]
    diagonal = math.hypot(*(scale * (high - low) for scale, low, high in axes))
    reach = math.hypot(*(scale * max(-low, high) for scale, low, high in axes))
    return Size(diagonal, ROUNDING * reach, MAP_ERROR / 8 * (reach + math.hypot(*shift)))


def default_tolerance(a: Size, b: Size) -> float:
    return max(RELATIVE_TOLERANCE * min(a.diagonal, b.diagonal), a.rounding + b.rounding)
