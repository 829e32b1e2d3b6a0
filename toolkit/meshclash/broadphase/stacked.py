"""Many queries of the tree at once.

A lone traversal waits on each node's load and mispredicts every other branch. These keep a stack
of tasks from many queries and take them a batch at a time. A task always writes its children and
its result, and the verdict only decides whether the counts move past them. Nothing in a batch
depends on the task before, so the loads overlap.
"""

import math

import numpy as np

from meshclash.broadphase.boxes import area, load_box, overlap
from meshclash.broadphase.inspection import levels
from meshclash.broadphase.nodes import MAX_DEPTH, NONE, box_of, is_leaf, node_entry
from meshclash.broadphase.rows import MAX_ROWS, collect, pair_key, place, sorted_rows
from meshclash.geometry.slabs import is_ray
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import load3, row_of

_CHUNK = 2048  # the most queries in one call
_RAY_CHUNK = 512
_RAY_HIT = np.dtype([("ray", np.int64), ("id", np.int64), ("t", np.float64)], align=True)

_TASK = np.dtype([("query", np.uint32), ("node", np.uint32)], align=True)  # or two nodes
_BATCH = 128


def overlapping_ids(nodes: Records, root: int, boxes: Floats, issued: int) -> Ints:
    """The sorted rows of a box's index and an id, which is below `issued`."""
    if root == NONE:
        return np.empty((0, 2), np.int64)

    def search(start: int, stop: int, out: Ints) -> int:
        return _search_boxes(nodes, root, boxes[start:stop], issued, _task_stack(), out)

    def finish(start: int, keys: Ints) -> Ints:
        rows = sorted_rows(keys, issued)
        rows[:, 0] += start
        return rows

    return collect(search, len(boxes), _CHUNK, np.int64, finish)


def entered_ids(
    nodes: Records, root: int, count: int, origins: Floats, directions: Floats, limits: Floats
) -> Records:
    """The hits of `count` broadcast rays, sorted by ray, then t, then id."""
    if root == NONE:
        return np.empty(0, _RAY_HIT)

    def search(start: int, stop: int, out: Records) -> int:
        rays = origins, directions, limits
        return _search_rays(nodes, root, *rays, start, stop, _task_stack(), out)

    def finish(start: int, hits: Records) -> Records:
        return hits[np.lexsort((hits["id"], hits["t"], (hits["ray"] - start).astype(np.int16)))]

    return collect(search, count, _RAY_CHUNK, _RAY_HIT, finish)


def overlapping_leaves(nodes: Records, root: int, leaves: Ints) -> Ints:
    """The sorted pairs of places in `leaves`, which lists all of a tree's, whose boxes overlap."""
    ranks = np.zeros(len(nodes), np.int64)
    ranks[leaves] = np.arange(len(leaves))
    used = np.concatenate([leaves[:0], *levels(nodes, root)])
    branches = used[nodes["height"][used] > 0]

    def search(start: int, stop: int, out: Ints) -> int:
        return _search_pairs(nodes, branches[start:stop], ranks, _task_stack(), out)

    return sorted_rows(collect(search, len(branches), _CHUNK, np.int64), len(ranks))


def _task_stack() -> Records:
    """Room for the first tasks, and for two batches at each depth that a pair of nodes can have."""
    return np.empty(_CHUNK + 2 * _BATCH * 2 * (MAX_DEPTH + 1), _TASK)


@kernel
def _search_boxes(
    nodes: Records, root: int, boxes: Floats, issued: int, tasks: Records, out: Ints
) -> int:
    """Finds the keys `query * issued + id`."""
    batch = stack_array(_BATCH, _TASK)
    size = found = 0
    for query in range(len(boxes)):
        _put(tasks, size, query, root)
        size += 1
    while size:
        count = _take(tasks, size, batch)
        size -= count
        for task in batch[:count]:
            node = nodes[task.node]
            hit = overlap(box_of(node), load_box(boxes, task.query))
            _put(tasks, size, task.query, node.left)
            _put(tasks, size + 1, task.query, node.right)
            out[place(out, found)] = task.query * issued + node.id
            size += 2 * (hit & (not is_leaf(node)))
            found += hit & is_leaf(node)
    return found


@kernel
def _search_rays(
    nodes: Records,
    root: int,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    start: int,
    stop: int,
    tasks: Records,
    out: Records,
) -> int:
    batch = stack_array(_BATCH, _TASK)
    size = found = 0
    for ray in range(start, stop):
        _put(tasks, size, ray, root)
        size += is_ray(_row(origins, ray), _row(directions, ray))
    while size:
        count = _take(tasks, size, batch)
        size -= count
        for task in batch[:count]:
            node, ray = nodes[task.node], task.query
            t_max = limits[row_of(limits, ray)]
            t = node_entry(node, _row(origins, ray), _row(directions, ray), t_max)
            _put(tasks, size, ray, node.left)
            _put(tasks, size + 1, ray, node.right)
            result = out[place(out, found)]
            result.ray, result.id, result.t = ray, node.id, min(t, t_max)
            size += 2 * ((t < math.inf) & (not is_leaf(node)))
            found += (t < math.inf) & is_leaf(node)
    return found


@kernel
def _search_pairs(nodes: Records, branches: Ints, ranks: Ints, tasks: Records, out: Ints) -> int:
    """Finds the overlapping leaves that part ways at `branches`, as `pair_key`s of their ranks."""
    batch = stack_array(_BATCH, _TASK)
    size = found = 0
    for branch in branches:
        _put(tasks, size, nodes[branch].left, nodes[branch].right)
        size += 1
    while size and found <= MAX_ROWS:
        count = _take(tasks, size, batch)
        size -= count
        for task in batch[:count]:
            a, b = nodes[task.query], nodes[task.node]
            hit = overlap(box_of(a), box_of(b))
            done = is_leaf(a) & is_leaf(b)
            open_a = is_leaf(b) | ((not is_leaf(a)) & (area(box_of(a)) > area(box_of(b))))
            opened, kept = (task.query, task.node) if open_a else (task.node, task.query)
            _put(tasks, size, kept, nodes[opened].left)
            _put(tasks, size + 1, kept, nodes[opened].right)
            out[place(out, found)] = pair_key(ranks[task.query], ranks[task.node], len(ranks))
            size += 2 * (hit & (not done))
            found += hit & done
    return found


@compiled
def _take(tasks: Records, size: int, batch: Records) -> int:
    """Copy the top of the stack, which the batch's children will overwrite."""
    count = min(size, _BATCH)
    for index, task in enumerate(tasks[size - count : size]):
        _put(batch, index, task.query, task.node)
    return count


@inlined
def _put(tasks: Records, index: int, query: int, node: int) -> None:
    task = tasks[np.uint64(index)]  # unsigned, so no test for an index from the end
    task.query, task.node = query, node


@inlined
def _row(stack: Floats, index: int) -> tuple[float, float, float]:
    return load3(stack, row_of(stack, index))
