"""Where a scene's coordinates lie on a map."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arguments import as_pose
from meshclash.kernel.arrays import Floats


@dataclass(frozen=True, init=False)
class Georeference:
    """A 4x4 `matrix` from a scene's coordinates to a map's, both in metres.

    `crs` names the map's coordinate reference system, such as "EPSG:25832", if that is known.
    """

    matrix: tuple[tuple[float, ...], ...]
    crs: str

    def __init__(self, matrix: ArrayLike, crs: str = "") -> None:
        vars(self).update(matrix=tuple(map(tuple, as_pose(matrix, "matrix").tolist())), crs=crs)

    def relative_to(self, other: "Georeference") -> Floats:
        """Return the matrix from this scene's coordinates to another's, in metres."""
        own, theirs = np.array(self.matrix), np.array(other.matrix)
        own[:3, 3] -= theirs[:3, 3]  # subtracting first keeps the digits that far origins share
        own[:3] = np.linalg.solve(theirs[:3, :3], own[:3])
        return own
