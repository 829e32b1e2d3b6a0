"""The bulk build of an empty tree: top-down median splits, then bottom-up tree rotations.

Each box has six sort keys: three for its centre and three for its size. A node splits on the key
that varies most. Splitting by size separates long boxes from small ones, and rods of one direction
from those of another.
"""

import math

import numpy as np

from meshclash.broadphase.boxes import load_box
from meshclash.broadphase.edit import rotate_and_refit
from meshclash.broadphase.nodes import NONE, set_leaf
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.memory import stack_array

# A range of boxes. `split` is set when its two halves are built and only their parent is left.
_SPAN = np.dtype([("start", np.int64), ("stop", np.int64), ("split", np.bool_)], align=True)
_KEYS = 6
_SAMPLE = 64
_STACK = 2 * 32 + 1  # each of at most 32 levels leaves two spans on the stack


def build(nodes: Records, free: Ints, boxes: Floats, first_id: int) -> int:
    """Build a tree of `boxes` and return its root. `free` is as in `edit.insert_leaves`.

    Boxes that are close in space get neighbouring rows of `free`.
    """
    low, high = boxes[:, 0], boxes[:, 1]
    keys = np.hstack([low + high, high - low])
    return _build(nodes, free, boxes, first_id, keys, np.arange(len(boxes)))


@kernel
def _build(
    nodes: Records, free: Ints, boxes: Floats, first_id: int, keys: Floats, order: Ints
) -> int:
    stack, size = stack_array(_STACK, _SPAN), 1
    _put(stack, 0, 0, len(boxes), False)
    while size:
        size -= 1
        start, stop = stack[size].start, stack[size].stop
        middle = (start + stop) // 2
        if stop - start == 1:
            set_leaf(nodes[free[start, 0]], load_box(boxes, order[start]), first_id + order[start])
        elif stack[size].split:
            branch = _node_of(free, start, stop)
            left, right = _node_of(free, start, middle), _node_of(free, middle, stop)
            nodes[branch].left, nodes[branch].right = left, right
            nodes[left].parent = nodes[right].parent = branch
            # Rotations stay within 1 of this height, so siblings stay within 3 of each other.
            nodes[branch].height = math.ceil(math.log2(stop - start))
            rotate_and_refit(nodes, branch)
        else:
            _select(keys, order, start, middle, stop, _widest_axis(keys, start, stop))
            _put(stack, size, start, stop, True)
            _put(stack, size + 1, middle, stop, False)
            _put(stack, size + 2, start, middle, False)
            size += 3
    root = _node_of(free, 0, len(boxes))
    nodes[root].parent = NONE
    return root


@inlined
def _node_of(free: Ints, start: int, stop: int) -> int:
    """Return the node for the boxes from `start` to `stop`: a leaf, or the branch at the middle."""
    return int(free[start, 0] if stop - start == 1 else free[(start + stop) // 2, 1])


@inlined
def _put(stack: Records, index: int, start: int, stop: int, split: bool) -> None:
    stack[index].start, stack[index].stop, stack[index].split = start, stop, split


@compiled
def _widest_axis(keys: Floats, start: int, stop: int) -> int:
    """Return the key with the greatest mean absolute deviation in a sample.

    With the range instead, a few huge boxes would make all the others split by size.
    """
    rows = range(start, stop, (stop - start) // _SAMPLE + 1)
    widest, most = 0, 0.0
    for axis in range(_KEYS):
        mean = spread = 0.0
        for row in rows:
            mean += keys[row, axis]
        mean /= len(rows)
        for row in rows:
            spread += abs(keys[row, axis] - mean)
        if spread > most:
            widest, most = axis, spread
    return widest


@compiled
def _select(keys: Floats, order: Ints, start: int, middle: int, stop: int, axis: int) -> None:
    """Partition the rows around the median, `middle`, by quickselect (Hoare 1961)."""
    last, seed = stop - 1, start
    while start < last:
        seed = (seed * 1103515245 + 12345) % 2**31  # a fixed pivot is slow on some orders
        pivot = keys[start + seed % (last - start + 1), axis]
        i, j = start, last
        while i <= j:
            while keys[i, axis] < pivot:
                i += 1
            while keys[j, axis] > pivot:
                j -= 1
            if i <= j:
                _swap(keys, order, i, j)
                i, j = i + 1, j - 1
        if j < middle:
            start = i
        if middle < i:
            last = j


@inlined
def _swap(keys: Floats, order: Ints, i: int, j: int) -> None:
    for axis in range(_KEYS):
        keys[i, axis], keys[j, axis] = keys[j, axis], keys[i, axis]
    order[i], order[j] = order[j], order[i]
