"""Oriented slabs: for each box of a BVH, two parallel planes that enclose its faces.

A box of size s sticks out from a slanted smooth surface by about s, and a slab along the surface by
about s squared. So slabs give much tighter lower bounds on a distance. On a scan of a million
faces, the distance search visits an eighth as many pairs with them as with boxes alone.

A node's slabs are five rows of eight float32s, with one lane for each child: the three components
of the unit normal, the offset of the midplane from the box's centre, and half the thickness. All
are in the tree's local space. The thickness is padded so that the slab holds every stored vertex.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.traversal import float64_box_at
from meshclash.bvh.layout import (
    NODE_WORDS,
    STACK_SIZE,
    Tree,
    child_ref_at,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
)
from meshclash.bvh.margins.distance import SLAB_PADDING
from meshclash.bvh.sat_filters import Boxes, normals
from meshclash.bvh.subtrees import next_leaf, projected_range, start_at
from meshclash.kernel.arrays import Indices, Records, Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import Vectors, dots, splat3
from meshclash.kernel.lanes import WIDTH, Lanes, lane, load, minimum, select, splat
from meshclash.kernel.memory import stack_array
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import ZERO, Vec3, absolute, add, along, dot, sub, unit

_ROWS = 5
_NODE_CHUNK = 1 << 10


class Slabs(NamedTuple):
    normal: Vectors
    offset: Lanes
    half_thickness: Lanes


def build_slabs(handle: Records) -> Singles:
    """Fit a slab to every child of every node."""
    nodes = int(handle["node_count"][0]) if handle["face_count"][0] else 0
    slabs = np.zeros(nodes * _ROWS * WIDTH, np.float32)
    run_chunks(partial(_fit_slabs, handle, slabs), nodes, _NODE_CHUNK)
    return slabs


@inlined
def child_slabs(slabs: Singles, node: int) -> Slabs:
    at = node * _ROWS * WIDTH
    normal = load(slabs, at), load(slabs, at + WIDTH), load(slabs, at + 2 * WIDTH)
    return Slabs(normal, load(slabs, at + 3 * WIDTH), load(slabs, at + 4 * WIDTH))


@inlined
def slab_at(slabs: Singles, child: int) -> Slabs:
    """Return the slab for one child offset, repeated in every lane."""
    normal = _splat_row(slabs, child, 0), _splat_row(slabs, child, 1), _splat_row(slabs, child, 2)
    return Slabs(normal, _splat_row(slabs, child, 3), _splat_row(slabs, child, 4))


@inlined
def support(boxes: Boxes, slabs: Slabs, axis: Vectors) -> Lanes:
    """Bound `axis . (x - centre)` from above, for all points x in both a box and its slab.

    The slab bounds the axis's component along its normal, and the box bounds the remainder.
    """
    extents, component = sub(boxes[1], boxes[0]), dots(axis, slabs.normal)
    remainder = dots(absolute(along(axis, slabs.normal, -component)), extents) * 0.5
    with_slab = component * slabs.offset + abs(component) * slabs.half_thickness + remainder
    return minimum(with_slab, dots(absolute(axis), extents) * 0.5)


@inlined
def _index(child: int, row: int) -> int:
    return int(unsigned((child // NODE_WORDS * _ROWS + row) * WIDTH + (child & (WIDTH - 1))))


@inlined
def _splat_row(slabs: Singles, child: int, row: int) -> Lanes:
    return splat(slabs[_index(child, row)])


@kernel
def _fit_slabs(handle: Records, slabs: Singles, start: int, stop: int) -> None:
    tree, stack = open_tree(handle[0]), stack_array(STACK_SIZE, np.int32)
    for node in range(start, stop):
        for child in range(node * NODE_WORDS, node * NODE_WORDS + WIDTH):
            if child_ref_at(tree.child_refs, child):
                normal = _mean_normal(tree, stack, child)
                low, high = projected_range(tree, stack, child, normal)
                box = float64_box_at(tree, child)
                offset = (low + high - dot(normal, add(box[0], box[1]))) / 2
                for row, value in enumerate(normal + (offset, (high - low) / 2 + SLAB_PADDING)):
                    slabs[_index(child, row)] = value


@inlined
def _mean_normal(tree: Tree, stack: Indices, child: int) -> Vec3:
    """Return the area-weighted mean normal of the faces under a child.

    Each normal is flipped to agree with the sum so far, or a thin plate's two sides would cancel.
    """
    sums, top = splat3(ZERO), start_at(tree, stack, child)
    while top:
        top, ref = next_leaf(tree, stack, top)
        normal = normals(leaf_triangles(tree.leaves, leaf_at(ref)))
        sign = select(dots(normal, sums) < 0.0, -1.0, 1.0)
        sums = along(sums, normal, select(filled_lanes(leaf_at(ref)), sign, 0.0))
    total = ZERO
    for index in range(WIDTH):
        term = lane(sums[0], index), lane(sums[1], index), lane(sums[2], index)
        total = along(total, term, math.copysign(1.0, dot(total, term)))
    return unit(total)
