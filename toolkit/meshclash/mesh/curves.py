"""Chaining the segments and polygons of a contact into polylines."""

from collections.abc import Iterator

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.welding import weld_within

# Neighbouring pairs of faces compute their common endpoint separately, so the copies differ by
# rounding and are welded. The tolerance is a fraction of the contact's size plus a fraction of its
# largest coordinate. It affects only how segments are joined, never which faces intersect.
_SIZE_TOLERANCE, _POSITION_TOLERANCE = 2.0**-36, 2.0**-49


def chain(segments: Floats, areas: Floats) -> list[Floats]:
    """Join (k, 2, 3) segments, and the outline of the union of (m, n, 3) polygons, into polylines.

    A polygon may repeat a corner. The curves end where the pieces end or branch.
    """
    points = np.concatenate([segments.reshape(-1, 3), areas.reshape(-1, 3)])
    size, position = np.ptp(points, axis=0).max(), np.abs(points).max()
    tolerance = _SIZE_TOLERANCE * size + _POSITION_TOLERANCE * position
    if not tolerance:
        return []
    nodes = weld_within(points, tolerance).astype(np.int64)
    ends, corners = np.split(nodes, [2 * len(segments)])
    corners = corners.reshape(areas.shape[:2])
    area_edges, uses = np.unique(_polygon_edge_keys(corners, len(points)), return_counts=True)
    keys = np.union1d(_edge_keys(ends[::2], ends[1::2], len(points)), area_edges)
    keys = np.setdiff1d(keys, area_edges[uses > 1])  # an edge of two polygons is not outline
    edges = np.column_stack(np.divmod(keys, len(points)))
    return [points[path] for path in _paths(edges[edges[:, 0] != edges[:, 1]])]


def _edge_keys(starts: Ints, ends: Ints, count: int) -> Ints:
    """Pack each undirected edge between two of `count` nodes into one number."""
    keys: Ints = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    return keys


def _polygon_edge_keys(corners: Ints, count: int) -> Ints:
    """Return the polygons' edges as keys.

    A polygon that welding flattened to a line has the same edge twice, and that edge is left out.
    """
    keys = np.sort(_edge_keys(corners, np.roll(corners, 1, axis=1), count), axis=1)
    doubled: Bools = (keys[:, :, None] == keys[:, None, :]).sum(axis=2) > 1
    single: Ints = keys[~doubled]
    return single


def _paths(edges: Ints) -> Iterator[list[int]]:
    """Split a graph of (k, 2) edges into paths that pass only through nodes of degree 2.

    Open paths come first, then loops. In the flattened edges, ends `i` and `i ^ 1` form one edge.
    """
    nodes = edges.reshape(-1)
    order = np.argsort(nodes, kind="stable")
    passed_through = np.bincount(nodes)[nodes] == 2
    twins = order[passed_through[order]].reshape(-1, 2)
    onward = np.full(len(nodes), -1)
    onward[twins] = twins[:, ::-1]
    node_at, next_end, used = nodes.tolist(), onward.tolist(), [False] * len(edges)
    for end in [*np.flatnonzero(~passed_through).tolist(), *range(0, len(nodes), 2)]:
        path = [node_at[end]]
        while end >= 0 and not used[end >> 1]:
            used[end >> 1] = True
            path.append(node_at[end ^ 1])
            end = next_end[end ^ 1]
        if len(path) > 1:
            yield path
