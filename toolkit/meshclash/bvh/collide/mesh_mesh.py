"""The faces of one posed mesh that meet those of another."""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.narrow_phase import decide
from meshclash.bvh.collide.traversal import BATCH, LEAF_PAIR, OPENING, STACK_WORDS, push, take
from meshclash.bvh.layout import (
    CHILD_REFS,
    FACE_WORDS,
    NODE_WORDS,
    ROOT_OFFSET,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_ref_at,
    filled_lanes,
    leaf_at,
    leaf_triangle,
    leaf_triangles,
    open_tree,
    store_leaf,
)
from meshclash.bvh.relative_transform import (
    RELATIVE_TRANSFORM,
    init_relative_transform,
    map_triangles,
    separated_in_target,
    widened,
)
from meshclash.bvh.sat_filters import (
    apart_along,
    boxes_apart,
    gap,
    margin_along,
    normals,
    outside_an_edge,
    projections,
    shadows,
    turn_error,
)
from meshclash.bvh.transform import make_transform
from meshclash.kernel.arrays import Floats, Indices, Ints, Record, Records, Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import Triangles, bounds_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    bits,
    lane_numbers,
    load,
    splat,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import load_pose
from meshclash.kernel.vectors import row_of

_HASTY_BATCH = 8  # when one pair will do, a narrow walk reaches the leaves sooner
_MAPPED_WORDS = BATCH * WIDTH * FACE_WORDS
_ROW_ROOM = BATCH * WIDTH + WIDTH
_ENOUGH = 64  # candidates to decide on at once
_CANDIDATE_ROOM = _ENOUGH + BATCH * WIDTH * WIDTH + WIDTH


class _Work(NamedTuple):
    stack: Indices
    openings: Records
    leaf_pairs: Records
    maps: Records  # from each side's frame to the other's
    mapped: Singles  # the batch's first leaves, in the second tree's frame
    rows: Indices  # their slots that reach the second leaf's box
    slots_a: Indices  # the candidates
    slots_b: Indices


@kernel
def find_between(
    handles: Records, poses_a: Floats, poses_b: Floats, hasty: bool, keys: Ints
) -> int:
    """Note the pairs of two trees at each pose; if `hasty`, only the first that is found."""
    work = _Work(
        stack_array(STACK_WORDS, np.int32),
        stack_array(BATCH, OPENING),
        stack_array(BATCH, LEAF_PAIR),
        stack_array(2, RELATIVE_TRANSFORM),
        stack_array(_MAPPED_WORDS, np.float32),
        stack_array(_ROW_ROOM, np.int32),
        stack_array(_CANDIDATE_ROOM, np.int32),
        stack_array(_CANDIDATE_ROOM, np.int32),
    )
    trees, count = (open_tree(handles[0]), open_tree(handles[1])), 0
    for pose in range(max(len(poses_a), len(poses_b))):
        poses = load_pose(poses_a, row_of(poses_a, pose)), load_pose(poses_b, row_of(poses_b, pose))
        transform_a, transform_b = (
            make_transform(trees[0].space, poses[0]),
            make_transform(trees[1].space, poses[1]),
        )
        init_relative_transform(work.maps[0], transform_a, transform_b)
        init_relative_transform(work.maps[1], transform_b, transform_a)
        top, before = push(work.stack, 0, 0, 0, lane_numbers() == ROOT_OFFSET, ROOT_OFFSET), count
        candidates = 0
        while top and not (hasty and count > before):
            top, candidates = _step(
                handles, work, top, _HASTY_BATCH if hasty else BATCH, candidates
            )
            if candidates >= (1 if hasty or not top else _ENOUGH):
                slots = work.slots_a[:candidates], work.slots_b[:candidates]
                count, candidates = decide(trees, poses, slots, pose, keys, count), 0
        if hasty:
            count = min(count, before + 1)
    return count


@inlined
def _step(handles: Records, work: _Work, top: int, size: int, candidates: int) -> tuple[int, int]:
    """Work off one batch. Returns the stack's new top and the new number of candidates."""
    a, b = open_tree(handles[0]), open_tree(handles[1])
    ratio = work.maps[0].norm
    batch = take(work.stack, top, size, (a, b), ratio, work.openings, work.leaf_pairs)
    top = batch.top
    for index in range(batch.openings):
        opening = work.openings[index]
        near = _near_children(handles, work.maps, opening)
        top = push(work.stack, top, opening.side, opening.node, near, opening.other)
    rows = 0
    for index in range(batch.leaf_pairs):
        near = _map_leaf(a, b, work, index)
        rows = append(work.rows, rows, WIDTH * index + lane_numbers(), near)
    for row in work.rows[:rows]:
        pair, index = work.leaf_pairs[unsigned(row >> 3)], row & 7
        leaf = leaf_at(child_ref_at(b.child_refs, pair.b))
        triangle = leaf_triangle(work.mapped, Leaf(row - index, WIDTH), index)
        error_bound = splat(work.maps[0].error_bound)
        doubtful = _doubtful(
            triangle, leaf_triangles(b.leaves, leaf), filled_lanes(leaf), error_bound
        )
        store(
            work.slots_a,
            candidates,
            splat(leaf_at(child_ref_at(a.child_refs, pair.a)).first + index),
        )
        candidates = append(work.slots_b, candidates, leaf.first + lane_numbers(), doubtful)
    return top, candidates


@inlined
def _near_children(handles: Records, maps: Records, opening: Record) -> Mask:
    """Six of the fifteen separating axes: the other nine cost more than they save."""
    side, other_side = unsigned(opening.side), unsigned(1 - opening.side)
    tree = open_tree(handles[side])
    children = child_boxes(tree.nodes, opening.node)
    other = box_at(open_tree(handles[other_side]).nodes, opening.other)
    apart = separated_in_target(maps[side], children, other)
    apart |= separated_in_target(maps[other_side], other, children)
    return (load(tree.child_refs, opening.node * NODE_WORDS + CHILD_REFS) != 0) & ~apart


@inlined
def _map_leaf(a: Tree, b: Tree, work: _Work, index: int) -> Mask:
    """Map a pair's first leaf to the second's frame; the triangles that reach that one's box."""
    pair, relative = work.leaf_pairs[index], work.maps[0]
    leaf = leaf_at(child_ref_at(a.child_refs, pair.a))
    triangles = map_triangles(relative, leaf_triangles(a.leaves, leaf))
    store_leaf(work.mapped, WIDTH * index, triangles)
    box = widened(box_at(b.nodes, pair.b), splat(relative.error_bound))
    return filled_lanes(leaf) & ~boxes_apart(bounds_of(triangles), box)


@inlined
def _doubtful(a: Triangles, b: Triangles, wanted: Mask, error_bound: Lanes) -> Mask:
    box_a, box_b, normal = bounds_of(a), bounds_of(b), normals(a)
    heights_b, margin = projections(normal, b), margin_along(normal, error_bound)
    left = wanted & ~boxes_apart(widened(box_a, error_bound), box_b)
    left &= ~(
        (gap(projections(normal, a), heights_b) > margin)
        | apart_along(normals(b), a, b, error_bound)
    )
    level = gap(heights_b, heights_b) > margin * -4.0
    if bits(left & level):  # faces that rest on each other, which only an axis in their plane parts
        flat_a = shadows(a, (splat(0), splat(0), splat(0)), normal)
        flat_b = shadows(b, (splat(1), splat(1), splat(1)), normal)
        error = turn_error(box_a, box_b, error_bound)
        left &= ~(outside_an_edge(flat_a, flat_b, error) | outside_an_edge(flat_b, flat_a, error))
    return left
