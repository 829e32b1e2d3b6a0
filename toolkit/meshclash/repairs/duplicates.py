"""Delete the copies of faces.

A copy that is wound like an earlier face always goes. A reversed copy can be one of three things:

- A stray, in a one-sided surface or all over a closed one. It goes.
- The back of a two-sided sheet, such as a leaf. It stays, or the sheet would vanish from one side.
- Half of the wall between two solids that touch. Both halves go, which unites the solids.
"""

from dataclasses import replace

import numpy as np

from meshclash.kernel.arrays import Bools
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.mesh.welding import weld_within
from meshclash.repairs.draft import Draft

# Two-sided faces are strays if a one-sided surface continues past one in this many of the edges of
# their outline. That holds for a triangle in the corner of a sheet, and not for a flag on a pole.
_EDGES_PER_CONTINUED = 3


def delete_copies(draft: Draft) -> Draft:
    """Delete the copies, apart from one back for each face of a sheet or a wall. Mark those."""
    if draft.distinct.all():
        return draft
    first, (a, b, c) = draft.topology.first_copy, draft.faces.T
    parity = (a < b) ^ (b < c) ^ (c < a)
    reversed_copies = np.flatnonzero(parity != parity[first])
    fronts, first_reversed = np.unique(first[reversed_copies], return_index=True)
    is_two_sided = np.zeros(len(first), np.bool_)
    is_two_sided[fronts] = True
    is_two_sided[fronts] = ~_are_strays(draft.distinct_topology, is_two_sided[draft.distinct])
    is_two_sided[reversed_copies[first_reversed]] = is_two_sided[fronts]
    marked = replace(draft, is_two_sided=is_two_sided)
    return marked.without(~draft.distinct & ~is_two_sided, "duplicate-face")


def delete_near_copies(draft: Draft, width: float) -> Draft:
    """Delete the faces that hang by one edge, and lie within `width` of another face on it.

    Such a face is a copy with one corner out of place. It is no crack, so no weld finds it.
    """
    topology = draft.distinct_topology
    is_open = topology.kind == EdgeKind.OPEN.value
    hangs = ~is_open & np.repeat(is_open.reshape(-1, 3).sum(axis=1) == 2, 3)
    if not hangs.any():
        return draft
    half_edges = np.flatnonzero(np.isin(topology.edge, topology.edge[hangs]))
    half_edges = half_edges[np.argsort(hangs[half_edges], kind="stable")]
    apex = topology.faces[half_edges // 3, (half_edges + 2) % 3]
    keys = topology.edge[half_edges].astype(np.int64) << 32 | weld_within(
        draft.vertices[apex], width
    )
    repeats = np.delete(half_edges, np.unique(keys, return_index=True)[1])
    deleted = np.flatnonzero(draft.distinct)[repeats[hangs[repeats]] // 3]
    return draft.without(np.isin(draft.topology.first_copy, deleted), "duplicate-face")


def _are_strays(topology: Topology, has_back: Bools) -> Bools:
    """For each face that `has_back`, decide whether the back is a stray."""
    own = Topology(topology.faces[has_back], topology.vertex_count)
    shell = np.repeat(own.shell, 3)
    faces_on_edge = np.bincount(topology.edge)[topology.edge].reshape(-1, 3)[has_back].ravel()
    is_outline = own.kind == EdgeKind.OPEN.value
    continued = np.bincount(shell, is_outline & (faces_on_edge == 2))
    return (_EDGES_PER_CONTINUED * continued >= np.bincount(shell, is_outline))[own.shell]


def delete_inner_walls(draft: Draft) -> Draft:
    """Delete the two-sided faces that divide a solid. The other faces must be oriented."""
    is_two_sided = draft.is_two_sided
    if is_two_sided.all() or not is_two_sided.any():
        return draft
    topology = Topology(draft.faces, len(draft.vertices))
    faces = draft.faces[is_two_sided]
    group = Topology(faces, len(draft.vertices)).shell
    # A wall reaches other faces at each edge of its outline. Two one-sided faces meet there.
    one_sided = np.bincount(topology.edge, np.repeat(~is_two_sided, 3), topology.edge.size)
    joined = one_sided[topology.edge].reshape(-1, 3)[is_two_sided]
    copies = np.bincount(topology.edge)[topology.edge].reshape(-1, 3)[is_two_sided]
    is_loose = ((copies == 2) | (joined % 2 == 1)).any(axis=1)
    is_wall = np.bincount(group, is_loose)[group] == 0
    if not is_wall.any():
        return draft
    # A pane in a frame passes that test too, but is not inside the solid.
    solid = Mesh(draft.vertices, draft.faces[~is_two_sided])
    is_outside = ~np.asarray(solid.contains(draft.vertices[faces[is_wall]].mean(axis=1)))
    deleted = np.zeros(len(is_two_sided), np.bool_)
    deleted[is_two_sided] = is_wall & ~np.isin(group, group[is_wall][is_outside])
    return draft.without(deleted, "duplicate-face")
