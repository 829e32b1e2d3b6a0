"""The one computation, which the rule and the overlay share."""

import numpy as np
from numpy.typing import NDArray

from meshclash.editor import transformed

STEEPEST = 45.0  # degrees from the vertical
_BED = 1e-6  # a face this near the lowest point, relative to the height, lies on the bed


def overhanging(
    triangles: NDArray[np.float64], pose: NDArray[np.float64], steepest: float
) -> NDArray[np.intp]:
    """The indices of the (n, 3, 3) triangles that, posed, lean out further than `steepest`."""
    if not len(triangles):
        return np.empty(0, np.intp)
    world = transformed(pose, triangles)
    normals = np.cross(world[:, 1] - world[:, 0], world[:, 2] - world[:, 0])
    normals *= np.sign(np.linalg.det(pose))  # a mirror reverses the winding
    steep = -normals[:, 2] > np.sin(np.radians(steepest)) * np.linalg.norm(normals, axis=1)
    heights = world[:, :, 2] - world[:, :, 2].min()
    return np.flatnonzero(steep & (heights.max(axis=1) > _BED * heights.max()))
