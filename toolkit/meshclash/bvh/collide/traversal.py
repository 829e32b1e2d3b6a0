"""Tree against tree, a batch of pairs at a time.

The pairs of a batch don't depend on each other, so its loops need no branch and their loads
overlap. Batches come off a stack, which keeps the walk depth first and its memory small.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import MAX_DEPTH, NODE_WORDS, SIZES, Tree, child_ref_at
from meshclash.kernel.arrays import Indices
from meshclash.kernel.instructions import choose, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lanes import WIDTH, Mask, append, lane_numbers, splat, store

BATCH = 32

# A batch is taken from the deepest pairs, so no depth ever has more than one batch's children.
_STACK_ROOM = WIDTH * BATCH * (2 * MAX_DEPTH + 1)
STACK_WORDS = 2 * _STACK_ROOM

# A pair of which one member's node is opened, and a pair of leaves.
OPENING = np.dtype([("side", np.int32), ("node", np.int32), ("other", np.int32)], align=True)
LEAF_PAIR = np.dtype([("a", np.int32), ("b", np.int32)], align=True)


class Batch(NamedTuple):
    top: int  # of the stack, without the batch
    openings: int
    leaf_pairs: int


@inlined
def push(stack: Indices, top: int, side: int, node: int, children: Mask, other: int) -> int:
    """Pair some children of a node in tree `side`, 0 or 1, with a place in the other tree."""
    places = node * NODE_WORDS + lane_numbers()
    store(stack, (1 - side) * _STACK_ROOM + top, splat(other))
    return append(stack, side * _STACK_ROOM + top, places, children) - side * _STACK_ROOM


@inlined
def pair_at(stack: Indices, entry: int) -> tuple[int, int]:
    return stack[unsigned(entry)], stack[unsigned(_STACK_ROOM + entry)]


@inlined
def set_pair(stack: Indices, entry: int, a: int, b: int) -> None:
    stack[unsigned(entry)], stack[unsigned(_STACK_ROOM + entry)] = a, b


@inlined
def take(
    stack: Indices,
    top: int,
    size: int,
    trees: tuple[Tree, Tree],
    ratio: float,
    openings: Indices,
    leaf_pairs: Indices,
) -> Batch:
    """Sort the top `size` pairs into openings and leaf pairs. The larger member is opened.

    `ratio` takes a size in the first tree's frame to the second's.
    """
    first, opened, paired = max(top - size, 0), 0, 0
    for entry in range(first, top):
        a, b = pair_at(stack, entry)
        link_a, link_b = child_ref_at(trees[0].child_refs, a), child_ref_at(trees[1].child_refs, b)
        size_a, size_b = trees[0].nodes[unsigned(a + SIZES)], trees[1].nodes[unsigned(b + SIZES)]
        side = (link_a < 0) | ((link_b > 0) & (size_b > size_a * ratio))
        opening, leaf_pair = openings[unsigned(opened)], leaf_pairs[unsigned(paired)]
        opening.side, opening.node = side, choose(side, link_b, link_a)
        opening.other = choose(side, a, b)
        leaf_pair.a, leaf_pair.b = a, b
        both_leaves = (link_a & link_b) < 0
        opened, paired = opened + (not both_leaves), paired + both_leaves
    return Batch(first, opened, paired)
