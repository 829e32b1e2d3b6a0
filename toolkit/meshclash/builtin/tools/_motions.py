"""Rigid motions as 4x4 matrices."""

import math

import numpy as np

from meshclash.builtin._arrays import Floats


def translation(offset: Floats) -> Floats:
    motion = np.eye(4)
    motion[:3, 3] = offset
    return motion


def rotation(pivot: Floats, axis: Floats, degrees: float) -> Floats:
    """About a unit axis through `pivot`, by Rodrigues' formula. Quarter turns are exact."""
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    if degrees % 90 == 0:
        sine, cosine = round(sine), round(cosine)
    across = np.cross(np.eye(3), axis)
    motion = np.eye(4)
    motion[:3, :3] += sine * across + (1 - cosine) * across @ across
    motion[:3, 3] = pivot - motion[:3, :3] @ pivot
    return motion
