"""All overlapping pairs, by a packed tree that is built for one search (Kamel and Faloutsos 1993).

The boxes are sorted along a Morton curve and taken eight at a time, and so are the nodes of each
level. Node k has the children 8k + 1 to 8k + 8, so the tree needs no links.

A branch's children are tested together in float32, relative to the branch's minimum corner. That
map is monotonic, so boxes that overlap still do. The pairs that pass are tested again in float64.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.broadphase.boxes import Box, load_box, overlap, store_box, union
from meshclash.broadphase.rows import collect, output_index, pair_key, sorted_rows
from meshclash.kernel.arrays import Floats, Ints, Singles
from meshclash.kernel.instructions import lowest_bit
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lanes import WIDTH, Mask, bits, load
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import NOWHERE, Vec3, add, load3, magnitude, sub

_STACK_SIZE = 2 * WIDTH * 21  # two nodes' children for each level of a tree of 2**63 boxes
_CHUNK = 256 * WIDTH  # so that no chunk splits the children of a branch
_BRANCH_WORDS = 2 * 3 * WIDTH
_EMPTY_LOW, _EMPTY_HIGH = (math.inf,) * 3, (-math.inf,) * 3
_SAMPLE = 64
_LONG = 8.0  # a box is long on an axis where it is this many times the median size
_CROWD = 64  # more boxes than this with one code are sorted again, on a finer grid


class _Tree(NamedTuple):
    boxes: Floats  # each node's box; the end of a level may be unused
    children: Singles  # for each branch, (3, 2, 8) bounds of its children, or NaN for no child
    order: Ints  # each leaf's index among the given boxes
    first_leaf: int


def packed_pairs(boxes: Floats) -> Ints:
    first_leaf = 1
    while _first_child(first_leaf) - first_leaf < len(boxes):
        first_leaf = _first_child(first_leaf)
    nodes = np.empty((first_leaf + len(boxes), 2, 3))
    children = np.empty((_parent(len(nodes) - 1) + 1) * _BRANCH_WORDS, np.float32)
    tree = _Tree(nodes, children, _morton_order(boxes), first_leaf)
    _fill(tree, boxes)

    def search(start: int, stop: int, out: Ints) -> int:
        return _search(tree, start, stop, out)

    return sorted_rows(collect(search, len(boxes), _CHUNK, np.int64), len(boxes))


def _morton_order(boxes: Floats) -> Ints:
    """Order boxes by the axes on which they are long, and then by their centres' Morton codes.

    The first keeps a long box from swelling a leaf of small ones. An outlier makes the grid of the
    codes coarse, so each crowded cell is sorted again by itself.
    """
    order, index_bits = np.arange(len(boxes)), len(boxes).bit_length()
    pending = [order]
    while pending:
        keys = pending.pop()
        sample = boxes[keys[:: len(keys) // _SAMPLE + 1]]
        medians = np.sort(sample[:, 1] - sample[:, 0], axis=0)[len(sample) // 2]
        _prefix_codes(boxes, _LONG * medians, index_bits, keys)
        keys.sort()
        codes = keys >> index_bits
        keys &= (1 << index_bits) - 1
        crowded = codes[_CROWD:][codes[_CROWD:] == codes[:-_CROWD]]
        if len(crowded) and codes[0] != codes[-1]:
            cells = np.unique(crowded)
            starts, stops = np.searchsorted(codes, (cells, cells + 1)).tolist()
            pending += [keys[start:stop] for start, stop in zip(starts, stops)]
    return order


@kernel
def _prefix_codes(boxes: Floats, long: Floats, index_bits: int, keys: Ints) -> None:
    """Put each box's code in the bits above its index. Three bits say where the box is long."""
    centres, axis_bits = Box(_EMPTY_LOW, _EMPTY_HIGH), (60 - index_bits) // 3
    for index in keys:
        centre = _doubled_centre(boxes, index)
        centres = union(centres, Box(centre, centre))
    span, last_cell = magnitude(sub(centres.high, centres.low)), (1 << axis_bits) - 1
    for row, index in enumerate(keys):
        offset, code = sub(_doubled_centre(boxes, index), centres.low), 0
        for axis in range(3):
            cell = int(offset[axis] / span * last_cell) if span else 0
            is_long = boxes[index, 1, axis] - boxes[index, 0, axis] > long[axis]
            code |= _spread(is_long << axis_bits | cell) << axis
        keys[row] = code << index_bits | index


@inlined
def _doubled_centre(boxes: Floats, index: int) -> Vec3:
    low, high = load_box(boxes, index)
    return add(low, high)


