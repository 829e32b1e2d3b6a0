"""Poses in NumPy, for uses in which rounding does not matter.

Exact queries use `poses.map_point`, whose order of operations is fixed.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meshclash.kernel.arrays import Floats


def transformed(pose: NDArray[np.floating], points: ArrayLike) -> Floats:
    """Apply a 4x4 pose to points of shape (..., 3)."""
    return np.asarray(np.asarray(points, float) @ pose[:3, :3].T + pose[:3, 3])
