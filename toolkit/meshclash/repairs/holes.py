"""Fill the holes that are damage, and leave the openings that were meant.

A hole is filled if its patch is small beside its shell and intersects nothing. A shell that keeps
another opening is a sheet, and its holes may be windows. Only single triangles are filled there.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.faces import degenerate_faces, unit_normals
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.mending import edge_keys
from meshclash.mesh.solid.patches import face_areas
from meshclash.mesh.topology import EdgeKind
from meshclash.repairs.draft import Draft
from meshclash.repairs.rims import find_rims
from meshclash.repairs.spanning import span

_MAX_EDGES = 100  # of a rim; it bounds the time that triangulation takes for each boundary edge
_TABLE_ENTRIES = 1 << 18  # holes are triangulated in batches whose tables have this many entries
# A single missing triangle is damage in a coarse mesh too. In a flat box it has up to this share of
# the area of the other faces.
_MAX_TRIANGLE = 1 / 3
# A hole of more than four edges is a mouth, as of a pipe or a vase, if its patch would meet every
# face of the rim at over 60 degrees. This is the cosine.
_MOUTH_EDGES, _SHARP = 4, 0.5


class _Patches(NamedTuple):
    """Triangles that fill holes. A corner is given by the two half-edges of the rim at it."""

    leaving: Ints  # (k, 3)
    arriving: Ints  # (k, 3)
    hole: Ints  # (k,): the first half-edge of the hole's rim

    def select(self, rows: Bools) -> "_Patches":
        return _Patches(*(each[rows] for each in self))

    def faces(self, draft: Draft) -> Indices:
        return draft.faces.ravel()[self.leaving]


_NONE = _Patches(np.zeros((0, 3), np.int64), np.zeros((0, 3), np.int64), np.zeros(0, np.int64))


def fill_holes(draft: Draft, max_share: float, rounding: float) -> Draft:
    """Fill the holes whose patches have at most `max_share` of their shells' areas."""
    if not max_share or not len(draft.topology.half_edges(EdgeKind.OPEN)):
        return draft
    shell = draft.topology.shell
    shell_area = np.bincount(shell, face_areas(draft.vertices, draft.faces))[shell].astype(float)
    rims = find_rims(draft.topology, _MAX_EDGES)
    patches = _NONE
    for bending in (1.0, 0.0):  # The shortest diagonals may avoid a face that the smoothest cross.
        found = [
            _small_patches(draft, batch, shell_area, max_share, rounding, bending)
            for same_length in rims
            for batch in _batches(same_length[~np.isin(same_length[:, 0], patches.hole)])
        ]
        candidates = _Patches(*map(np.concatenate, zip(patches, *found)))
        if len(candidates.hole) > len(patches.hole):
            is_new = np.arange(len(candidates.hole)) >= len(patches.hole)
            faulty = candidates.hole[_are_faulty(draft, candidates.faces(draft)) & is_new]
            patches = candidates.select(~np.isin(candidates.hole, faulty))
    patches = patches.select(~_are_windows(draft, patches))
    return _with_patches(draft, patches) if len(patches.hole) else draft


def _batches(rims: Ints) -> list[Ints]:
    step = _TABLE_ENTRIES // rims.shape[1] ** 2
    return [rims[first : first + step] for first in range(0, len(rims), step)]


