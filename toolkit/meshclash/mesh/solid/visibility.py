"""What rays show of open patches: which side is in the open air, and which patches coincide.

A side is in the open air if rays from it escape. Takayama, Jacobson, Kavan and Sorkine-Hornung
(2014) orient single faces in this way. Here whole patches are judged, and only open patches stop a
ray, so that a closed shell nearby changes nothing.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.kernel.lazy import lazy
from meshclash.mesh.faces import normalised
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.patches import Patches, renumbered, sample

# The rays from one side of all patches, and the limits for one patch. With 256 rays, the share that
# escapes has a standard error of at most 0.03.
_RAYS, _MIN_RAYS, _MAX_RAYS = 1 << 14, 8, 256

_OPPOSITE = -0.9  # two faces are opposite if the dot product of their normals is under this
_MIN_OPPOSED_SHARE = 0.05


class Layers(NamedTuple):
    """For each open patch, the faces of its shell that lie in the same place, its own included."""

    copies: Floats  # their mean number
    net: Floats  # the mean number that are wound like the patch, less those wound against it
    is_redundant: Bools  # whether larger or earlier patches cover all of it


class Visibility:
    """Rays from the open patches. `open` has their numbers, and each result has a row for each."""

    def __init__(self, patches: Patches, crack: float) -> None:
        self._patches, self._crack = patches, crack
        is_open = ~patches.is_closed
        self.open, self._faces = np.flatnonzero(is_open), np.flatnonzero(is_open[patches.of_face])
        self._row = renumbered(patches.of_face[self._faces])
        self._mesh = Mesh(patches.vertices, patches.faces[self._faces])
        count = int(np.clip(_RAYS // len(self.open), _MIN_RAYS, _MAX_RAYS))
        self._samples = sample(patches.vertices, self._mesh._faces, self._row, count)

    @lazy
    def escapes(self) -> tuple[Floats, Floats]:
        """The share of the rays from the front that hit nothing, and the share from the back."""
        points, normals, _ = self._samples
        # A unit normal plus a random unit vector has the cosine distribution.
        scatter = normalised(np.random.default_rng(0).normal(size=points.shape).reshape(-1, 3))
        offsets, directions = self._crack * normals, normals + scatter.reshape(points.shape)
        in_front = self._mesh.occluded(points + offsets, directions)
        behind = self._mesh.occluded(points - offsets, -directions)
        return 1 - in_front.mean(axis=1), 1 - behind.mean(axis=1)

    def has_opposite_faces(self, side: Ints) -> Bools:
        """Mark the patches that face themselves, as a channel does, on the side 1 or -1."""
        points, normals, _ = self._samples
        directions = normals * side[:, None, None]
        hits = self._mesh.raycast(points + self._crack * directions, directions)
        is_own = hits.hit & (self._row[hits.face] == np.arange(len(self.open))[:, None])
        is_opposite = (self._mesh.face_normals[hits.face] * normals).sum(axis=2) < _OPPOSITE
        return np.asarray((is_own & is_opposite).mean(axis=1) > _MIN_OPPOSED_SHARE)

    def layers(self, copies: Ints, net: Floats) -> Layers:
        """Find the coincident faces with a short ray through each sample.

        `copies` and `net` have a row for each face of the patches, as in `Mended`.
        """
        rows, count = self._samples.face.shape
        points, normals = (each.reshape(-1, 3) for each in self._samples[:2])
        hits = self._mesh.raycast_all(
            points + self._crack * normals, -normals, t_max=2 * self._crack
        )
        shell = self._patches.topology.shell[self._faces]
        in_shell = shell[hits.face] == shell[self._samples.face.ravel()[hits.ray]]
        ray, face = hits.ray[in_shell], hits.face[in_shell]
        agrees = np.sign((self._mesh.face_normals[face] * normals[ray]).sum(axis=1))
        # Areas are compared in float16, so that rounding does not decide between two copies.
        area = self._patches.area[self.open]
        rank = np.argsort(np.argsort(-np.sqrt(area / area.max()).astype(np.float16), kind="stable"))
        is_covered = np.bincount(ray, rank[self._row[face]] < rank[ray // count], rows * count) > 0
        return Layers(
            np.bincount(ray // count, copies[self._faces[face]], rows) / count,
            np.bincount(ray // count, agrees * net[self._faces[face]], rows) / count,
            np.asarray(is_covered.reshape(rows, count).all(axis=1)),
        )
