"""The bounds, area and volume of groups of faces.

A volume is the sum of the signed volumes of the tetrahedra from one point to each face.
"""

from dataclasses import dataclass

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Records
from meshclash.kernel.jit import kernel
from meshclash.kernel.vectors import cross, dot, highest, length, load3, lowest, store3, sub

_SUMS = np.dtype([("area", np.float64), ("volume", np.float64), ("first_face", np.int64)])


@dataclass(frozen=True, eq=False)
class Pieces:
    """A mesh's faces in k groups. `of_face` has each face's group; other arrays have k rows."""

    of_face: Indices
    first_face: Indices
    low: Floats
    high: Floats
    area: Floats
    volume: Floats
    """The signed volume, negative if the normals point inward. Only a closed piece has one."""

    def __len__(self) -> int:
        return len(self.area)

    @property
    def diagonal(self) -> Floats:
        diagonal: Floats = np.linalg.norm(self.high - self.low, axis=1)
        return diagonal


def measure(vertices: Floats, faces: Indices, group: Indices) -> Pieces:
    """Measure groups of faces. `group` has each face's group, numbered from 0 without gaps."""
    count = group.max(initial=-1) + 1
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    sums = np.zeros(count, _SUMS)
    sums["first_face"] = -1
    _accumulate(vertices, faces, group, low, high, sums)
    first_face = sums["first_face"].astype(np.int32)
    return Pieces(group, first_face, low, high, sums["area"], sums["volume"])


@kernel
def _accumulate(
    vertices: Floats, faces: Indices, group: Indices, low: Floats, high: Floats, sums: Records
) -> None:
    for face in range(len(faces)):
        piece = group[face]
        total = sums[piece]
        if total.first_face < 0:
            total.first_face = face
        a = load3(vertices, faces[face, 0])
        b = load3(vertices, faces[face, 1])
        c = load3(vertices, faces[face, 2])
        store3(low, piece, lowest(lowest(a, b), lowest(c, load3(low, piece))))
        store3(high, piece, highest(highest(a, b), highest(c, load3(high, piece))))
        # The apex is a vertex of the piece. With the origin, a distant piece would lose precision.
        apex = load3(vertices, faces[total.first_face, 0])
        normal = cross(sub(b, a), sub(c, a))
        total.area += length(normal) / 2
        total.volume += dot(normal, sub(a, apex)) / 6
