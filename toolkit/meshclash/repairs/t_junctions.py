"""Close the cracks in which a vertex of one side lies on an edge of the other."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.solid.mending import Junctions, edge_keys, find_junctions, split_first_edges
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.draft import Draft


def split_t_junctions(draft: Draft, width: float) -> Draft:
    """Split each edge at the vertices within `width` of it, where that closes a crack."""
    topology = draft.distinct_topology
    if not len(topology.half_edges(EdgeKind.OPEN)):
        return draft
    half_edges = _candidates(topology)
    ends = np.sort(topology.ends(half_edges), axis=1)
    keys = edge_keys(*ends.T)
    junctions = find_junctions(draft.vertices, ends, width)
    order = np.argsort(keys)
    edge = order[np.searchsorted(keys, junctions.edge_keys, sorter=order)]

    unfolded = _leaves_no_fold(draft.vertices, topology, half_edges[edge], junctions.vertices)
    edge, vertices = edge[unfolded], junctions.vertices[unfolded]
    closing = _closes_an_edge(ends, edge, vertices, draft.sorted_edges)
    if not closing.any():
        return draft
    junctions = junctions._replace(edge_keys=keys[edge[closing]], vertices=vertices[closing])
    for _ in range(3):
        draft = _split_and_rotate(draft, junctions)
    return draft.counted("t-junction", len(np.unique(junctions.vertices)))


def _candidates(topology: Topology) -> Ints:
    """Return a half-edge of each edge that may be the side of a crack.

    Those are the boundary edges. The third edge of a face with two non-manifold ones
    counts too, since that face may be the copy of one that was split.
    """
    kind = topology.kind.reshape(-1, 3)
    is_branched = kind == EdgeKind.NONMANIFOLD.value
    chosen = (kind == EdgeKind.OPEN.value) | (
        ~is_branched & (is_branched.sum(axis=1) == 2)[:, None]
    )
    half_edges = np.flatnonzero(chosen)
    return half_edges[np.unique(topology.edge[half_edges], return_index=True)[1]]


def _leaves_no_fold(
    vertices: Floats, topology: Topology, half_edges: Ints, junctions: Indices
) -> Bools:
    """Test whether splitting each half-edge's face gives two faces that look the same way."""
    a, b = vertices[topology.ends(half_edges).T]
    apex, middle = (
        vertices[topology.faces[half_edges // 3, (half_edges + 2) % 3]],
        vertices[junctions],
    )
    first, second = np.cross(a - apex, middle - apex), np.cross(middle - apex, b - apex)
    return np.asarray((first * second).sum(axis=1) > 0)


def _closes_an_edge(ends: Indices, edge: Ints, junctions: Indices, all_edges: Ints) -> Bools:
    """Mark the junctions next to a piece of their edge that exactly one other edge has too.

    The junctions are grouped by `edge`, a row of `ends`, and run from its first vertex.
    """
    is_first, is_last = np.diff(edge, prepend=-1) != 0, np.diff(edge, append=-1) != 0
    before = edge_keys(np.where(is_first, ends[edge, 0], np.roll(junctions, 1)), junctions)
    after = edge_keys(junctions, np.where(is_last, ends[edge, 1], np.roll(junctions, -1)))
    pieces = np.concatenate([edge_keys(*ends.T), before, after[is_last]])
    keys, counts = np.unique(pieces, return_counts=True)
    sides = np.stack([before, after])
    uses = counts[np.searchsorted(keys, sides)]
    is_taken = np.isin(sides, all_edges) & ~np.isin(sides, pieces[: len(ends)])
    return np.asarray((uses == 2).any(axis=0) & ~((uses > 2) | is_taken).any(axis=0))


def _split_and_rotate(draft: Draft, junctions: Junctions) -> Draft:
    """Split each face's first edge, and make its second edge the first.

    The attributes at a junction are interpolated along the edge.
    """
    faces, rows = split_first_edges(draft.faces, junctions)
    split = draft.select(rows)
    inner = np.flatnonzero(np.diff(rows, prepend=-1) == 0)  # the pieces that start at a junction
    start, end = draft.vertices[split.faces[inner, :2].T]
    offset = draft.vertices[faces[inner, 0]] - start
    share = ((offset * (end - start)).sum(axis=1) / ((end - start) ** 2).sum(axis=1))[:, None]
    at_start, at_end = (draft.blend[split.corners[inner, k]] for k in (0, 1))
    corners = split.corners
    corners[inner, 0] = corners[inner - 1, 1] = draft.blend.shape[0] + np.arange(len(inner))
    return replace(
        split,
        faces=np.roll(faces, -1, axis=1),
        corners=np.roll(corners, -1, axis=1),
        blend=sparse.vstack([draft.blend, at_start * (1 - share) + at_end * share], format="csr"),
    )
