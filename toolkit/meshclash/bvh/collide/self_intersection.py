"""The faces of one mesh that meet other than in a corner or an edge that they share."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.pair_list import note
from meshclash.bvh.collide.traversal import (
    BATCH,
    LEAF_PAIR,
    OPENING,
    STACK_WORDS,
    pair_at,
    push,
    set_pair,
    take,
)
from meshclash.bvh.collide.vertex_fans import fanned_apart
from meshclash.bvh.layout import (
    CHILD_REFS,
    F32_ROUNDOFF,
    NODE_WORDS,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_ref_at,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangle,
    leaf_triangles,
    open_tree,
)
from meshclash.bvh.sat_filters import (
    Boxes,
    Labels,
    apart_along,
    boxes_apart,
    margin_along,
    normals,
    outside_an_edge,
    projections,
    shadows,
    turn_error,
)
from meshclash.geometry.triangle_triangle import (
    APART,
    classify_beyond_edge,
    classify_beyond_vertex,
    classify_intersection,
    is_degenerate,
    rotated,
)
from meshclash.kernel.arrays import Indices, Ints, Record, Records
from meshclash.kernel.instructions import choose, count_bits, lowest_bit, unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors, bounds_of, greatest_of, least_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    bits,
    lane_numbers,
    load,
    maximum,
    select,
    splat,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import add, sub

_ROW_ROOM = BATCH * WIDTH + WIDTH


class _Labelled(NamedTuple):
    triangles: Triangles
    labels: Labels


@kernel
def label_corners(
    handles: Records, welded: Indices, labels: Indices, start: int, stop: int
) -> None:
    """Fill some slots of `labels`, (3, slots + WIDTH), with their corners' welded vertices."""
    tree = open_tree(handles[0])
    for slot in range(start, stop):
        face = unsigned(tree.order[unsigned(slot)])
        for corner in range(3):
            labels[corner, unsigned(slot)] = welded[unsigned(tree.faces[face, corner])]


@kernel
def find_within(
    handles: Records, labels: Indices, fans: Records, node: int, stop: int, most: int, keys: Ints
) -> int:
    """Note the pairs whose lowest common node is from `node` to `stop`; give up after `most`."""
    tree, stack = open_tree(handles[0]), stack_array(STACK_WORDS, np.int32)
    openings, leaf_pairs = stack_array(BATCH, OPENING), stack_array(BATCH, LEAF_PAIR)
    rows = stack_array(_ROW_ROOM, np.int32)
    top = count = 0
    while (top or node < stop) and count <= most:
        while top < BATCH and node < stop:
            top, node = _push_siblings(tree, stack, top, node), node + 1
        top, size = _drop_fanned(tree, fans, stack, top) if len(fans) else (top, BATCH)
        batch = take(stack, top, size, (tree, tree), 1.0, openings, leaf_pairs)
        top = batch.top
        for index in range(batch.openings):
            side, opened, other = openings[index].side, openings[index].node, openings[index].other
            near = ~boxes_apart(child_boxes(tree.nodes, opened), box_at(tree.nodes, other))
            top = push(stack, top, side, opened, near, other)
        row_count = 0
        for index in range(batch.leaf_pairs):
            near = _near_other_leaf(tree, leaf_pairs[index])
            row_count = append(rows, row_count, WIDTH * index + lane_numbers(), near)
        for row in rows[:row_count]:
            count = _try_row(tree, labels, leaf_pairs[unsigned(row >> 3)], row & 7, keys, count)
    return count


@inlined
def _push_siblings(tree: Tree, stack: Indices, top: int, node: int) -> int:
    """Each child with its later siblings, and each leaf with itself."""
    boxes, links = (
        child_boxes(tree.nodes, node),
        load(tree.child_refs, node * NODE_WORDS + CHILD_REFS),
    )
    for child in range(WIDTH):
        place = node * NODE_WORDS + child
        wanted = (lane_numbers() > child) | ((lane_numbers() == child) & (links < 0))
        top = push(
            stack, top, 0, node, wanted & ~boxes_apart(boxes, box_at(tree.nodes, place)), place
        )
    return top


@out_of_line
def _drop_fanned(tree: Tree, fans: Records, stack: Indices, top: int) -> tuple[int, int]:
    """Thin out the next batch. Returns the stack's new top and the batch's size."""
    first = kept = max(top - BATCH, 0)
    for entry in range(first, top):
        a, b = pair_at(stack, entry)
        set_pair(stack, kept, a, b)
        kept += not fanned_apart(fans, tree.vertices, a, b)
    return kept, kept - first


@inlined
def _near_other_leaf(tree: Tree, pair: Record) -> Mask:
    """The triangles of the first leaf that reach the second's box."""
    leaf = leaf_at(child_ref_at(tree.child_refs, pair.a))
    boxes = bounds_of(leaf_triangles(tree.leaves, leaf))
    wanted = lane_numbers() < leaf.size - (pair.a == pair.b)
    return wanted & ~boxes_apart(boxes, box_at(tree.nodes, pair.b))


