"""Close the cracks in which a vertex of one side lies on an edge of the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.solid.mending import Junctions, edge_keys, find_junctions, split_first_edges
from meshclash.mesh.solid.patches import sums_by
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.draft import Draft

# The most pairs of an edge and a vertex in its box to search, as in the rule `t-junction`. Many
# long edges that pass each other would make their number quadratic.
_MAX_PAIRS = 20_000_000
_SAMPLED_EDGES = 64  # from which the number of pairs is estimated


def split_t_junctions(draft: Draft, widths: Sequence[float]) -> Draft:
    """Split each edge at the vertices that lie on it, where that closes a crack.

    The `widths`, in ascending order, are how far from the edge a vertex may be in each pass.
    """
    if not widths or not len(draft.distinct_topology.half_edges(EdgeKind.OPEN)):
        return draft
    ends = draft.distinct_topology.ends(_candidates(draft.distinct_topology))
    if _estimated_pairs(draft.vertices, ends) > _MAX_PAIRS:
        return draft.noted("T-junctions were left, as there are too many long open edges to search")
    if len(find_junctions(draft.vertices, ends, widths[-1]).vertices):
        for width in widths:
            draft = _split_within(draft, width)
    return draft


def _estimated_pairs(vertices: Floats, ends: Indices) -> float:
    points = vertices[np.unique(ends)]
    boxes = np.sort(vertices[ends[:: len(ends) // _SAMPLED_EDGES + 1]], axis=1)
    counts = [((low <= points) & (points <= high)).all(axis=1).sum() for low, high in boxes]
    return float(np.mean(counts)) * len(ends)


def _split_within(draft: Draft, width: float) -> Draft:
    topology = draft.distinct_topology
    if not len(half_edges := _candidates(topology)):
        return draft
    ends = np.sort(topology.ends(half_edges), axis=1)
    keys = edge_keys(*ends.T)
    junctions = find_junctions(draft.vertices, ends, width)
    order = np.argsort(keys)
    edge = order[np.searchsorted(keys, junctions.edge_keys, sorter=order)]

    unfolded = _leaves_no_fold(draft.vertices, topology, half_edges[edge], junctions.vertices)
    usable = unfolded & ~_reuses_an_edge(draft, half_edges[edge], junctions.vertices)
    edge, vertices = edge[usable], junctions.vertices[usable]
    closing = _closes_an_edge(draft, half_edges, edge, vertices)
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


def _reuses_an_edge(draft: Draft, half_edges: Ints, junctions: Indices) -> Bools:
    """Test whether splitting each open half-edge's face would add an edge that exists already.

    The two sides of a thin fin can also both add the same edge, which would fold them together.
    """
    topology = draft.distinct_topology
    added = edge_keys(topology.faces[half_edges // 3, (half_edges + 2) % 3], junctions)
    is_open = topology.kind[half_edges] == EdgeKind.OPEN.value
    keys, counts = np.unique(added[is_open], return_counts=True)
    is_reused = np.isin(added, draft.sorted_edges) | np.isin(added, keys[counts > 1])
    return np.asarray(is_open & is_reused)


def _closes_an_edge(draft: Draft, half_edges: Ints, edge: Ints, junctions: Indices) -> Bools:
    """Mark the junctions next to a piece of their edge that exactly one other edge has too.

    The junctions are grouped by `edge`, a row of `half_edges`, and run from its lower vertex.
    """
    ends = np.sort(draft.distinct_topology.ends(half_edges), axis=1)
    is_first, is_last = np.diff(edge, prepend=-1) != 0, np.diff(edge, append=-1) != 0
    before = edge_keys(np.where(is_first, ends[edge, 0], np.roll(junctions, 1)), junctions)
    after = edge_keys(junctions, np.where(is_last, ends[edge, 1], np.roll(junctions, -1)))
    whole = edge_keys(*ends.T)
    keys, piece = np.unique(np.concatenate([whole, before, after[is_last]]), return_inverse=True)
    owners = np.concatenate([half_edges, half_edges[edge], half_edges[edge[is_last]]])
    uses = np.bincount(piece)
    is_taken = np.isin(keys, draft.sorted_edges) & ~np.isin(keys, whole)
    is_spoilt = is_taken | (uses > 2) | ((uses == 2) & _disagree(draft, owners, piece))
    sides = np.searchsorted(keys, [before, after])
    return np.asarray((uses[sides] == 2).any(axis=0) & ~is_spoilt[sides].any(axis=0))


def _disagree(draft: Draft, half_edges: Ints, pair: Ints) -> Bools:
    """Mark the pairs of half-edges that run the same way, unless one's face is plainly flipped.

    To join such faces would make a fault where there is none, as between a wall and a floor.
    """
    topology, count = draft.distinct_topology, int(pair.max()) + 1
    start, end = draft.vertices[topology.ends(half_edges).T]
    normals = unit_normals(draft.vertices[topology.faces[half_edges // 3]])
    # Two unit vectors have a sum shorter than 1 if they are within 60 degrees of opposite.
    sums = (
        sums_by(pair.astype(np.int32), each, count) for each in (normalised(end - start), normals)
    )
    are_opposite = np.linalg.norm(list(sums), axis=2) < 1
    is_open = topology.kind[half_edges] == EdgeKind.OPEN.value
    return np.asarray(~are_opposite.any(axis=0) & (np.bincount(pair, is_open) == 2))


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
    mixed = at_start.multiply(1 - share) + at_end.multiply(share)
    return replace(
        split,
        faces=np.roll(faces, -1, axis=1),
        corners=np.roll(corners, -1, axis=1),
        blend=sparse.csr_array(sparse.vstack([draft.blend, mixed])),  # SciPy 1.11 gives a matrix
    )
