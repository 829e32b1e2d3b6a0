"""Find the faces of one mesh that intersect anywhere but in a vertex or an edge that they share.

Any two faces have one lowest common ancestor in the BVH. So each node starts a tree-against-tree
traversal (`traversal.py`) for every pair of its children, and pairs each of its leaves with itself.
That visits every pair of faces once, and lets the nodes be split between threads.

Most pairs whose boxes overlap are neighbours, which touch, so no ordinary separating axis test
(SAT) can discard them. The filters here ignore shared vertices, which they recognise by *vertex
ids*: two corners have the same id exactly when they have the same coordinates. The first
filter is in `flat_leaves.py`. On a smooth surface it discards nearly every pair.

All boxes are in one local space, and rounding is monotonic, so the box tests need no margin. They
also discard a node's empty lanes, whose boxes are inverted.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.flat_leaves import (
    FLAT_LEAF,
    FLAT_LEAVES,
    flatten_pair,
    keep_unseparated,
    leaf_ids,
)
from meshclash.bvh.collide.narrow_phase import MAX_CANDIDATES, NARROW_PHASE_BATCH
from meshclash.bvh.collide.neighbours import narrow_phase_within
from meshclash.bvh.collide.traversal import (
    BATCH,
    DESCENT,
    LEAF_PAIR,
    ROW_CAPACITY,
    STACK_WORDS,
    pair_at,
    pop_batch,
    push,
    set_pair,
    split_row,
)
from meshclash.bvh.collide.vertex_fans import fans_separated
from meshclash.bvh.layout import (
    NODE_WORDS,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_refs_of,
    leaf_triangle,
    leaf_triangles,
    open_tree,
)
from meshclash.bvh.margins.collide import margin_along, storage_error
from meshclash.bvh.margins.oriented import ONE_TREE_ERROR
from meshclash.bvh.oriented.boxes import (
    child_oriented_boxes,
    oriented_box_at,
    oriented_boxes_separated,
)
from meshclash.bvh.sat_filters import (
    Boxes,
    CornerMasks,
    VertexIds,
    boxes_separated,
    centroid_axis,
    edge_test_margin,
    normals,
    project_to_2d,
    projections,
    separated_along,
    separated_in_2d,
    shared_corners,
)
from meshclash.kernel.arrays import Indices, Ints, Records
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors, bounds_of, greatest_of, least_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    bits,
    lane_numbers,
    lanes_of,
    maximum,
    select,
    splat,
    store,
)
from meshclash.kernel.memory import stack_array

_LANE_BITS = tuple(1 << lane for lane in range(WIDTH))


class _Faces(NamedTuple):
    triangles: Triangles
    ids: VertexIds


@kernel
def fill_vertex_ids(handles: Records, welded: Indices, ids: Indices, start: int, stop: int) -> None:
    """Set `ids[corner, primitive]` to the welded vertex, for a range of primitive indices."""
    tree = open_tree(handles[0])
    for primitive in range(start, stop):
        face = unsigned(tree.order[unsigned(primitive)])
        for corner in range(3):
            ids[corner, unsigned(primitive)] = welded[unsigned(tree.faces[face, corner])]


@kernel
def find_within(
    handles: Records, ids: Indices, fans: Records, node: int, stop: int, limit: int, keys: Ints
) -> int:
    """Write to `keys` the pairs whose lowest common ancestor is in `range(node, stop)`.

    Return their count. The search ends early once that exceeds `limit`.
    """
    tree, stack = open_tree(handles[0]), stack_array(STACK_WORDS, np.int32)
    descents, leaf_pairs = stack_array(BATCH, DESCENT), stack_array(BATCH, LEAF_PAIR)
    rows, kept = stack_array(ROW_CAPACITY, np.int32), stack_array(ROW_CAPACITY, np.int32)
    flat = stack_array(FLAT_LEAVES, FLAT_LEAF)
    candidates = stack_array(MAX_CANDIDATES, np.int32), stack_array(MAX_CANDIDATES, np.int32)
    top = count = waiting = 0
    while (top or node < stop) and count <= limit:
        while top < BATCH and node < stop:  # start on more nodes, to keep the batches full
            top, node = _push_siblings(tree, stack, top, node), node + 1
        top, size = _cull_fans(tree, fans, stack, top) if len(fans) else (top, BATCH)
        batch = pop_batch(stack, top, size, (tree, tree), 1.0, descents, leaf_pairs)
        top = batch.top
        for index in range(batch.descent_count):
            which, parent, other = descents[index].tree, descents[index].node, descents[index].other
            separated = boxes_separated(child_boxes(tree.nodes, parent), box_at(tree.nodes, other))
            if len(tree.oriented_boxes):
                separated |= _oriented_separated(tree, parent, other)
            top = push(stack, top, which, parent, ~separated, other)
        row_count = 0
        for index in range(batch.leaf_pair_count):
            row_count = flatten_pair(tree, ids, leaf_pairs[index], flat, index, rows, row_count)
        for row in kept[: keep_unseparated(flat, rows[:row_count], kept)]:
            waiting = _filter_row(tree, ids, flat, row, candidates, waiting)
        if waiting >= (NARROW_PHASE_BATCH if top or node < stop else 1):
            pairs = candidates[0][:waiting], candidates[1][:waiting]
            count, waiting = narrow_phase_within(tree, ids, pairs, keys, count), 0
    return count


@inlined
def _push_siblings(tree: Tree, stack: Indices, top: int, node: int) -> int:
    """Pair each child with the later siblings that it overlaps, and each leaf with itself."""
    boxes = child_boxes(tree.nodes, node)
    refs = child_refs_of(tree, node)
    for child in range(WIDTH):
        offset = node * NODE_WORDS + child
        partners = (lane_numbers() > child) | ((lane_numbers() == child) & (refs < 0))
        partners &= ~boxes_separated(boxes, box_at(tree.nodes, offset))
        top = push(stack, top, 0, node, partners, offset)
    return top


@out_of_line
def _cull_fans(tree: Tree, fans: Records, stack: Indices, top: int) -> tuple[int, int]:
    """Remove separated fans from the next batch. Return the stack's top and the batch's size."""
    first = kept = max(top - BATCH, 0)
    for entry in range(first, top):
        a, b = pair_at(stack, entry)
        set_pair(stack, kept, a, b)
        kept += not fans_separated(fans, tree.vertices, a, b)
    return kept, kept - first


@out_of_line
def _oriented_separated(tree: Tree, node: int, other: int) -> Mask:
    children, box = child_oriented_boxes(tree, node), oriented_box_at(tree, other)
    return oriented_boxes_separated(children, box, splat(ONE_TREE_ERROR))


@inlined
def _filter_row(
    tree: Tree,
    ids: Indices,
    flat: Records,
    row: int,
    candidates: tuple[Indices, Indices],
    count: int,
) -> int:
    """Append those of a row's `partners` that pass all filters, and return the new count."""
    leaf, index = split_row(row)
    own, other = flat[unsigned(leaf)], flat[unsigned(leaf ^ 1)]
    leaf_a, leaf_b = Leaf(own.first, own.size), Leaf(other.first, other.size)
    primitive = leaf_a.first + index
    a = _Faces(leaf_triangle(tree.leaves, leaf_a, index), _splat_ids(ids, primitive))
    b = _Faces(leaf_triangles(tree.leaves, leaf_b), leaf_ids(ids, leaf_b))
    remaining = _may_intersect(a, b, own.partners[unsigned(index)])
    store(candidates[0], count, splat(primitive))
    is_left = (splat(remaining) & lanes_of(_LANE_BITS)) != 0
    return append(candidates[1], count, leaf_b.first + lane_numbers(), is_left)


