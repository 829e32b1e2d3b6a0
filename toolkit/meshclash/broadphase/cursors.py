"""Resumable traversals, which return one leaf in each call.

The stack or heap is the caller's array, so a Python iterator can stop at any leaf.
"""

import math

import numpy as np

from meshclash.broadphase.boxes import load_box, overlap
from meshclash.broadphase.nodes import NONE, box_of, is_leaf, node_entry
from meshclash.geometry.ray_hits import Ray, is_castable
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.vectors import load3

HEAP_ENTRY = np.dtype([("t", np.float64), ("node", np.int64)], align=True)


@kernel
def next_overlap(nodes: Records, box: Floats, stack: Ints, size: int) -> tuple[int, int]:
    """Return the next id whose box overlaps, or NONE, and the stack's new size.

    The stack starts with the root.
    """
    query = load_box(box, 0)
    while size:
        size -= 1
        node = nodes[stack[size]]
        if overlap(box_of(node), query):
            if is_leaf(node):
                return node.id, size
            stack[size], stack[size + 1] = node.right, node.left
            size += 2
    return NONE, 0


@kernel
def next_entered(
    nodes: Records, line: Floats, t_max: float, heap: Records, size: int
) -> tuple[int, float, int]:
    """Return the next id along the ray or NONE, its entry t, and the heap's new size.

    `line` holds the origin and the direction. The heap starts with the root at t = 0. A ray enters
    a node no earlier than its parent, so this best-first search yields the leaves in order.
    """
    ray = Ray(load3(line, 0), load3(line, 1), t_max)
    while size and is_castable(ray):
        node = nodes[heap[0].node]
        size = _pop(heap, size)
        if is_leaf(node):
            t = node_entry(node, ray)
            if t < math.inf:
                return node.id, min(t, t_max), size
            continue
        for child in (node.left, node.right):
            t = node_entry(nodes[child], ray)
            if t < math.inf:
                _sift_up(heap, size, t, child)
                size += 1
    return NONE, math.inf, 0


@compiled
def _pop(heap: Records, size: int) -> int:
    """Remove the heap's minimum: move its hole to the bottom, and fill that with the last item."""
    size -= 1
    hole = 0
    while 2 * hole + 1 < size:
        left = 2 * hole + 1
        child = left + (heap[left + 1].t < heap[left].t)
        _put(heap, hole, heap[child].t, heap[child].node)
        hole = child
    _sift_up(heap, hole, heap[size].t, heap[size].node)
    return size


@compiled
def _sift_up(heap: Records, hole: int, t: float, node: int) -> None:
    """Insert at `hole`. The newest wins a tie, so boxes around the origin go depth first."""
    while hole > 0:
        parent = (hole - 1) // 2
        if t > heap[parent].t:
            break
        _put(heap, hole, heap[parent].t, heap[parent].node)
        hole = parent
    _put(heap, hole, t, node)


@inlined
def _put(heap: Records, index: int, t: float, node: int) -> None:
    heap[index].t, heap[index].node = t, node
