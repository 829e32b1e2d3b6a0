"""Turn the faces that are wound against their neighbours."""

import copy

import numpy as np

from meshclash.mesh.faces import unit_normals
from meshclash.mesh.solid.patches import Patches, face_areas
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.draft import Draft

_PARALLEL = 1 - 1e-6  # two unit normals with a greater dot product are within 0.1 degrees


def turn_flipped_faces(draft: Draft) -> Draft:
    """Wind each patch as the greater part of its area is wound."""
    if not len(draft.topology.half_edges(EdgeKind.INCONSISTENT)):
        return draft
    patches = Patches(draft.vertices, _cut_at_overlaps(draft))
    votes = np.bincount(patches.of_face, patches.turn * face_areas(draft.vertices, draft.faces))
    is_flipped = (patches.turn < 0) != (votes < 0)[patches.of_face]
    return draft.turned(is_flipped).counted("inconsistent-winding", is_flipped.sum())


def _cut_at_overlaps(draft: Draft) -> Topology:
    """Return the topology, with no join between two faces that lie on each other and look one way.

    They run along their edge in the same direction, but turning either would hide it from view.
    """
    topology = copy.copy(draft.topology)
    half_edges = topology.half_edges(EdgeKind.INCONSISTENT)
    later = half_edges[topology.edge[half_edges] != half_edges]
    pairs = np.stack([later, topology.edge[later]])
    first, second = (unit_normals(draft.vertices[draft.faces[each // 3]]) for each in pairs)
    topology.kind = topology.kind.copy()
    topology.kind[pairs[:, (first * second).sum(axis=1) > _PARALLEL]] = EdgeKind.NONMANIFOLD.value
    return topology
