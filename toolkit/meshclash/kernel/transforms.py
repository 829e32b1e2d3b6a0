"""Poses in NumPy, where no verdict hangs on the rounding. `poses.py` has them for compiled code."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meshclash.kernel.arrays import Floats


def transformed(pose: NDArray[np.floating], points: ArrayLike) -> Floats:
    """Points, (..., 3), taken through a 4x4 pose."""
    return np.asarray(np.asarray(points, float) @ pose[:3, :3].T + pose[:3, 3])
