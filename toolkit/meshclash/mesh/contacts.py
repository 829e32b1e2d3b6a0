"""The pairs of faces that meet, in one mesh or between two, and where they do."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.face_pairs import FacePairs
from meshclash.bvh.layout import face_corners
from meshclash.bvh.placement import map_triangle
from meshclash.geometry.shared_region import MOST_CORNERS, shared_region
from meshclash.kernel.arrays import Floats, Indices, Ints, read_only
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.memory import stack_points
from meshclash.kernel.poses import load_pose
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Triangle, Vec3, dot, load3, row_of, store3, sub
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
        segments = np.empty((len(self), 2, 3))

        def work(start: int, stop: int) -> None:
            (a, b), own = self._sides, slice(start, stop)
            _find_segments(a, b, self.pairs[own], self.pose[own], segments[own])

        run_chunks(work, len(self), _CHUNK)
        return read_only(segments)

    @cached_property
    def points(self) -> Floats:
        """(k, 3): the middle of each segment."""
        return read_only(self.segments.mean(axis=1))

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Contacts: {len(self)} pairs of faces>"


@kernel
def _find_segments(a: Posed, b: Posed, pairs: Ints, poses: Ints, segments: Floats) -> None:
    corners = stack_points(MOST_CORNERS)
    for row in range(len(pairs)):
        first, second = (
            _in_world(a, pairs[row, 0], poses[row]),
            _in_world(b, pairs[row, 1], poses[row]),
        )
        start, end = _longest_chord(corners, shared_region(first, second, corners))
        store3(segments[row], 0, start)
        store3(segments[row], 1, end)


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
