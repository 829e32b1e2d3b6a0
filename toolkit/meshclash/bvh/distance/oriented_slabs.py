"""For each box of a tree, two parallel planes that hold its faces.

A box stands proud of a slanted surface by about its own size, and a slab only by the square of
that. On a scan of a million faces, a search for the closest points opens an eighth as many pairs
with slabs as with boxes alone.

A node's slabs are five rows of eight floats, a lane for each child: the unit normal, then the
middle's height above the box's centre, then half the thickness. All are in the tree's frame.
"""

import math
import weakref
from functools import partial
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.traversal import PAIR_STACK_SIZE, corners_at
from meshclash.bvh.layout import (
    F32_ROUNDOFF,
    NODE_WORDS,
    Tree,
    child_ref_at,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
)
from meshclash.bvh.sat_filters import Boxes, normals, projections
from meshclash.kernel.arrays import Indices, Records, Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import Vectors, dots, greatest_of, least_lane, least_of, splat3
from meshclash.kernel.lanes import WIDTH, Lanes, lane, load, maximum, minimum, select, splat
from meshclash.kernel.memory import stack_array
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import ZERO, Vec3, absolute, add, along, dot, sub, unit

_ROWS = 5
_CHUNK = 1 << 10
_BUILD_ERROR = 16 * F32_ROUNDOFF

_measured: dict[int, Singles] = {}


class Slabs(NamedTuple):
    normal: Vectors
    middle: Lanes
    half: Lanes


def slabs_of(handle: Records) -> Singles:
    """Measured on first use, and kept for as long as the handle lives."""
    if (slabs := _measured.get(id(handle))) is None:
        _measured[id(handle)] = slabs = build_slabs(handle)
        weakref.finalize(handle, _measured.pop, id(handle), None)
    return slabs


def build_slabs(handle: Records) -> Singles:
    """Fit a slab to every child of every node."""
    nodes = int(handle["node_count"][0]) if handle["face_count"][0] else 0
    slabs = np.zeros(nodes * _ROWS * WIDTH, np.float32)
    run_chunks(partial(_measure, handle, slabs), nodes, _CHUNK)
    return slabs


@inlined
def child_slabs(slabs: Singles, node: int) -> Slabs:
    at = node * _ROWS * WIDTH
    normal = load(slabs, at), load(slabs, at + WIDTH), load(slabs, at + 2 * WIDTH)
    return Slabs(normal, load(slabs, at + 3 * WIDTH), load(slabs, at + 4 * WIDTH))


@inlined
def slab_at(slabs: Singles, place: int) -> Slabs:
    """One child's, in every lane."""
    normal = _repeated(slabs, place, 0), _repeated(slabs, place, 1), _repeated(slabs, place, 2)
    return Slabs(normal, _repeated(slabs, place, 3), _repeated(slabs, place, 4))


@inlined
def reach_of(boxes: Boxes, slabs: Slabs, axis: Vectors) -> Lanes:
    """Bounds the faces' height above the box's centre. The slab takes the axis's part along its
    normal, and the box the rest."""
    sides, share = sub(boxes[1], boxes[0]), dots(axis, slabs.normal)
    rest = dots(absolute(along(axis, slabs.normal, -share)), sides) * 0.5
    in_slab = share * slabs.middle + abs(share) * slabs.half + rest
    return minimum(in_slab, dots(absolute(axis), sides) * 0.5)


@inlined
def _word(place: int, row: int) -> int:
    return int(unsigned((place // NODE_WORDS * _ROWS + row) * WIDTH + (place & (WIDTH - 1))))


@inlined
def _repeated(slabs: Singles, place: int, row: int) -> Lanes:
    return splat(slabs[_word(place, row)])


@kernel
def _measure(handle: Records, slabs: Singles, start: int, stop: int) -> None:
    tree, stack = open_tree(handle[0]), stack_array(PAIR_STACK_SIZE, np.int32)
    for node in range(start, stop):
        for place in range(node * NODE_WORDS, node * NODE_WORDS + WIDTH):
            if child_ref_at(tree.child_refs, place):
                normal = _mean_normal(tree, stack, place)
                low, high = _extent(tree, stack, place, normal)
                corners = corners_at(tree, place)
                middle = (low + high - dot(normal, add(corners[0], corners[1]))) / 2
                for row, value in enumerate(normal + (middle, (high - low) / 2 + _BUILD_ERROR)):
                    slabs[_word(place, row)] = value


@inlined
def _mean_normal(tree: Tree, stack: Indices, place: int) -> Vec3:
    """By area, each turned to agree with those before: the two sides of a plate don't cancel."""
    sums, top = splat3(ZERO), _begin(tree, stack, place)
    while top:
        top, link = _next_leaf(tree, stack, top)
        normal = normals(leaf_triangles(tree.leaves, leaf_at(link)))
        sign = select(dots(normal, sums) < 0.0, -1.0, 1.0)
        sums = along(sums, normal, select(filled_lanes(leaf_at(link)), sign, 0.0))
    total = ZERO
    for index in range(WIDTH):
        part = lane(sums[0], index), lane(sums[1], index), lane(sums[2], index)
        total = along(total, part, math.copysign(1.0, dot(total, part)))
    return unit(total)


@inlined
def _extent(tree: Tree, stack: Indices, place: int, normal: Vec3) -> tuple[float, float]:
    low, high, top = splat(math.inf), splat(-math.inf), _begin(tree, stack, place)
    while top:
        top, link = _next_leaf(tree, stack, top)
        leaf = leaf_at(link)
        a, b, c = projections(splat3(normal), leaf_triangles(tree.leaves, leaf))
        low = select(filled_lanes(leaf), minimum(low, least_of(a, b, c)), low)
        high = select(filled_lanes(leaf), maximum(high, greatest_of(a, b, c)), high)
    return lane(least_lane(low), 0) * 1.0, lane(least_lane(-high), 0) * -1.0


@inlined
def _begin(tree: Tree, stack: Indices, place: int) -> int:
    stack[0] = child_ref_at(tree.child_refs, place)
    return 1


@inlined
def _next_leaf(tree: Tree, stack: Indices, top: int) -> tuple[int, int]:
    """Take a leaf's link off a stack of links, opening the nodes above it."""
    while stack[top - 1] > 0:
        top -= 1
        first = stack[top] * NODE_WORDS
        for place in range(first, first + WIDTH):
            stack[top] = child_ref_at(tree.child_refs, place)
            top += stack[top] != 0
    return top - 1, stack[top - 1]
