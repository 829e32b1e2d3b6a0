"""Checks of every invariant of `layout.py` that the traversals rely on, in NumPy."""

import numpy as np

from meshclash.bvh.build.parallel import Storage
from meshclash.bvh.layout import CHILD_REFS, FACE_WORDS, MAX_DEPTH, ROOT, SIZES, LocalSpace
from meshclash.errors import MeshclashError
from meshclash.kernel.arrays import Bools, Ints, Singles
from meshclash.kernel.lanes import WIDTH


def validate(storage: Storage, space: LocalSpace) -> None:
    """Raise a `MeshclashError` that names the first invariant that is broken."""
    nodes = storage.nodes
    refs = nodes.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH].astype(np.int64)
    planes = nodes[:, :CHILD_REFS].reshape(-1, 3, 2, WIDTH)
    low, high = planes.transpose(2, 0, 3, 1)  # each is indexed by node, lane and axis
    is_node, is_leaf = refs > 0, refs < 0

    _require(refs[0, 0] == ROOT and not refs[0, 1:].any(), "node 0 must refer to the root alone")
    _require(refs < len(nodes), "a child ref is out of range")
    parents = np.bincount(refs[is_node], minlength=len(nodes))
    _require(parents[ROOT:] == 1, "a node does not have exactly one parent")
    _check_depth(refs, int(storage.handle["depth"][0]))

    sizes = nodes[:, SIZES : SIZES + WIDTH]
    _require((sizes < 0) == is_leaf, "a child's size is not negative for leaves alone")
    inverted = (low == np.inf) & (high == -np.inf)
    _require(inverted[refs == 0], "an empty lane has a box")
    below = refs[is_node]
    nested = (low[is_node, None] <= low[below]) & (high[below] <= high[is_node, None])
    _require(nested, "a node's box does not contain its children's")
    _check_leaves(storage, space, refs[is_leaf], low[is_leaf], high[is_leaf])


def _check_depth(refs: Ints, recorded: int) -> None:
    """Descend level by level. No node has two parents, so this ends."""
    level, depth, reached = np.array([ROOT]), 0, 0
    while len(level):
        depth, reached = depth + 1, reached + len(level)
        level = refs[level][refs[level] > 0]
    _require(reached == len(refs) - ROOT, "a node cannot be reached from the root")
    _require(depth == recorded <= MAX_DEPTH, f"its depth is {depth}, recorded as {recorded}")


def _check_leaves(
    storage: Storage, space: LocalSpace, refs: Ints, low: Singles, high: Singles
) -> None:
    count = len(storage.faces)
    ranks = np.argsort(~refs)
    first, extra = np.divmod(~refs[ranks], WIDTH)
    size = extra + 1
    adjacent = np.array_equal(np.append(first, count), np.append(0, first + size))
    _require(adjacent, "the leaves do not cover each primitive index exactly once")
    order = storage.order[:count]
    _require(np.sort(order) == np.arange(count), "a face is not in exactly one leaf")

    leaf = np.repeat(np.arange(len(first)), size)  # for each primitive index
    start = FACE_WORDS * first[leaf] + np.arange(count) - first[leaf]
    words = start[:, None] + np.arange(FACE_WORDS) * size[leaf, None]
    corners = storage.leaves[words].reshape(-1, 3, 3)
    local = (storage.vertices[storage.faces[order]] - space.centre) * space.scale
    _require(np.abs(local) <= 1, "a vertex is outside the local space")
    _require(corners == local.astype(np.float32), "a leaf's corners are not those of its faces")
    inside = (low[ranks[leaf], None] <= corners) & (corners <= high[ranks[leaf], None])
    _require(inside, "a leaf's box does not contain its faces")


def _require(holds: Bools | bool, fault: str) -> None:
    if not np.all(holds):
        raise MeshclashError(f"the BVH is damaged: {fault}")
