"""Refit a BVH to moved vertices: keep which faces each leaf has, and compute every box anew.

The boxes are as tight as a build's, so queries give the same answers. They may come to overlap
more, which `cost` measures (Wald, Boulos and Shirley, "Ray Tracing Deformable Scenes using Dynamic
Bounding Volume Hierarchies", 2007). The vertices must be finite.
"""

import math

import numpy as np

from meshclash.bvh.build.parallel import Storage
from meshclash.bvh.layout import (
    AXIS_WORDS,
    NO_CHILD,
    NODE_WORDS,
    ROOT,
    SIZES,
    UPPER,
    Leaf,
    LocalSpace,
    Tree,
    child_boxes,
    child_ref_at,
    child_refs_of,
    leaf_at,
    open_tree,
    row_start,
    to_local,
    vertex_at,
)
from meshclash.kernel.arrays import Floats, Indices, Records, Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import least_lane
from meshclash.kernel.lanes import WIDTH, Lanes, lane, load, maximum, minimum, select, splat, store
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.vectors import sub

_PREFETCH_AHEAD = 16  # faces


def corners_in_order(storage: Storage) -> Indices:
    """Return the vertex indices of each primitive index, which all refits of a tree share."""
    return storage.faces.take(storage.order[:-WIDTH], axis=0).reshape(-1)


def refit(storage: Storage, corners: Indices, vertices: Floats, space: LocalSpace) -> Storage:
    """Return a new tree of the same shape for these vertices. The old one stays as it is."""
    nodes = aligned_empty(storage.nodes.size, np.float32).reshape(-1, NODE_WORDS)
    leaves, handle = np.empty_like(storage.leaves), storage.handle.copy()
    leaves[-WIDTH:] = 0
    handle["nodes"], handle["leaves"] = address_of(nodes), address_of(leaves)
    handle["vertices"] = address_of(vertices)
    handle["centre"], handle["scale"] = space
    _refit(storage.handle, handle, corners, np.zeros(vertices.size + WIDTH, np.float32))
    return storage._replace(handle=handle, nodes=nodes, leaves=leaves, vertices=vertices)


@kernel
def cost(handles: Records) -> float:
    """Return how many boxes a random ray that meets the root's box enters: the tree's SAH cost."""
    tree = open_tree(handles[0])
    total, root = 0.0, lane(_child_areas(tree, 0), 0)
    for node in range(ROOT, handles[0].node_count):
        areas = _child_areas(tree, node)
        for child in range(WIDTH):
            total += lane(areas, child)
    return total / root if root > 0 else 0.0


@inlined
def _child_areas(tree: Tree, node: int) -> Lanes:
    low, high = child_boxes(tree.nodes, node)
    x, y, z = sub(high, low)
    return select(child_refs_of(tree, node) == NO_CHILD, splat(0.0), x * y + y * z + z * x)


@kernel
def _refit(old_handles: Records, handles: Records, corners: Indices, points: Singles) -> None:
    """`points` is room for the vertices in local space, and for a load past the last one."""
    old, tree = open_tree(old_handles[0]), open_tree(handles[0])
    for index in range(len(tree.vertices)):
        point = to_local(tree.space, vertex_at(tree.vertices, index))
        for axis in range(3):
            points[unsigned(3 * index + axis)] = point[axis]
    for node in range(handles[0].node_count - 1, -1, -1):  # a node comes after its parent
        first = node * NODE_WORDS
        for row in range(first, first + NODE_WORDS, WIDTH):
            store(tree.nodes, row, load(old.nodes, row))
        for offset in range(first + WIDTH - 1, first - 1, -1):
            ref = child_ref_at(old.child_refs, offset)
            if ref < 0:
                _refit_leaf(tree, corners, points, leaf_at(ref), offset)
            elif ref > 0:
                _refit_node(tree.nodes, ref, offset)


@inlined
def _refit_leaf(tree: Tree, corners: Indices, points: Singles, leaf: Leaf, offset: int) -> None:
    """Write a leaf's corners, and its box. Only the first three lanes of a point are its own."""
    low, high = splat(math.inf), splat(-math.inf)
    for index in range(leaf.size):
        for corner in range(3):
            point = load(points, 3 * corners[unsigned(3 * (leaf.first + index) + corner)])
            low, high = minimum(low, point), maximum(high, point)
            for axis in range(3):
                tree.leaves[unsigned(row_start(leaf, corner, axis) + index)] = lane(point, axis)
    for axis in range(3):
        tree.nodes[unsigned(offset + axis * AXIS_WORDS)] = lane(low, axis)
        tree.nodes[unsigned(offset + axis * AXIS_WORDS + UPPER)] = lane(high, axis)


@inlined
def _refit_node(nodes: Singles, node: int, offset: int) -> None:
    """Write the box and the size of the child at `offset` from the boxes of its own children."""
    lows, highs = child_boxes(nodes, node)
    size = 0.0
    for axis in range(3):
        low, high = lane(least_lane(lows[axis]), 0), -lane(least_lane(-highs[axis]), 0)
        nodes[unsigned(offset + axis * AXIS_WORDS)] = low
        nodes[unsigned(offset + axis * AXIS_WORDS + UPPER)] = high
        size += high - low
    nodes[unsigned(offset + SIZES)] = size
