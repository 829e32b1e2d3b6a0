"""The faces of one posed mesh that meet those of another."""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.narrow_phase import decide
from meshclash.bvh.collide.traversal import BATCH, LEAF_PAIR, OPENING, STACK_WORDS, push, take
from meshclash.bvh.layout import (
    FACE_WORDS,
    LINKS,
    NODE_WORDS,
    ROOT_PLACE,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    filled,
    leaf_at,
    leaf_triangle,
    leaf_triangles,
    link_at,
    open_tree,
    store_leaf,
)
from meshclash.bvh.relative_transform import (
    FRAME_MAP,
    apart_in_target,
    map_triangles,
    relate,
    widened,
)
from meshclash.bvh.sat_filters import (
    apart_along,
    boxes_apart,
    gap,
    heights,
    margin_along,
    normals,
    outside_an_edge,
    shadows,
    turn_error,
)
from meshclash.bvh.transform import place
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
        stack_array(2, FRAME_MAP),
        stack_array(_MAPPED_WORDS, np.float32),
        stack_array(_ROW_ROOM, np.int32),
        stack_array(_CANDIDATE_ROOM, np.int32),
        stack_array(_CANDIDATE_ROOM, np.int32),
    )
    trees, count = (open_tree(handles[0]), open_tree(handles[1])), 0
    for pose in range(max(len(poses_a), len(poses_b))):
        poses = load_pose(poses_a, row_of(poses_a, pose)), load_pose(poses_b, row_of(poses_b, pose))
        placement_a, placement_b = place(trees[0].frame, poses[0]), place(trees[1].frame, poses[1])
        relate(work.maps[0], placement_a, placement_b)
        relate(work.maps[1], placement_b, placement_a)
        top, before = push(work.stack, 0, 0, 0, lane_numbers() == ROOT_PLACE, ROOT_PLACE), count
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
    ratio = work.maps[0].gain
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
        leaf = leaf_at(link_at(b.links, pair.b))
        triangle = leaf_triangle(work.mapped, Leaf(row - index, WIDTH), index)
        slack = splat(work.maps[0].slack)
        doubtful = _doubtful(triangle, leaf_triangles(b.leaves, leaf), filled(leaf), slack)
        store(work.slots_a, candidates, splat(leaf_at(link_at(a.links, pair.a)).first + index))
        candidates = append(work.slots_b, candidates, leaf.first + lane_numbers(), doubtful)
    return top, candidates


@inlined
def _near_children(handles: Records, maps: Records, opening: Record) -> Mask:
    """Six of the fifteen separating axes: the other nine cost more than they save."""
    side, other_side = unsigned(opening.side), unsigned(1 - opening.side)
    tree = open_tree(handles[side])
    children = child_boxes(tree.nodes, opening.node)
    other = box_at(open_tree(handles[other_side]).nodes, opening.other)
    apart = apart_in_target(maps[side], children, other)
    apart |= apart_in_target(maps[other_side], other, children)
    return (load(tree.links, opening.node * NODE_WORDS + LINKS) != 0) & ~apart


@inlined
def _map_leaf(a: Tree, b: Tree, work: _Work, index: int) -> Mask:
    """Map a pair's first leaf to the second's frame; the triangles that reach that one's box."""
    pair, frame_map = work.leaf_pairs[index], work.maps[0]
    leaf = leaf_at(link_at(a.links, pair.a))
    triangles = map_triangles(frame_map, leaf_triangles(a.leaves, leaf))
    store_leaf(work.mapped, WIDTH * index, triangles)
    box = widened(box_at(b.nodes, pair.b), splat(frame_map.slack))
    return filled(leaf) & ~boxes_apart(bounds_of(triangles), box)


@inlined
def _doubtful(a: Triangles, b: Triangles, wanted: Mask, slack: Lanes) -> Mask:
    box_a, box_b, normal = bounds_of(a), bounds_of(b), normals(a)
    heights_b, margin = heights(normal, b), margin_along(normal, slack)
    left = wanted & ~boxes_apart(widened(box_a, slack), box_b)
    left &= ~((gap(heights(normal, a), heights_b) > margin) | apart_along(normals(b), a, b, slack))
    level = gap(heights_b, heights_b) > margin * -4.0
    if bits(left & level):  # faces that rest on each other, which only an axis in their plane parts
        flat_a = shadows(a, (splat(0), splat(0), splat(0)), normal)
        flat_b = shadows(b, (splat(1), splat(1), splat(1)), normal)
        error = turn_error(box_a, box_b, slack)
        left &= ~(outside_an_edge(flat_a, flat_b, error) | outside_an_edge(flat_b, flat_a, error))
    return left
