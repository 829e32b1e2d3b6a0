"""The lengths that a pair of parts is judged by. None but the noise depends on where it stands."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.geometry.predicates import EPSILON
from meshclash.scene.part import Part

RELATIVE_TOLERANCE = 1e-5
_NOISE = 4 * EPSILON


class Size(NamedTuple):
    """Of a part's own box, with the pose's scale applied."""

    diagonal: float
    rounding: float  # how far storing a vertex as float32 can have moved it
    noise: float  # what float64 cannot tell apart where the part stands


def sizes_of(parts: Sequence[Part]) -> list[Size]:
    poses = np.array([part.pose[:3] for part in parts]).reshape(-1, 3, 4)
    bounds = np.array([part.mesh.bounds for part in parts]).reshape(-1, 2, 3)
    lengths = np.hypot.reduce(poses, axis=1)
    scales, shift = lengths[:, :3], lengths[:, 3]
    diagonal = np.hypot.reduce(scales * (bounds[:, 1] - bounds[:, 0]), axis=1)
    reach = np.hypot.reduce(scales * np.abs(bounds).max(axis=1), axis=1)
    columns = diagonal, F32_ROUNDOFF * reach, _NOISE * (reach + shift)
    return list(map(Size, *(column.tolist() for column in columns)))


def default_tolerance(a: Size, b: Size) -> float:
    return max(RELATIVE_TOLERANCE * min(a.diagonal, b.diagonal), a.rounding + b.rounding)
