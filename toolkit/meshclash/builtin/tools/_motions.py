"""Rigid motions as 4x4 matrices."""

import math

import numpy as np

from meshclash.builtin._arrays import Floats


def translation(offset: Floats) -> Floats:
    motion = np.eye(4)
    motion[:3, 3] = offset
    return motion


def rotation(pivot: Floats, axis: Floats, degrees: float) -> Floats:
    """Return the rotation about a unit axis through `pivot`, by Rodrigues' formula.

    Multiples of 90 degrees are exact.
    """
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    if degrees % 90 == 0:
        sine, cosine = round(sine), round(cosine)
    skew = np.cross(np.eye(3), axis)
    motion = np.eye(4)
    motion[:3, :3] += sine * skew + (1 - cosine) * skew @ skew
    motion[:3, 3] = pivot - motion[:3, :3] @ pivot
    return motion
