"""What a branch-and-bound walk has yet to visit: pairs of places, each with a lower bound.

It is a stack, with a node's most promising child on top. So the walk reaches a leaf at once, and
what it finds there prunes the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    CHILD_REFS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT_OFFSET,
    SIZES,
    UPPER,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_ref_at,
)
from meshclash.bvh.sat_filters import Boxes
from meshclash.kernel.arrays import Indices, Singles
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
    load,
    select,
    splat,
)
from meshclash.kernel.vectors import Vec3

PAIR_STACK_SIZE = WIDTH * (2 * MAX_DEPTH + 2)


class PairStack(NamedTuple):
    bounds: Singles
    places_a: Indices
    places_b: Indices


class Children(NamedTuple):
    """The eight pairs that opening one member of a pair gives."""

    node: int
    of_a: bool  # whose node it is
    places_a: Lanes
    places_b: Lanes
    boxes_a: Boxes
    boxes_b: Boxes
    present: Mask


@inlined
def push_roots(frontier: PairStack) -> int:
    """Put the roots on it. Returns the top."""
    frontier.bounds[0], frontier.places_a[0], frontier.places_b[0] = 0.0, ROOT_OFFSET, ROOT_OFFSET
    return 1


@inlined
def entry_at(frontier: PairStack, index: int) -> tuple[float, int, int]:
    at = unsigned(index)
    return frontier.bounds[at], frontier.places_a[at], frontier.places_b[at]


@inlined
def are_leaves(a: Tree, b: Tree, place_a: int, place_b: int) -> bool:
    return (child_ref_at(a.child_refs, place_a) & child_ref_at(b.child_refs, place_b)) < 0


@inlined
def open_larger(a: Tree, b: Tree, place_a: int, place_b: int, ratio: float) -> Children:
    """`ratio` takes a size in the first tree's frame to the second's."""
    link_a, link_b = child_ref_at(a.child_refs, place_a), child_ref_at(b.child_refs, place_b)
    size_a, size_b = a.nodes[unsigned(place_a + SIZES)], b.nodes[unsigned(place_b + SIZES)]
    if link_a < 0 or (link_b > 0 and size_b > size_a * ratio):
        places, present = _children_of(b, link_b)
        boxes_a, boxes_b = box_at(a.nodes, place_a), child_boxes(b.nodes, link_b)
        return Children(link_b, False, splat(place_a), places, boxes_a, boxes_b, present)
    places, present = _children_of(a, link_a)
    boxes_a, boxes_b = child_boxes(a.nodes, link_a), box_at(b.nodes, place_b)
    return Children(link_a, True, places, splat(place_b), boxes_a, boxes_b, present)


@inlined
def _children_of(tree: Tree, node: int) -> tuple[Lanes, Mask]:
    """A node's places, and which of them hold a child."""
    first = node * NODE_WORDS
    return first + lane_numbers(), load(tree.child_refs, first + CHILD_REFS) != 0


@inlined
def push(frontier: PairStack, top: int, bounds: Lanes, a: Lanes, b: Lanes, chosen: Mask) -> int:
    """Add the chosen lanes. Returns the new top."""
    if not bits(chosen):
        return top
    first, others = take_least(bounds, chosen)
    append(frontier.bounds, top, bounds, others)
    append(frontier.places_a, top, a, others)
    top = append(frontier.places_b, top, b, others)
    last = unsigned(top)
    frontier.bounds[last] = lane(bounds, first)
    frontier.places_a[last], frontier.places_b[last] = lane(a, first), lane(b, first)
    return top + 1


@inlined
def take_least(bounds: Lanes, chosen: Mask) -> tuple[int, Mask]:
    """Of some lanes, the one with the least bound, and the others."""
    first = lowest_bit(bits(chosen & ~(bounds > least_lane(select(chosen, bounds, math.inf)))))
    return first, chosen & (lane_numbers() != first)


@inlined
def corners_at(tree: Tree, place: int) -> tuple[Vec3, Vec3]:
    """One child's box, in float64."""
    return _corner(tree.nodes, place), _corner(tree.nodes, place + UPPER)


@inlined
def _corner(nodes: Singles, x: int) -> Vec3:
    y, z = x + AXIS_WORDS, x + 2 * AXIS_WORDS
    return nodes[unsigned(x)] * 1.0, nodes[unsigned(y)] * 1.0, nodes[unsigned(z)] * 1.0


@inlined
def face_in(tree: Tree, leaf: Leaf, index: int) -> int:
    return int(np.int64(tree.order[unsigned(leaf.first + index)]))