@inlined
def _splat_ids(ids: Indices, primitive: int) -> VertexIds:
    column = unsigned(primitive)
    return splat(ids[0, column]), splat(ids[1, column]), splat(ids[2, column])


@inlined
def _may_intersect(a: _Faces, b: _Faces, active: int) -> int:
    """Return the active lanes that no SAT filter separates. Both are given as bits."""
    box_a, box_b = bounds_of(a.triangles), bounds_of(b.triangles)
    error_bound = storage_error(maximum(_magnitude(box_a), _magnitude(box_b)))
    active &= ~bits(boxes_separated(box_a, box_b) | _separated_along_centroids(a, b, error_bound))
    if not active:
        return 0
    normal, margin = normals(a.triangles), edge_test_margin(box_a, box_b, error_bound)
    flat_a = project_to_2d(a.triangles, a.ids, normal, margin)
    separated = separated_in_2d(flat_a, project_to_2d(b.triangles, b.ids, normal, margin), margin)
    separated |= separated_along(normal, a.triangles, b.triangles, error_bound)
    separated |= separated_along(normals(b.triangles), a.triangles, b.triangles, error_bound)
    remaining: int = active & ~bits(separated)
    return remaining


@inlined
def _magnitude(boxes: Boxes) -> Lanes:
    """Return the largest absolute coordinate in each box."""
    low, high = boxes
    return maximum(-least_of(low[0], low[1], low[2]), greatest_of(high[0], high[1], high[2]))


@inlined
def _separated_along_centroids(a: _Faces, b: _Faces, error_bound: Lanes) -> Mask:
    """Test whether the axis through the centroids separates the faces, but for one shared vertex.

    In a regular grid, opposite faces at a vertex have collinear edges, so the 2D test fails there.
    """
    shared_a, shared_b = shared_corners(a.ids, b.ids), shared_corners(b.ids, a.ids)
    axis = centroid_axis(a.triangles, b.triangles)
    p, q = projections(axis, a.triangles), projections(axis, b.triangles)
    own_p, own_q = _replace(p, shared_a, -math.inf), _replace(q, shared_b, math.inf)
    margin = margin_along(axis, error_bound)
    first, second, third = shared_a
    return (
        (least_of(q[0], q[1], q[2]) - greatest_of(own_p[0], own_p[1], own_p[2]) > margin)
        & (least_of(own_q[0], own_q[1], own_q[2]) - greatest_of(p[0], p[1], p[2]) > margin)
        & ~((first & second) | (second & third) | (third & first))
    )


@inlined
def _replace(values: Vectors, where: CornerMasks, value: float) -> Vectors:
    x, y, z = values
    return select(where[0], value, x), select(where[1], value, y), select(where[2], value, z)
