"""Counting, exactly and with signs, the faces that lie straight above points.

No order is needed, so pairs of a point and a link wait on two piles, for nodes and for leaves, and
are taken off a handful at a time. The loops over a handful have no branch, and their loads overlap.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    F32_ROUNDOFF,
    FACE_WORDS,
    LEAF_WORDS,
    LINE_WORDS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT,
    ROOT_OFFSET,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
    to_local,
)
from meshclash.geometry.upward_ray import crossing
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.instructions import count_bits, lowest_bit, prefetch, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Vectors, greatest_of, least_of, splat3
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, bits, compress, load, maximum, splat, store
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import load3, sub

TALLY = np.dtype(
    [
        ("count", np.int32),  # faces left through the front, less those entered
        ("on_surface", np.bool_),
        ("spot", np.float32, 3),  # the point in the tree's frame
    ],
    align=True,
)

_HANDFUL = 32
_CHILDREN = WIDTH * _HANDFUL
_NODE_ROOM = _CHILDREN * (MAX_DEPTH + 1)
_SLACK = 8 * F32_ROUNDOFF  # a corner, the point and their difference are each rounded once


class _Pile(NamedTuple):
    owners: Indices
    links: Indices


@out_of_line
def count_crossings(handle: Record, points: Floats, tallies: Records) -> None:
    """Fill a `TALLY` for each point, in the mesh's own coordinates."""
    tree = open_tree(handle)
    nodes = _Pile(stack_array(_NODE_ROOM, np.int32), stack_array(_NODE_ROOM, np.int32))
    leaves = _Pile(stack_array(_CHILDREN, np.int32), stack_array(_CHILDREN, np.int32))
    handful = _Pile(stack_array(_HANDFUL, np.int32), stack_array(_HANDFUL, np.int32))
    begun = top = 0
    while top or begun < len(points):
        while top < _HANDFUL and begun < len(points):
            nodes.owners[unsigned(top)], nodes.links[unsigned(top)] = begun, ROOT
            top += _begin(tree, points, tallies, begun)
            begun += 1
        taken, leaf_count = min(top, _HANDFUL), 0
        top -= taken
        for index in range(taken):
            handful.owners[index] = nodes.owners[unsigned(top + index)]
            handful.links[index] = link = nodes.links[unsigned(top + index)]
            for word in range(0, NODE_WORDS, LINE_WORDS):
                prefetch(tree.nodes, link * NODE_WORDS + word)
        for index in range(taken):
            owner, node = handful.owners[index], handful.links[index]
            met = _above(_spot(tallies[unsigned(owner)]), child_boxes(tree.nodes, node))
            children = load(tree.child_refs, node * NODE_WORDS + CHILD_REFS)
            top = _push(nodes, top, owner, children, met & (children > 0))
            leaf_count = _push(leaves, leaf_count, owner, children, met & (children < 0))
        for index in range(leaf_count):
            for word in range(0, LEAF_WORDS, LINE_WORDS):
                prefetch(tree.leaves, leaf_at(leaves.links[index]).first * FACE_WORDS + word)
        for index in range(leaf_count):
            _count_leaf(tree, leaf_at(leaves.links[index]), points, tallies, leaves.owners[index])


@inlined
def _begin(tree: Tree, points: Floats, tallies: Records, index: int) -> bool:
    """Clear a point's tally. False if nothing is above it."""
    tally = tallies[unsigned(index)]
    x, y, z = to_local(tree.space, load3(points, unsigned(index)))
    tally.count, tally.on_surface = 0, False
    tally.spot[0], tally.spot[1], tally.spot[2] = x, y, z
    met = _above(splat3((x, y, z)), box_at(tree.nodes, ROOT_OFFSET))
    return bool((bits(met) != 0) & (len(tree.faces) > 0))


@inlined
def _spot(tally: Record) -> Vectors:
    return splat(tally.spot[0]), splat(tally.spot[1]), splat(tally.spot[2])


@inlined
def _above(spot: Vectors, boxes: tuple[Vectors, Vectors]) -> Mask:
    """Points and boxes went through the same monotonic rounding, so this needs no margin."""
    (x, y, z), (low, high) = spot, boxes
    return (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1]) & (z <= high[2])


@inlined
def _push(pile: _Pile, top: int, owner: int, links: Lanes, chosen: Mask) -> int:
    store(pile.owners, top, splat(owner))
    store(pile.links, top, compress(links, chosen))
    return int(top + count_bits(bits(chosen)))


@inlined
def _count_leaf(tree: Tree, leaf: Leaf, points: Floats, tallies: Records, owner: int) -> None:
    """Float32 counts the faces that it is sure of. Its error bound is `flights.candidates`'s."""
    tally = tallies[unsigned(owner)]
    spot, (a, b, c) = _spot(tally), leaf_triangles(tree.leaves, leaf)
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = sub(a, spot), sub(b, spot), sub(c, spot)
    u, v, w = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    radius = maximum(greatest_of(abs(ax), abs(bx), abs(cx)), greatest_of(abs(ay), abs(by), abs(cy)))
    error = (radius + _SLACK) * (5.0 * _SLACK)
    least, greatest = least_of(u, v, w), greatest_of(u, v, w)
    overhead = filled_lanes(leaf) & (least_of(az, bz, cz) > 0.0)
    leaving, entering = overhead & (least > error), overhead & (greatest < -error)
    tally.count += count_bits(bits(leaving)) - count_bits(bits(entering))
    missed = ((least < -error) & (greatest > error)) | (greatest_of(az, bz, cz) < 0.0)
    unsure = bits(filled_lanes(leaf) & ~(missed | leaving | entering))
    while unsure:
        face = tree.order[unsigned(leaf.first + lowest_bit(unsure))]
        corners = face_corners(tree.vertices, tree.faces, face)
        count, touches = crossing(load3(points, unsigned(owner)), corners)
        tally.count += count
        tally.on_surface |= touches
        unsure &= unsure - 1
