"""Many queries of the dynamic tree at once, by branch-free traversal in batches.

A single traversal waits for each node to load, and mispredicts every other branch. These kernels
keep one stack of (query, node) tasks for many queries, and pop a batch at a time. One loop tests
the batch's boxes, and another pushes the children of the nodes that passed. Both always write their
output, and the test's result only determines whether the count advances. No task in a batch depends
on another, so the CPU overlaps their loads.
"""

import math

import numpy as np

from meshclash.broadphase.boxes import area, load_box, overlap
from meshclash.broadphase.inspection import levels
from meshclash.broadphase.nodes import MAX_DEPTH, NONE, box_of, is_leaf, node_entry, vector_of
from meshclash.broadphase.rows import MAX_ROWS, collect, output_index, pair_key, sorted_rows
from meshclash.geometry.ray_hits import Ray, is_castable
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.instructions import choose, prefetch, unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import lesser

_CHUNK = 2048  # the most queries in one call
_RAY_CHUNK = 512
_BATCH = 128

_RAY = np.dtype([("origin", "f8", 3), ("direction", "f8", 3), ("t_max", "f8")], align=True)
_RAY_HIT = np.dtype([("ray", np.int64), ("id", np.int64), ("t", np.float64)], align=True)
# In the search for pairs, `query` is a second node.
_TASK = np.dtype([("query", np.uint32), ("node", np.uint32)], align=True)


def overlapping_ids(nodes: Records, root: int, boxes: Floats, issued: int) -> Ints:
    """Return the sorted rows of a query box's index and an id. All ids are below `issued`."""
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
    """Return the hits of `count` broadcast rays, sorted by ray, then t, then id."""
    if root == NONE:
        return np.empty(0, _RAY_HIT)

    def search(start: int, stop: int, out: Records) -> int:
        rays = np.empty(stop - start, _RAY)
        for field, given in ("origin", origins), ("direction", directions), ("t_max", limits):
            rays[field] = given if len(given) == 1 else given[start:stop]
        return _search_rays(nodes, root, rays, _task_stack(), out)

    def finish(start: int, hits: Records) -> Records:
        hits = hits[np.lexsort((hits["id"], hits["t"], hits["ray"].astype(np.int16)))]
        hits["ray"] += start
        return hits

    return collect(search, count, _RAY_CHUNK, _RAY_HIT, finish)


def overlapping_leaves(nodes: Records, root: int, leaves: Ints) -> Ints:
    """Return the sorted pairs of overlapping leaves, as indices into `leaves`, which lists all."""
    ranks = np.zeros(len(nodes), np.int64)
    ranks[leaves] = np.arange(len(leaves))
    used = np.concatenate([leaves[:0], *levels(nodes, root)])
    branches = used[nodes["height"][used] > 0]

    def search(start: int, stop: int, out: Ints) -> int:
        return _search_pairs(nodes, branches[start:stop], ranks, _task_stack(), out)

    return sorted_rows(collect(search, len(branches), _CHUNK, np.int64), len(ranks))


def _task_stack() -> Records:
    """Allocate room for the first tasks, and two batches for each depth of a pair of nodes."""
    return np.empty(_CHUNK + 2 * _BATCH * 2 * (MAX_DEPTH + 1), _TASK)


@kernel
def _search_boxes(
    nodes: Records, root: int, boxes: Floats, issued: int, tasks: Records, out: Ints
) -> int:
    """Write the key `query * issued + id` of each overlap to `out`. Return their number."""
    batch = stack_array(_BATCH, _TASK)
    size = found = 0
    for query in range(len(boxes)):
        _put(tasks, size, query, root)
        size += 1
    while size:
        top, size, passed = size, max(size - _BATCH, 0), 0
        for task in tasks[size:top]:
            _put(batch, passed, task.query, task.node)
            passed += overlap(box_of(nodes[task.node]), load_box(boxes, task.query))
        for task in batch[:passed]:
            node = nodes[task.node]
            out[output_index(out, found)] = task.query * issued + node.id
            found += is_leaf(node)
            size = _push_children(nodes, task.node, task.query, tasks, size)
    return found


@kernel
def _search_rays(nodes: Records, root: int, rays: Records, tasks: Records, out: Records) -> int:
    batch, entries = stack_array(_BATCH, _TASK), stack_array(_BATCH, np.float64)
    size = found = 0
    for index in range(len(rays)):
        _put(tasks, size, index, root)
        size += is_castable(_ray_at(rays, index))
    while size:
        top, size, passed = size, max(size - _BATCH, 0), 0
        for task in tasks[size:top]:
            ray = _ray_at(rays, task.query)
            t = node_entry(nodes[task.node], ray)
            _put(batch, passed, task.query, task.node)
            entries[unsigned(passed)] = lesser(t, ray.t_max)
            passed += t < math.inf
        for task, t in zip(batch[:passed], entries):
            node, hit = nodes[task.node], out[output_index(out, found)]
            hit.ray, hit.id, hit.t = task.query, node.id, t
            found += is_leaf(node)
            size = _push_children(nodes, task.node, task.query, tasks, size)
    return found


@kernel
def _search_pairs(nodes: Records, branches: Ints, ranks: Ints, tasks: Records, out: Ints) -> int:
    """Find the overlapping leaves whose lowest common ancestor is one of `branches`.

    Write the `pair_key` of their ranks to `out`, and return their number.
    """
    batch = stack_array(_BATCH, _TASK)
    size = found = 0
    for branch in branches:
        _put(tasks, size, nodes[branch].left, nodes[branch].right)
        size += 1
    while size and found <= MAX_ROWS:
        top, size, passed = size, max(size - _BATCH, 0), 0
        for task in tasks[size:top]:
            _put(batch, passed, task.query, task.node)
            passed += overlap(box_of(nodes[task.query]), box_of(nodes[task.node]))
        for task in batch[:passed]:
            a, b = nodes[task.query], nodes[task.node]
            out[output_index(out, found)] = pair_key(
                ranks[task.query], ranks[task.node], len(ranks)
            )
            found += is_leaf(a) & is_leaf(b)
            open_a = is_leaf(b) | ((not is_leaf(a)) & (area(box_of(a)) > area(box_of(b))))
            opened, kept = (
                choose(open_a, task.query, task.node),
                choose(open_a, task.node, task.query),
            )
            size = _push_children(nodes, opened, kept, tasks, size)
    return found


@inlined
def _push_children(nodes: Records, index: int, query: int, tasks: Records, size: int) -> int:
    """Push a task for each child, if the node has any, and return the stack's new size."""
    node = nodes[index]
    for offset, child in enumerate((node.left, node.right)):
        _put(tasks, size + offset, query, child)
        prefetch(nodes, child)
    return size + 2 * (not is_leaf(node))


@inlined
def _ray_at(rays: Records, index: int) -> Ray:
    ray = rays[index]
    return Ray(vector_of(ray.origin), vector_of(ray.direction), ray.t_max)


@inlined
def _put(tasks: Records, index: int, query: int, node: int) -> None:
    task = tasks[unsigned(index)]
    task.query, task.node = query, node