@inlined
def _try_row(tree: Tree, labels: Indices, pair: Record, index: int, keys: Ints, count: int) -> int:
    """One triangle of the first leaf against those of the second."""
    first, second = (
        leaf_at(child_ref_at(tree.child_refs, pair.a)),
        leaf_at(child_ref_at(tree.child_refs, pair.b)),
    )
    slot = first.first + index
    a = _Labelled(leaf_triangle(tree.leaves, first, index), _repeated_labels(labels, slot))
    b = _Labelled(leaf_triangles(tree.leaves, second), _leaf_labels(labels, second))
    wanted = filled_lanes(second) & (lane_numbers() > choose(pair.a == pair.b, index, -1))
    doubtful = _doubtful(a, b, wanted)
    while doubtful:
        other = second.first + lowest_bit(doubtful)
        faces = tree.order[unsigned(slot)], tree.order[unsigned(other)]
        count = note(keys, count, 0, min(faces), max(faces), _meeting(tree, labels, slot, other))
        doubtful &= doubtful - 1
    return count


@inlined
def _repeated_labels(labels: Indices, slot: int) -> Labels:
    column = unsigned(slot)
    return splat(labels[0, column]), splat(labels[1, column]), splat(labels[2, column])


@inlined
def _leaf_labels(labels: Indices, leaf: Leaf) -> Labels:
    return load(labels[0], leaf.first), load(labels[1], leaf.first), load(labels[2], leaf.first)


@inlined
def _doubtful(a: _Labelled, b: _Labelled, wanted: Mask) -> int:
    """The lanes that float32 cannot clear. On a smooth surface the first tests clear nearly all."""
    box_a, box_b = bounds_of(a.triangles), bounds_of(b.triangles)
    error_bound = maximum(_magnitude(box_a), _magnitude(box_b)) * (2 * F32_ROUNDOFF)
    normal, error = normals(a.triangles), turn_error(box_a, box_b, error_bound)
    flat_a, flat_b = shadows(a.triangles, a.labels, normal), shadows(b.triangles, b.labels, normal)
    left = wanted & ~(boxes_apart(box_a, box_b) | outside_an_edge(flat_a, flat_b, error))
    left &= ~outside_an_edge(flat_b, flat_a, error)
    if not bits(left):
        return 0
    shared_a, shared_b = _shared(a.labels, b.labels), _shared(b.labels, a.labels)
    left &= ~_back_to_back(a.triangles, b.triangles, shared_a, shared_b, error_bound)
    left &= ~apart_along(normal, a.triangles, b.triangles, error_bound)
    return int(
        bits(left & ~apart_along(normals(b.triangles), a.triangles, b.triangles, error_bound))
    )


@inlined
def _magnitude(boxes: Boxes) -> Lanes:
    low, high = boxes
    return maximum(-least_of(low[0], low[1], low[2]), greatest_of(high[0], high[1], high[2]))


@inlined
def _shared(own: Labels, other: Labels) -> Labels:
    """For each corner, whether the other triangle has it too."""
    return _among(own[0], other), _among(own[1], other), _among(own[2], other)


@inlined
def _among(label: Lanes, labels: Labels) -> Mask:
    return (label == labels[0]) | (label == labels[1]) | (label == labels[2])


@inlined
def _back_to_back(
    a: Triangles, b: Triangles, shared_a: Labels, shared_b: Labels, error_bound: Lanes
) -> Mask:
    """Whether a plane across the line of their centroids parts them, but for one shared corner.

    In a regular grid, opposite faces at a corner have their edges in line, and none can do it.
    """
    axis = sub(add(add(b[0], b[1]), b[2]), add(add(a[0], a[1]), a[2]))
    p, q, margin = projections(axis, a), projections(axis, b), margin_along(axis, error_bound)
    own_p, own_q = _own(p, shared_a, -math.inf), _own(q, shared_b, math.inf)
    first, second, third = shared_a
    return (
        (least_of(q[0], q[1], q[2]) - greatest_of(own_p[0], own_p[1], own_p[2]) > margin)
        & (least_of(own_q[0], own_q[1], own_q[2]) - greatest_of(p[0], p[1], p[2]) > margin)
        & ~((first & second) | (second & third) | (third & first))
    )


@inlined
def _own(values: Vectors, shared: Labels, blank: float) -> Vectors:
    x, y, z = values
    return select(shared[0], blank, x), select(shared[1], blank, y), select(shared[2], blank, z)


@out_of_line
def _meeting(tree: Tree, labels: Indices, slot: int, other: int) -> int:
    """Exactly. Faces of no area meet nothing, and nor does a face meet its own copy."""
    a = face_corners(tree.vertices, tree.faces, tree.order[slot])
    b = face_corners(tree.vertices, tree.faces, tree.order[other])
    in_a = in_b = 0
    for i in range(3):
        for j in range(3):
            same = labels[i, slot] == labels[j, other]
            in_a, in_b = in_a | same << i, in_b | same << j
    shared = count_bits(in_a)
    if shared == 3 or shared != count_bits(in_b):
        return APART
    if shared == 0:
        kind = classify_intersection(a, b)
    elif shared == 1:
        kind = classify_beyond_vertex(rotated(a, lowest_bit(in_a)), rotated(b, lowest_bit(in_b)))
    else:
        apex = rotated(b, lowest_bit(~in_b))[0]
        kind = classify_beyond_edge(rotated(a, (lowest_bit(~in_a) + 1) % 3), apex)
    return APART if kind == APART or is_degenerate(a) or is_degenerate(b) else kind
