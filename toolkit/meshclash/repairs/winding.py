"""Turn the faces that are wound against their neighbours.

Each patch is wound as the greater part of its area is. But where a wall stands on the edge of a
floor, the two may disagree and both be right. So a region is turned only if the rest of its patch
surrounds it, or continues it smoothly.
"""

import copy

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.faces import unit_normals
from meshclash.mesh.solid.patches import Patches, face_areas
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.draft import Draft

_PARALLEL = 1 - 1e-6  # two unit normals with a greater dot product are within 0.1 degrees
_SMOOTH = 0.5  # the cosine of 60 degrees


def turn_flipped_faces(draft: Draft) -> Draft:
    if not len(draft.topology.half_edges(EdgeKind.INCONSISTENT)):
        return draft
    patches = Patches(draft.vertices, _cut_at_overlaps(draft))
    votes = np.bincount(patches.of_face, patches.turn * face_areas(draft.vertices, draft.faces))
    is_flipped = (patches.turn < 0) != (votes < 0)[patches.of_face]
    is_flipped[is_flipped] = _are_safe_to_turn(draft, is_flipped)
    return draft.turned(is_flipped).counted("inconsistent-winding", is_flipped.sum())


def _cut_at_overlaps(draft: Draft) -> Topology:
    """Return the topology, with no join between two faces that lie on each other and look one way.

    They run along their edge in the same direction, but turning either would hide it from view.
    """
    topology = copy.copy(draft.topology)
    pairs, cosines = _inconsistent_pairs(draft)
    topology.kind = topology.kind.copy()
    topology.kind[pairs[:, cosines > _PARALLEL]] = EdgeKind.NONMANIFOLD.value
    return topology


def _are_safe_to_turn(draft: Draft, is_flipped: Bools) -> Bools:
    """For each flipped face, judge its region by the lengths of the kinds of edge round it."""
    faces = draft.faces[is_flipped]
    region = Topology(faces, len(draft.vertices)).shell
    lengths = np.linalg.norm(draft.vertices[faces] - draft.vertices[np.roll(faces, -1, 1)], axis=2)
    pairs, cosines = _inconsistent_pairs(draft)
    kind = draft.topology.kind
    is_smooth = np.zeros(len(kind), np.bool_)
    is_smooth[pairs[:, cosines < -_SMOOTH]] = True
    is_joined = kind == EdgeKind.INCONSISTENT.value
    is_free = ~is_joined & (kind != EdgeKind.MANIFOLD.value)
    smooth, joined, free = (
        np.bincount(region, (lengths * edges.reshape(-1, 3)[is_flipped]).sum(axis=1))
        for edges in (is_smooth, is_joined, is_free)
    )
    return np.asarray((joined > free) | (2 * smooth > joined))[region]


def _inconsistent_pairs(draft: Draft) -> tuple[Ints, Floats]:
    """Return the (2, k) half-edges of the inconsistent edges, and their normals' dot products."""
    topology = draft.topology
    half_edges = topology.half_edges(EdgeKind.INCONSISTENT)
    later = half_edges[topology.edge[half_edges] != half_edges]
    pairs = np.stack([later, topology.edge[later]])
    first, second = (unit_normals(draft.vertices[draft.faces[each // 3]]) for each in pairs)
    return pairs, (first * second).sum(axis=1)