@inlined
def _spread(value: int) -> int:
    """Put two zeros between each two of a number's 21 bits."""
    value = (value | value << 32) & 0x001F00000000FFFF
    value = (value | value << 16) & 0x001F0000FF0000FF
    value = (value | value << 8) & 0x100F00F00F00F00F
    value = (value | value << 4) & 0x10C30C30C30C30C3
    return (value | value << 2) & 0x1249249249249249


@kernel
def _fill(tree: _Tree, boxes: Floats) -> None:
    """Write the leaves, and then each level of branches from the one below."""
    first, last = tree.first_leaf, len(tree.boxes) - 1
    for leaf, index in enumerate(tree.order):
        store_box(tree.boxes, first + leaf, load_box(boxes, index))
    while first:
        for branch in range(_parent(first), _parent(last) + 1):
            _fill_branch(tree, branch, min(WIDTH, last + 1 - _first_child(branch)))
        first, last = _parent(first), _parent(last)


@inlined
def _fill_branch(tree: _Tree, branch: int, count: int) -> None:
    first, bounds = _first_child(branch), Box(_EMPTY_LOW, _EMPTY_HIGH)
    for lane in range(count):
        bounds = union(bounds, load_box(tree.boxes, first + lane))
    store_box(tree.boxes, branch, bounds)
    for lane in range(WIDTH):
        low, high = load_box(tree.boxes, first + lane) if lane < count else Box(NOWHERE, NOWHERE)
        for axis in range(3):
            tree.children[_row(branch, axis) + lane] = low[axis] - bounds.low[axis]
            tree.children[_row(branch, axis) + WIDTH + lane] = high[axis] - bounds.low[axis]


@kernel
def _search(tree: _Tree, start: int, stop: int, out: Ints) -> int:
    """Test the leaves from `start` to `stop` against all later ones, eight siblings at a time."""
    stack, found = stack_array(_STACK_SIZE, np.int64), 0
    for own in range(_parent(tree.first_leaf + start), _parent(tree.first_leaf + stop - 1) + 1):
        bounds, node, top = load_box(tree.boxes, own), own, 1
        stack[0] = own
        while node:  # the later leaves are under the later siblings of each ancestor
            node, lane = divmod(node - 1, WIDTH)
            top = _push(stack, top, node, _overlapping(tree, node, bounds) & _lanes_after(lane))
        while top:
            top -= 1
            node = stack[top]
            lanes = _overlapping(tree, node, bounds)
            if _first_child(node) < tree.first_leaf:
                top = _push(stack, top, node, lanes)
            else:
                found = _pair_leaves(tree, own, node, lanes, out, found)
    return found


@inlined
def _pair_leaves(tree: _Tree, a: int, b: int, lanes_b: int, out: Ints, found: int) -> int:
    """Write the keys of the overlaps between a's leaves and some of b's. Return the new count."""
    while lanes_b:
        lane = lowest_bit(lanes_b)
        second = _first_child(b) + lane
        box = load_box(tree.boxes, second)
        lanes_a = _overlapping(tree, a, box) & _lanes_after(lane if a == b else -1)
        while lanes_a:
            first = _first_child(a) + lowest_bit(lanes_a)
            indices = tree.order[first - tree.first_leaf], tree.order[second - tree.first_leaf]
            out[output_index(out, found)] = pair_key(indices[0], indices[1], len(tree.order))
            found += overlap(load_box(tree.boxes, first), box)
            lanes_a &= lanes_a - 1
        lanes_b &= lanes_b - 1
    return found


@inlined
def _push(stack: Ints, top: int, branch: int, lanes: int) -> int:
    while lanes:
        stack[top] = _first_child(branch) + lowest_bit(lanes)
        top, lanes = top + 1, lanes & (lanes - 1)
    return top


@inlined
def _overlapping(tree: _Tree, branch: int, box: Box) -> int:
    """Return a bit for each child of a branch that may overlap a box."""
    origin = load3(tree.boxes[branch], 0)
    low, high = sub(box.low, origin), sub(box.high, origin)
    x = _overlapping_along(tree, _row(branch, 0), low[0], high[0])
    y = _overlapping_along(tree, _row(branch, 1), low[1], high[1])
    return int(bits(x & y & _overlapping_along(tree, _row(branch, 2), low[2], high[2])))


@inlined
def _overlapping_along(tree: _Tree, row: int, low: float, high: float) -> Mask:
    return (load(tree.children, row) <= high) & (load(tree.children, row + WIDTH) >= low)


@inlined
def _row(branch: int, axis: int) -> int:
    return branch * _BRANCH_WORDS + axis * 2 * WIDTH


@inlined
def _first_child(node: int) -> int:
    return WIDTH * node + 1


@inlined
def _parent(node: int) -> int:
    return (node - 1) // WIDTH


@inlined
def _lanes_after(lane: int) -> int:
    return -1 << (lane + 1)
