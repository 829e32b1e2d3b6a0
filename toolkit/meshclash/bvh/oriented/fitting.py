"""Give a BVH oriented boxes, if its axis-aligned ones hardly shrink from one level to the next."""

from functools import partial

import numpy as np

from meshclash.bvh.build.parallel import Storage
from meshclash.bvh.layout import (
    CHILD_REFS,
    NODE_WORDS,
    ORIENTED_WORDS,
    SIZES,
    STACK_SIZE,
    Tree,
    child_ref_at,
    face_corners,
    leaf_at,
    open_tree,
)
from meshclash.bvh.margins.oriented import AXES_ERROR, BOX_PADDING
from meshclash.bvh.oriented.boxes import VECTOR_WORDS, first_word
from meshclash.bvh.subtrees import next_leaf, projected_range, start_at
from meshclash.kernel.arrays import Records, Singles
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import address_of, stack_array
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, along, cross, dot, scaled, sub, unit

# A node is *crowded* if its box has over this share of its parent's size. A scan has next to none.
_CROWDED_SHARE = 0.9
_MIN_CROWDED = 48  # with fewer, testing all their pairs takes a few milliseconds
_NODE_CHUNK = 1 << 10


def attach_oriented_boxes(storage: Storage) -> Singles | None:
    """Fit the boxes if the tree needs them, and point its handle at them. Keep them alive."""
    handle, nodes = storage.handle, storage.nodes
    handle["oriented_boxes"] = 0
    if len(nodes) <= _MIN_CROWDED or _count_crowded(nodes) < _MIN_CROWDED:
        return None
    words = np.zeros(len(nodes) * ORIENTED_WORDS, np.float32)
    run_chunks(partial(_fit_boxes, handle, words), len(nodes), _NODE_CHUNK)
    handle["oriented_boxes"] = address_of(words)
    return words


def _count_crowded(nodes: Singles) -> int:
    sizes = np.ascontiguousarray(nodes[:, SIZES : SIZES + WIDTH])
    refs = np.ascontiguousarray(nodes.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH])
    parents = np.flatnonzero(refs > 0)
    children = sizes.take(refs.take(parents), axis=0)
    return int(np.count_nonzero(children > _CROWDED_SHARE * sizes.take(parents)[:, None]))


@kernel
def _fit_boxes(handles: Records, words: Singles, start: int, stop: int) -> None:
    """Align each child's box with one of its faces. Slivers side by side are all much alike."""
    tree, stack = open_tree(handles[0]), stack_array(STACK_SIZE, np.int32)
    for node in range(start, stop):
        for child in range(node * NODE_WORDS, node * NODE_WORDS + WIDTH):
            if child_ref_at(tree.child_refs, child):
                leaf = leaf_at(next_leaf(tree, stack, start_at(tree, stack, child))[1])
                centre, at = ZERO, first_word(child)
                for index, axis in enumerate(_axes_of(tree, tree.order[leaf.first])):
                    low, high = projected_range(tree, stack, child, axis)
                    centre = along(centre, axis, (low + high) / 2)
                    half_edge = scaled(axis, (high - low) / 2 + BOX_PADDING)
                    _store_vector(words, at + (index + 1) * VECTOR_WORDS, half_edge)
                _store_vector(words, at, centre)


@compiled
def _axes_of(tree: Tree, face: int) -> Triangle:
    """Return orthonormal axes: along a face's second longest edge, across it, and its normal.

    Half of a rectangle has its diagonal as the longest edge, which would give a loose box.
    """
    a, b, c = face_corners(tree.vertices, tree.faces, face)
    first, second = scaled(sub(b, a), tree.space.scale), scaled(sub(c, a), tree.space.scale)
    length = unit(_median_length(first, second, sub(second, first)))
    width = unit(cross(cross(first, second), length))
    error = abs(dot(length, width)) + abs(dot(length, length) - 1) + abs(dot(width, width) - 1)
    if error <= AXES_ERROR:
        return length, width, cross(length, width)
    return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)  # the face has next to no area


@compiled
def _median_length(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    shorter, longer = (a, b) if dot(a, a) <= dot(b, b) else (b, a)
    if dot(c, c) >= dot(longer, longer):
        return longer
    return c if dot(c, c) > dot(shorter, shorter) else shorter


@compiled
def _store_vector(words: Singles, x: int, vector: Vec3) -> None:
    words[x], words[x + WIDTH], words[x + 2 * WIDTH] = vector
