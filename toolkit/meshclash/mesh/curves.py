"""Chaining the pieces of a contact into polylines."""

from collections.abc import Iterator

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.welding import weld_within

# Two pairs of faces compute the end that they share each for itself. These bound the difference,
# as shares of the contact's own size and of its distance from the origin.
_OF_SIZE, _OF_PLACE = 2.0**-36, 2.0**-49


def chain(segments: Floats, areas: Floats) -> list[Floats]:
    """Polylines from (k, 2, 3) segments and the outline of (m, n, 3) polygons.

    A polygon may repeat a corner. The curves end where the pieces end or branch.
    """
    points = np.concatenate([segments.reshape(-1, 3), areas.reshape(-1, 3)])
    tolerance = _OF_SIZE * np.ptp(points, axis=0).max() + _OF_PLACE * np.abs(points).max()
    if not tolerance:
        return []
    nodes = weld_within(points, tolerance).astype(np.int64)
    ends, corners = np.split(nodes, [2 * len(segments)])
    corners = corners.reshape(areas.shape[:2])
    sides, uses = np.unique(_side_keys(corners, len(points)), return_counts=True)
    keys = np.union1d(_keys(ends[::2], ends[1::2], len(points)), sides)
    keys = np.setdiff1d(keys, sides[uses > 1])  # those between two polygons lie within an area
    edges = np.column_stack(np.divmod(keys, len(points)))
    return [points[path] for path in _paths(edges[edges[:, 0] != edges[:, 1]])]


def _keys(starts: Ints, ends: Ints, count: int) -> Ints:
    keys: Ints = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    return keys


def _side_keys(corners: Ints, count: int) -> Ints:
    """A polygon too thin to have three corners left has one side twice, and so counts for none."""
    keys = np.sort(_keys(corners, np.roll(corners, 1, axis=1), count), axis=1)
    doubled: Bools = (keys[:, :, None] == keys[:, None, :]).sum(axis=2) > 1
    single: Ints = keys[~doubled]
    return single


def _paths(edges: Ints) -> Iterator[list[int]]:
    """End `i` of the flattened edges has its other end at `i ^ 1`. Open paths come first."""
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
