"""The result of a contact query: the pairs of faces that intersect, and what each pair shares.

The pairs are exact. The shared segments and polygons are computed in float64 when they are first
read, by `geometry/shared_region.py`, which assumes that the two faces intersect.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.collide.pair_list import FacePairs
from meshclash.bvh.layout import face_corners
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.shared_region import MOST_CORNERS, shared_region
from meshclash.geometry.triangle_triangle import OVERLAPPING
from meshclash.kernel.arrays import Floats, Indices, Ints, read_only
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import stack_points
from meshclash.kernel.poses import load_pose
from meshclash.kernel.results import Frozen
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Triangle, Vec3, dot, load3, row_of, store3, sub
from meshclash.mesh.curves import chain
from meshclash.mesh.data import MeshData

_KINDS = np.array(["apart", "touching", "overlapping", "crossing"])
_CHUNK = 1 << 12


class Posed(NamedTuple):
    """A mesh's arrays and its poses: one for each query, or a single one for all."""

    vertices: Floats
    faces: Indices
    poses: Floats


def posed(mesh: MeshData, poses: Floats) -> Posed:
    return Posed(mesh._vertices, mesh._faces, poses)


class Contacts(Frozen):
    """Sorted pairs of faces that intersect. Its length is their number; with none it is false.

    Faces of zero area are left out. `complete` is false if a limit cut the list short.
    """

    pairs: Ints  # (k, 2)
    pose: Ints  # (k,): each pair's index in the flattened stack of poses
    complete: bool
    _codes: Ints
    _meshes: tuple[Posed, Posed]

    def __init__(self, found: FacePairs, a: Posed, b: Posed, complete: bool = True) -> None:
        vars(self).update(pairs=read_only(found.faces), pose=read_only(found.pose))
        vars(self).update(complete=complete, _codes=found.kinds, _meshes=(a, b))

    @lazy
    def kinds(self) -> NDArray[np.str_]:
        """(k,): how each pair intersects: "crossing", "overlapping" (coplanar) or "touching"."""
        return read_only(_KINDS[self._codes])

    @lazy
    def segments(self) -> Floats:
        """(k, 2, 3): the world segment that each pair shares, or a shared area's longest chord."""
        return read_only(self._regions(self.pairs, self.pose, 2))

    @property
    def curves(self) -> list[Floats]:
        """(n, 3) polylines: the segments chained, and the outlines of shared areas.

        A closed curve repeats its first point. An isolated point makes no curve.
        """
        return [curve for _, curve in self._curves]

    @property
    def curve_pose(self) -> Ints:
        """Each curve's index in the flattened stack of poses."""
        return np.array([pose for pose, _ in self._curves], np.int64)

    @lazy
    def points(self) -> Floats:
        """(k, 3): the middle of each segment."""
        return read_only((self.segments[:, 0] + self.segments[:, 1]) / 2)

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Contacts: {len(self)} pairs of faces>"

    @lazy
    def _curves(self) -> list[tuple[int, Floats]]:
        coplanar = self._codes == OVERLAPPING
        lines, line_pose, area_pose = (
            self.segments[~coplanar],
            self.pose[~coplanar],
            self.pose[coplanar],
        )
        areas = self._regions(read_only(self.pairs[coplanar]), read_only(area_pose), MOST_CORNERS)
        curves = []
        for pose in np.unique(self.pose).tolist():
            pieces = lines[_run_of(line_pose, pose)], areas[_run_of(area_pose, pose)]
            curves += [(pose, read_only(curve)) for curve in chain(*pieces)]
        return curves

    def _regions(self, pairs: Ints, poses: Ints, corners: int) -> Floats:
        """Compute what each pair shares, as 2 or as `MOST_CORNERS` corners."""
        regions = np.empty((len(pairs), corners, 3))

        def work(start: int, stop: int) -> None:
            (a, b), rows = self._meshes, slice(start, stop)
            _find_regions(a, b, pairs[rows], poses[rows], regions[rows])

        run_chunks(work, len(pairs), _CHUNK)
        return regions


def _run_of(ordered: Ints, value: int) -> slice:
    """Find the entries of a sorted array that equal `value`."""
    return slice(*np.searchsorted(ordered, (value, value + 1)))


@kernel
def _find_regions(a: Posed, b: Posed, pairs: Ints, poses: Ints, regions: Floats) -> None:
    """Write the region that each pair of faces shares.

    If `regions` has room for two corners, write the longest chord. Otherwise write the polygon, and
    pad it by repeating its last corner.
    """
    corners = stack_points(MOST_CORNERS)
    for row in range(len(pairs)):
        first = _in_world(a, pairs[row, 0], poses[row])
        second = _in_world(b, pairs[row, 1], poses[row])
        count = shared_region(first, second, corners)
        if regions.shape[1] == MOST_CORNERS:
            for index in range(MOST_CORNERS):
                store3(regions[row], index, load3(corners, min(index, count - 1)))
        else:
            start, end = _longest_chord(corners, count)
            store3(regions[row], 0, start)
            store3(regions[row], 1, end)


@compiled
def _in_world(mesh: Posed, face: int, pose: int) -> Triangle:
    corners = face_corners(mesh.vertices, mesh.faces, face)
    return map_triangle(load_pose(mesh.poses, row_of(mesh.poses, pose)), corners)


@compiled
def _longest_chord(corners: Floats, count: int) -> tuple[Vec3, Vec3]:
    start = end = load3(corners, 0)
    for i in range(count):
        for j in range(i + 1, count):
            p, q = load3(corners, i), load3(corners, j)
            if dot(sub(q, p), sub(q, p)) >= dot(sub(end, start), sub(end, start)):
                start, end = p, q
    return start, end
