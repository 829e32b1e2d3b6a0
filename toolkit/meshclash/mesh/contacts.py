"""The pairs of faces that meet, in one mesh or between two, and where they do."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.collide.pair_list import FacePairs
from meshclash.bvh.layout import face_corners
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.shared_region import MOST_CORNERS, shared_region
from meshclash.geometry.triangle_triangle import OVERLAPPING
from meshclash.kernel.arrays import Floats, Indices, Ints, read_only
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.memory import stack_points
from meshclash.kernel.poses import load_pose
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Triangle, Vec3, dot, load3, row_of, store3, sub
from meshclash.mesh.curves import chain
from meshclash.mesh.results import Frozen

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh

_KINDS = np.array(["apart", "touching", "overlapping", "crossing"])
_CHUNK = 1 << 12


class Posed(NamedTuple):
    """A mesh's arrays, and a row for each pose or one for all."""

    vertices: Floats
    faces: Indices
    poses: Floats


def posed(mesh: Mesh, poses: Floats) -> Posed:
    return Posed(mesh._vertices, mesh._faces, poses)


class Contacts(Frozen):
    """Pairs of faces that meet, sorted. Its length is their number, so with none it is false.

    Faces of zero area are left out. `complete` is false if a limit cut the list short.
    """

    pairs: Ints  # (k, 2)
    pose: Ints  # (k,): each pair's index in the flattened stack of poses
    complete: bool
    _codes: Ints
    _sides: tuple[Posed, Posed]

    def __init__(self, found: FacePairs, a: Posed, b: Posed, complete: bool = True) -> None:
        vars(self).update(pairs=read_only(found.faces), pose=read_only(found.pose))
        vars(self).update(complete=complete, _codes=found.kinds, _sides=(a, b))

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        """(k,): "crossing", "overlapping" (in one plane), or "touching"."""
        return read_only(_KINDS[self._codes])

    @cached_property
    def segments(self) -> Floats:
        """(k, 2, 3): what each pair shares, in the world; of an area, its longest chord."""
        return read_only(self._regions(self.pairs, self.pose, 2))

    @property
    def curves(self) -> list[Floats]:
        """(n, 3) polylines: the segments chained, and the outlines of shared areas.

        A closed one repeats its first point. Lone points make no curve.
        """
        return [curve for _, curve in self._curves]

    @property
    def curve_pose(self) -> Ints:
        """Each curve's index in the flattened stack of poses."""
        return np.array([pose for pose, _ in self._curves], np.int64)

    @cached_property
    def points(self) -> Floats:
        """(k, 3): the middle of each segment."""
        return read_only(self.segments.mean(axis=1))

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Contacts: {len(self)} pairs of faces>"

    @cached_property
    def _curves(self) -> list[tuple[int, Floats]]:
        flat = self._codes == OVERLAPPING
        lines, line_pose, area_pose = self.segments[~flat], self.pose[~flat], self.pose[flat]
        areas = self._regions(read_only(self.pairs[flat]), read_only(area_pose), MOST_CORNERS)
        curves = []
        for pose in np.unique(self.pose).tolist():
            own = lines[_run_of(line_pose, pose)], areas[_run_of(area_pose, pose)]
            curves += [(pose, read_only(curve)) for curve in chain(*own)]
        return curves

    def _regions(self, pairs: Ints, poses: Ints, corners: int) -> Floats:
        regions = np.empty((len(pairs), corners, 3))

        def work(start: int, stop: int) -> None:
            (a, b), own = self._sides, slice(start, stop)
            _find_regions(a, b, pairs[own], poses[own], regions[own])

        run_chunks(work, len(pairs), _CHUNK)
        return regions


def _run_of(ordered: Ints, value: int) -> slice:
    return slice(*np.searchsorted(ordered, (value, value + 1)))


@kernel
def _find_regions(a: Posed, b: Posed, pairs: Ints, poses: Ints, regions: Floats) -> None:
    """With room for two corners, the longest chord; otherwise all, the last one repeated."""
    corners = stack_points(MOST_CORNERS)
    for row in range(len(pairs)):
        first, second = (
            _in_world(a, pairs[row, 0], poses[row]),
            _in_world(b, pairs[row, 1], poses[row]),
        )
        count = shared_region(first, second, corners)
        if regions.shape[1] == MOST_CORNERS:
            for index in range(MOST_CORNERS):
                store3(regions[row], index, load3(corners, min(index, count - 1)))
        else:
            start, end = _longest_chord(corners, count)
            store3(regions[row], 0, start)
            store3(regions[row], 1, end)


@compiled
def _in_world(side: Posed, face: int, pose: int) -> Triangle:
    corners = face_corners(side.vertices, side.faces, face)
    return map_triangle(load_pose(side.poses, row_of(side.poses, pose)), corners)


@compiled
def _longest_chord(corners: Floats, count: int) -> tuple[Vec3, Vec3]:
    start = end = load3(corners, 0)
    for i in range(count):
        for j in range(i + 1, count):
            p, q = load3(corners, i), load3(corners, j)
            if dot(sub(q, p), sub(q, p)) >= dot(sub(end, start), sub(end, start)):
                start, end = p, q
    return start, end
