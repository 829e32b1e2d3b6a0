"""Simultaneous traversal of two BVHs, a batch of pairs at a time.

This is the usual tree-against-tree descent with the "descend larger" rule (Ericson, "Real-Time
Collision Detection", section 6.3). The stack holds pairs of child offsets, one from each tree,
whose boxes may overlap. In each step the caller:

1. calls `pop_batch`, which sorts the top pairs into descents and pairs of leaves;
2. for each descent, tests a node's eight children against the other box and pushes those that pass;
3. tests the triangles of each pair of leaves.

The pairs of a batch are independent, so these loops need no branches and their memory loads
overlap. Taking batches off a stack keeps the traversal depth first, and so its memory small.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    FACE_WORDS,
    LEAF_WORDS,
    LINE_WORDS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT_OFFSET,
    SIZES,
    Tree,
    child_ref_at,
    leaf_at_offset,
    open_tree,
)
from meshclash.kernel.arrays import Indices, Records
from meshclash.kernel.instructions import choose, prefetch, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lanes import WIDTH, Mask, append, lane_numbers, splat, store

BATCH = 32

# A batch is taken from the deepest pairs, so no level ever holds more than one batch's children.
_STACK_PAIRS = WIDTH * BATCH * (2 * MAX_DEPTH + 1)
STACK_WORDS = 2 * _STACK_PAIRS  # all the offsets in the first tree, then all those in the second

# A *row* is one triangle of a leaf pair's first leaf, to be tested against all of its second leaf.
# It is numbered `WIDTH * leaf pair + triangle`. A list of rows has room for one more SIMD store.
ROW_CAPACITY = BATCH * WIDTH + WIDTH

# A node of tree 0 or 1, whose children are to be tested against a child offset in the other tree.
DESCENT = np.dtype([("tree", np.int32), ("node", np.int32), ("other", np.int32)], align=True)
LEAF_PAIR = np.dtype([("a", np.int32), ("b", np.int32)], align=True)  # two child offsets


class Batch(NamedTuple):
    top: int  # the number of pairs left on the stack
    descent_count: int
    leaf_pair_count: int


@inlined
def push(stack: Indices, top: int, tree: int, node: int, children: Mask, other: int) -> int:
    """Pair some children of a node in tree 0 or 1 with one offset in the other. Return the top."""
    offsets = node * NODE_WORDS + lane_numbers()
    store(stack, (1 - tree) * _STACK_PAIRS + top, splat(other))
    return append(stack, tree * _STACK_PAIRS + top, offsets, children) - tree * _STACK_PAIRS


@inlined
def push_roots(stack: Indices) -> int:
    """Start an empty stack with the pair of roots, and return its top."""
    set_pair(stack, 0, ROOT_OFFSET, ROOT_OFFSET)
    return 1


@inlined
def pair_at(stack: Indices, entry: int) -> tuple[int, int]:
    return stack[unsigned(entry)], stack[unsigned(_STACK_PAIRS + entry)]


@inlined
def set_pair(stack: Indices, entry: int, a: int, b: int) -> None:
    stack[unsigned(entry)], stack[unsigned(_STACK_PAIRS + entry)] = a, b


@inlined
def pop_batch(
    stack: Indices,
    top: int,
    count: int,
    trees: tuple[Tree, Tree],
    scale_ratio: float,
    descents: Records,
    leaf_pairs: Records,
) -> Batch:
    """Move the top `count` pairs to `descents` and `leaf_pairs`.

    `scale_ratio` converts a size in the first tree's local space to the second's.
    """
    first, descent_count, leaf_pair_count = max(top - count, 0), 0, 0
    for entry in range(first, top):
        a, b = pair_at(stack, entry)
        ref_a, ref_b = child_ref_at(trees[0].child_refs, a), child_ref_at(trees[1].child_refs, b)
        size_a, size_b = trees[0].nodes[unsigned(a + SIZES)], trees[1].nodes[unsigned(b + SIZES)]
        descend_b = (ref_a < 0) | ((ref_b > 0) & (size_b > size_a * scale_ratio))
        # To avoid a branch, the pair is written to both lists, and only one of them grows.
        descent = descents[unsigned(descent_count)]
        leaf_pair = leaf_pairs[unsigned(leaf_pair_count)]
        descent.tree, descent.node = descend_b, choose(descend_b, ref_b, ref_a)
        descent.other = choose(descend_b, a, b)
        leaf_pair.a, leaf_pair.b = a, b
        both_leaves = (ref_a & ref_b) < 0  # a leaf's ref has the sign bit set
        descent_count += not both_leaves
        leaf_pair_count += both_leaves
    return Batch(first, descent_count, leaf_pair_count)


@inlined
def prefetch_batch(handles: Records, batch: Batch, descents: Records, leaf_pairs: Records) -> None:
    """Start to load all that a batch will read, so that its cache misses overlap."""
    for descent in descents[: batch.descent_count]:
        nodes = open_tree(handles[unsigned(descent.tree)]).nodes
        for word in range(0, NODE_WORDS, LINE_WORDS):
            prefetch(nodes, descent.node * NODE_WORDS + word)
    for pair in leaf_pairs[: batch.leaf_pair_count]:
        _prefetch_leaf(open_tree(handles[0]), pair.a)
        _prefetch_leaf(open_tree(handles[1]), pair.b)


@inlined
def _prefetch_leaf(tree: Tree, offset: int) -> None:
    first = leaf_at_offset(tree, offset).first
    for word in range(0, LEAF_WORDS, LINE_WORDS):
        prefetch(tree.leaves, first * FACE_WORDS + word)
    prefetch(tree.order, first)


@inlined
def split_row(row: int) -> tuple[int, int]:
    """Return the index of a row's leaf pair, and that of its triangle in the first leaf."""
    return row >> 3, row & (WIDTH - 1)
