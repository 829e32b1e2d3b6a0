"""Finding overhanging faces, for both the rule and the overlay."""

import numpy as np
from numpy.typing import NDArray

from meshclash.editor import transformed

STEEPEST = 45.0  # degrees from the vertical
_BED = 1e-6  # A face within this fraction of the part's height of its bottom lies on the bed.


def overhanging(
    triangles: NDArray[np.float64], pose: NDArray[np.float64], steepest: float
) -> NDArray[np.intp]:
    """Return the indices of the (n, 3, 3) triangles that overhang by over `steepest` degrees."""
    if not len(triangles):
        return np.empty(0, np.intp)
    world = transformed(pose, triangles)
    normals = np.cross(world[:, 1] - world[:, 0], world[:, 2] - world[:, 0])
    normals *= np.sign(np.linalg.det(pose))  # A mirror reverses the winding.
    steep = -normals[:, 2] > np.sin(np.radians(steepest)) * np.linalg.norm(normals, axis=1)
    heights = world[:, :, 2] - world[:, :, 2].min()
    return np.flatnonzero(steep & (heights.max(axis=1) > _BED * heights.max()))
