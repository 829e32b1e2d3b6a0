"""The cross-sections of solids, which cap them where a plane cuts them.

The segments in which the plane meets the faces are chained into loops. A point is in the
cross-section if the loops wind around it, as it is in a solid if the surface does.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import manifold3d
import numpy as np

from meshclash.editor.section.clipping import ClippedFaces
from meshclash.editor.section.plane import Plane
from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed

if TYPE_CHECKING:
    from meshclash.scene.part import Part

# A loop may bridge holes in the surface for this share of its length. If it needs more, the
# surface is a sheet, such as a bowl, and has no cap.
_MAX_BRIDGED = 0.2


class CrossSection(NamedTuple):
    """A region of a plane, as (n, 3, 3) `triangles` and as the (m, 2, 3) segments around it.

    The triangles face the removed side.
    """

    triangles: Floats
    outline: Floats


def cross_section(plane: Plane, *parts: Part) -> CrossSection:
    """Return the region of a plane that is inside all the parts, in world coordinates.

    For one part that is its cap, and for two it is their overlap. Small holes and flipped faces in
    a surface are bridged. A sheet has an empty cross-section.
    """
    if not parts:
        raise ArgumentError("cross_section needs at least one part")
    cuts = ((p.pose, ClippedFaces(p.mesh, plane.in_frame(p.pose)).segments()) for p in parts)
    return filled(plane, *([transformed(pose, loop) for loop in loops_of(s)] for pose, s in cuts))


def filled(plane: Plane, *solids: Sequence[Floats]) -> CrossSection:
    """Return the region that is inside each solid, given as its (k, 3) loops in the plane."""
    if not all(solids):
        return CrossSection(np.empty((0, 3, 3)), np.empty((0, 2, 3)))
    origin, axes = solids[0][0][0], plane.axes
    regions = (
        manifold3d.CrossSection.non_zero([(loop - origin) @ axes.T for loop in loops])
        for loops in solids
    )
    polygons = functools.reduce(operator.xor, regions).to_polygons()  # ^ is the intersection
    if not polygons:
        return filled(plane, [])
    points = origin + np.concatenate(polygons) @ axes
    sizes = np.array([len(polygon) for polygon in polygons])
    following = np.arange(1, len(points) + 1)
    following[sizes.cumsum() - 1] -= sizes
    return CrossSection(
        points[manifold3d.triangulate(polygons)], np.stack([points, points[following]], axis=1)
    )


def loops_of(segments: Floats) -> list[Floats]:
    """Chain (n, 2, 3) directed segments into closed loops of (k, 3) points."""
    loops, open_chains = [], []
    for chain in _chains(segments):
        if (segments[chain[0], 0] == segments[chain[-1], 1]).all():
            loops.append(segments[chain, 0])
        else:
            open_chains.append(np.vstack([segments[chain, 0], segments[chain[-1], 1]]))
    return [loop for loop in (*loops, *_bridged(open_chains)) if len(loop) > 2]


def _chains(segments: Floats) -> Iterator[list[int]]:
    """Yield runs of segments in which each starts exactly where the one before it ends."""
    starts, ends = (list(map(tuple, segments[:, end].tolist())) for end in (0, 1))
    unused: dict[tuple[float, ...], list[int]] = {}
    for index, start in enumerate(starts):
        unused.setdefault(start, []).append(index)
    # Open chains are followed first, from their heads, so that each comes out in one piece.
    for point in (*sorted(unused.keys() - set(ends)), *starts):
        chain = []
        while unused.get(point):
            chain.append(unused[point].pop())
            point = ends[chain[-1]]
        if chain:
            yield chain


def _bridged(chains: list[Floats]) -> Iterator[Floats]:
    """Close open chains into loops, by going on from each tail to the nearest free end.

    A chain that is entered at its tail comes from flipped faces, and is reversed.
    """
    chains = sorted(chains, key=len, reverse=True)
    ends = np.array([chain[[0, -1]] for chain in chains])
    free = np.ones((len(chains), 2), np.bool_)
    for first in (index for index in range(len(chains)) if free[index, 0]):
        members, bridged, free[first, 1] = [chains[first]], 0.0, False
        while free[first, 0]:
            gaps = np.where(free, np.linalg.norm(ends - members[-1][-1], axis=2), np.inf)
            nearest, at_tail = divmod(int(gaps.argmin()), 2)
            free[nearest], bridged = False, bridged + gaps.min()
            if nearest != first:
                members.append(chains[nearest][:: -1 if at_tail else 1])
        loop = np.concatenate(members)
        if bridged <= _MAX_BRIDGED * np.linalg.norm(loop - np.roll(loop, 1, axis=0), axis=1).sum():
            yield loop
