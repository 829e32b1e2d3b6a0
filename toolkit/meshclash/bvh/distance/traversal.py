"""The stack of a branch-and-bound traversal of two BVHs.

Each entry is a pair of child offsets, one from each tree, with a lower bound on what the pair can
yield: a distance, or a time of impact. The larger member of a pair is descended into, and the child
with the least bound is visited first. So the traversal reaches a pair of leaves at once, and the
result that it finds there prunes the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    MAX_DEPTH,
    NO_CHILD,
    NODE_WORDS,
    ROOT_OFFSET,
    SIZES,
    UPPER,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_ref_at,
    child_refs_of,
)
from meshclash.bvh.sat_filters import Boxes
from meshclash.kernel.arrays import Record, Singles
from meshclash.kernel.instructions import lowest_bit, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import least_lane
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    bits,
    lane,
    lane_numbers,
    select,
    splat,
)
from meshclash.kernel.vectors import Vec3

PAIR_STACK_SIZE = WIDTH * (2 * MAX_DEPTH + 2)  # one node's children for each level of either tree
PAIR_STACK = np.dtype(
    [
        ("bounds", np.float32, PAIR_STACK_SIZE),
        ("offsets_a", np.int32, PAIR_STACK_SIZE),
        ("offsets_b", np.int32, PAIR_STACK_SIZE),
    ],
    align=True,
)


class ChildPairs(NamedTuple):
    """The eight pairs that descending into one member of a pair gives."""

    node: int  # the node that was descended into
    in_a: bool  # whether that node is in tree a
    offsets_a: Lanes
    offsets_b: Lanes
    boxes_a: Boxes
    boxes_b: Boxes
    present: Mask  # the lanes that hold a child


@inlined
def push_roots(stack: Record) -> int:
    """Start an empty stack with the pair of roots, and return its top."""
    stack.bounds[0], stack.offsets_a[0], stack.offsets_b[0] = 0.0, ROOT_OFFSET, ROOT_OFFSET
    return 1


@inlined
def entry_at(stack: Record, index: int) -> tuple[float, int, int]:
    at = unsigned(index)
    return stack.bounds[at], stack.offsets_a[at], stack.offsets_b[at]


@inlined
def are_leaves(a: Tree, b: Tree, offset_a: int, offset_b: int) -> bool:
    return (child_ref_at(a.child_refs, offset_a) & child_ref_at(b.child_refs, offset_b)) < 0


@inlined
def descend_larger(a: Tree, b: Tree, offset_a: int, offset_b: int, ratio: float) -> ChildPairs:
    """Pair the larger member's children with the other. `ratio` converts a's sizes to b's."""
    ref_a, ref_b = child_ref_at(a.child_refs, offset_a), child_ref_at(b.child_refs, offset_b)
    size_a, size_b = a.nodes[unsigned(offset_a + SIZES)], b.nodes[unsigned(offset_b + SIZES)]
    if ref_a < 0 or (ref_b > 0 and size_b > size_a * ratio):
        offsets, present = _children_of(b, ref_b)
        boxes_a, boxes_b = box_at(a.nodes, offset_a), child_boxes(b.nodes, ref_b)
        return ChildPairs(ref_b, False, splat(offset_a), offsets, boxes_a, boxes_b, present)
    offsets, present = _children_of(a, ref_a)
    boxes_a, boxes_b = child_boxes(a.nodes, ref_a), box_at(b.nodes, offset_b)
    return ChildPairs(ref_a, True, offsets, splat(offset_b), boxes_a, boxes_b, present)


@inlined
def _children_of(tree: Tree, node: int) -> tuple[Lanes, Mask]:
    """Return a node's child offsets, and which of them hold a child."""
    return node * NODE_WORDS + lane_numbers(), child_refs_of(tree, node) != NO_CHILD


@inlined
def push(stack: Record, top: int, bounds: Lanes, a: Lanes, b: Lanes, chosen: Mask) -> int:
    """Push the chosen lanes, the one with the least bound last. Return the new top."""
    if not bits(chosen):
        return top
    least, others = take_least(bounds, chosen)
    append(stack.bounds, top, bounds, others)
    append(stack.offsets_a, top, a, others)
    top = append(stack.offsets_b, top, b, others)
    last = unsigned(top)
    stack.bounds[last] = lane(bounds, least)
    stack.offsets_a[last], stack.offsets_b[last] = lane(a, least), lane(b, least)
    return top + 1


@inlined
def take_least(bounds: Lanes, chosen: Mask) -> tuple[int, Mask]:
    """Return the chosen lane with the least bound, and the mask of the other chosen lanes."""
    least = lowest_bit(bits(chosen & ~(bounds > least_lane(select(chosen, bounds, math.inf)))))
    return least, chosen & (lane_numbers() != least)


@inlined
def float64_box_at(tree: Tree, offset: int) -> tuple[Vec3, Vec3]:
    """Return the minimum and the maximum of one child's box, as scalars."""
    return _corner(tree.nodes, offset), _corner(tree.nodes, offset + UPPER)


@inlined
def _corner(nodes: Singles, x: int) -> Vec3:
    y, z = x + AXIS_WORDS, x + 2 * AXIS_WORDS
    return nodes[unsigned(x)] * 1.0, nodes[unsigned(y)] * 1.0, nodes[unsigned(z)] * 1.0


@inlined
def face_in(tree: Tree, leaf: Leaf, index: int) -> int:
    """Return the mesh's face index for one triangle of a leaf."""
    return int(np.int64(tree.order[unsigned(leaf.first + index)]))