def _small_patches(
    draft: Draft, rims: Ints, shell_area: Floats, max_share: float, rounding: float, bending: float
) -> _Patches:
    """Triangulate (k, n) rims, and return the patches of those that are small holes."""
    size = rims.shape[1]
    limit = shell_area[rims // 3].max(axis=1) * max(max_share, _MAX_TRIANGLE * (size == 3))
    # No patch has less area than its rim's projection, so most outlines need no triangulation.
    points = draft.vertices[draft.faces.ravel()[rims]]
    spokes = points - points[:, :1]
    projected = np.cross(np.roll(spokes, -1, axis=1), spokes).sum(axis=1) / 2
    beyond = unit_normals(draft.vertices[draft.faces[rims.ravel() // 3]]).reshape(points.shape)
    least_area = np.linalg.norm(projected, axis=1)
    is_sharp = np.einsum("kni,ki->kn", beyond, projected) < _SHARP * least_area[:, None]
    rows = np.flatnonzero((least_area <= limit) & ~(is_sharp.all(axis=1) & (size > _MOUTH_EDGES)))
    if not len(rows):
        return _NONE

    # A patch runs against its rim, so its edge from a corner to the next is the one that arrives.
    leaving, arriving = rims[rows, ::-1], np.roll(rims[rows], 1, axis=1)[:, ::-1]
    points, beyond = points[rows, ::-1], np.roll(beyond[rows], 1, axis=1)[:, ::-1]
    is_taken = _are_joined(draft, draft.faces.ravel()[leaving])
    corners, is_spanned = span(points, beyond, is_taken, rounding, bending=bending)
    polygon = np.arange(len(rows))[:, None, None]
    a, b, c = np.moveaxis(points[polygon, corners], 2, 0)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=2).sum(axis=1) / 2
    patches = _Patches(
        leaving[polygon, corners].reshape(-1, 3),
        arriving[polygon, corners].reshape(-1, 3),
        np.repeat(rims[rows, 0], size - 2),
    )
    return patches.select(np.repeat(is_spanned & (area <= limit[rows]), size - 2))


def _are_joined(draft: Draft, polygons: Indices) -> Bools:
    """For (k, n) vertices, mark in (k, n, n) the pairs that have an edge already."""
    pairs = edge_keys(polygons[:, :, None], polygons[:, None, :])
    edges = draft.sorted_edges
    return np.asarray(edges[np.searchsorted(edges, pairs).clip(max=len(edges) - 1)] == pairs)


def _are_faulty(draft: Draft, added: Indices) -> Bools:
    """Mark the added faces that have no area, intersect a face, or make an edge non-manifold."""
    mesh = Mesh(draft.vertices, np.vstack([added, draft.faces]))
    is_faulty = (mesh._topology.kind == EdgeKind.NONMANIFOLD.value).reshape(-1, 3).any(axis=1)
    is_faulty[mesh.self_intersections()] = True
    return np.asarray(is_faulty[: len(added)] | degenerate_faces(draft.vertices, added))


def _are_windows(draft: Draft, patches: _Patches) -> Bools:
    """Mark the patches of several triangles in the shells that keep another opening."""
    topology = draft.topology
    unfilled = np.setdiff1d(topology.half_edges(EdgeKind.OPEN), patches.leaving)
    stays_open = np.isin(topology.shell[patches.hole // 3], topology.shell[unfilled // 3])
    return np.asarray(stays_open & (np.bincount(patches.hole)[patches.hole] > 1))


def _with_patches(draft: Draft, patches: _Patches) -> Draft:
    rim_corners = _matching_corners(draft, patches)
    count = len(draft.faces)
    filled = draft.select(np.concatenate([np.arange(count), rim_corners[:, 0] // 3]))
    return replace(
        filled,
        faces=np.vstack([draft.faces, patches.faces(draft)]),
        corners=np.vstack([draft.corners, draft.corners.ravel()[rim_corners]]),
        is_new=np.arange(len(filled.faces)) >= count,
    ).counted("open-boundary", len(np.unique(patches.hole)))


def _matching_corners(draft: Draft, patches: _Patches) -> Ints:
    """Choose the corner of a rim face from which each new corner takes its attributes.

    Two faces of the rim meet at each corner, and a seam may part them. Of the eight choices for a
    triangle, the one with the least spread keeps it within one material and one UV island.
    """
    arrived = patches.arriving - patches.arriving % 3 + (patches.arriving + 1) % 3
    takes_leaving = np.array(list(product([True, False], repeat=3)))[:, None]
    choices = np.where(takes_leaving, patches.leaving, arrived)
    mesh, blend = draft.mesh, draft.blend[draft.corners.ravel()[choices.ravel()]]
    spread = np.zeros(choices.shape[:2])
    for values in (mesh.uv, mesh.normals, mesh.colors):
        if values is not None:
            rows = np.nan_to_num(blend @ values).reshape(*choices.shape, -1)
            spread += np.ptp(rows, axis=2).sum(axis=2)
    mixes_materials = np.ptp(mesh.face_material[draft.origin[choices // 3]], axis=2) > 0
    best = np.lexsort((spread, mixes_materials), axis=0)[0]
    chosen: Ints = choices[best, np.arange(len(best))]
    return chosen
