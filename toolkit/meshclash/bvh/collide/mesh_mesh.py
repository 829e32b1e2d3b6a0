"""Find the faces of one posed mesh that intersect faces of another.

The two BVHs are traversed together (`traversal.py`). Each has its own local space, so their boxes
are oriented boxes to each other, and are tested by separating axes as in OBBTree (Gottschalk, Lin
and Manocha 1996). At a pair of leaves, a's triangles are mapped to b's local space, and each is
filtered against all of b's at once. The pairs that remain go to the exact narrow phase.

Both trees must have faces, and the poses must be affine.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.narrow_phase import MAX_CANDIDATES, NARROW_PHASE_BATCH, narrow_phase
from meshclash.bvh.collide.traversal import (
    BATCH,
    DESCENT,
    LEAF_PAIR,
    ROW_CAPACITY,
    STACK_WORDS,
    pop_batch,
    prefetch_batch,
    push,
    push_roots,
    split_row,
)
from meshclash.bvh.layout import (
    LEAF_WORDS,
    NO_CHILD,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    child_refs_of,
    filled_lanes,
    leaf_at_offset,
    leaf_triangle,
    leaf_triangles,
    open_tree,
    store_leaf,
)
from meshclash.bvh.margins.collide import margin_along
from meshclash.bvh.oriented.boxes import (
    child_oriented_boxes,
    oriented_box_at,
    oriented_boxes_separated,
)
from meshclash.bvh.relative_transform import (
    RELATIVE_TRANSFORM,
    init_relative_transform,
    map_oriented_boxes,
    map_triangles,
    separated_in_target,
)
from meshclash.bvh.sat_filters import (
    boxes_separated,
    edge_test_margin,
    normals,
    padded,
    project_to_2d,
    projections,
    separated_along,
    separated_in_2d,
    separation,
)
from meshclash.bvh.transform import make_transform
from meshclash.kernel.arrays import Floats, Indices, Ints, Record, Records, Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lane_vectors import Triangles, bounds_of
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, append, bits, lane_numbers, splat, store
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, load_pose
from meshclash.kernel.vectors import row_of

_FIRST_ONLY_BATCH = 4  # when one pair is enough, smaller batches reach the leaves sooner
_MAPPED_WORDS = BATCH * LEAF_WORDS


class _Scratch(NamedTuple):
    stack: Indices
    descents: Records
    leaf_pairs: Records
    maps: Records  # the relative transforms from a to b, and from b to a
    mapped: Singles  # each leaf pair's leaf of a, in b's local space
    rows: Indices  # the triangles in `mapped` that overlap the box of b's leaf
    candidates_a: Indices  # pairs of primitive indices that wait for the narrow phase
    candidates_b: Indices


@kernel
def find_between(handles: Records, poses_a: Floats, poses_b: Floats, keys: Ints) -> int:
    """Write the intersecting pairs at each pose to `keys`, and return their count.

    `pair_list.py` describes the keys.
    """
    count = 0
    for pose in range(max(len(poses_a), len(poses_b))):
        poses = load_pose(poses_a, row_of(poses_a, pose)), load_pose(poses_b, row_of(poses_b, pose))
        count = find_at_poses(handles, poses, False, pose, keys, count)
    return count


@inlined
def find_at_poses(
    handles: Records, poses: tuple[Pose, Pose], first_only: bool, pose: int, keys: Ints, count: int
) -> int:
    """Append the pairs that intersect at the poses numbered `pose`, and return the new count.

    With `first_only`, the search stops at the first pair that it finds.
    """
    scratch = _Scratch(
        stack_array(STACK_WORDS, np.int32),
        stack_array(BATCH, DESCENT),
        stack_array(BATCH, LEAF_PAIR),
        stack_array(2, RELATIVE_TRANSFORM),
        stack_array(_MAPPED_WORDS, np.float32),
        stack_array(ROW_CAPACITY, np.int32),
        stack_array(MAX_CANDIDATES, np.int32),
        stack_array(MAX_CANDIDATES, np.int32),
    )
    trees = open_tree(handles[0]), open_tree(handles[1])
    batch_size = _FIRST_ONLY_BATCH if first_only else BATCH
    transform_a = make_transform(trees[0].space, poses[0])
    transform_b = make_transform(trees[1].space, poses[1])
    init_relative_transform(scratch.maps[0], transform_a, transform_b)
    init_relative_transform(scratch.maps[1], transform_b, transform_a)
    top = push_roots(scratch.stack)
    count_before, waiting = count, 0
    while top and not (first_only and count > count_before):
        top, waiting = _process_batch(handles, scratch, top, batch_size, waiting)
        # Candidates wait for a full batch, unless one pair is enough or the traversal is over.
        if waiting >= (1 if first_only or not top else NARROW_PHASE_BATCH):
            candidates = scratch.candidates_a[:waiting], scratch.candidates_b[:waiting]
            count, waiting = narrow_phase(trees, poses, candidates, pose, keys, count), 0
    return min(count, count_before + 1) if first_only else count


@inlined
def _process_batch(
    handles: Records, scratch: _Scratch, top: int, size: int, waiting: int
) -> tuple[int, int]:
    """Take one step of the traversal. Return the stack's top and the number of candidates."""
    a, b = open_tree(handles[0]), open_tree(handles[1])
    ratio = scratch.maps[0].norm  # about how long a unit of a's local space is in b's
    batch = pop_batch(scratch.stack, top, size, (a, b), ratio, scratch.descents, scratch.leaf_pairs)
    top = batch.top
    prefetch_batch(handles, batch, scratch.descents, scratch.leaf_pairs)
    for index in range(batch.descent_count):
        descent = scratch.descents[index]
        overlapping = _overlapping_children(handles, scratch.maps, descent)
        top = push(scratch.stack, top, descent.tree, descent.node, overlapping, descent.other)
    row_count = 0  # a row is one triangle of a's leaf, to be tested against all of b's leaf
    for index in range(batch.leaf_pair_count):
        overlapping = _map_leaf(a, b, scratch, index)
        row_count = append(scratch.rows, row_count, WIDTH * index + lane_numbers(), overlapping)
    for row in scratch.rows[:row_count]:
        pair_index, index = split_row(row)
        pair = scratch.leaf_pairs[unsigned(pair_index)]
        leaf_b = leaf_at_offset(b, pair.b)
        triangle = leaf_triangle(scratch.mapped, Leaf(row - index, WIDTH), index)
        error_bound = splat(scratch.maps[0].error_bound)
        others = leaf_triangles(b.leaves, leaf_b)
        remaining = _may_intersect(triangle, others, filled_lanes(leaf_b), error_bound)
        leaf_a = leaf_at_offset(a, pair.a)
        store(scratch.candidates_a, waiting, splat(leaf_a.first + index))
        waiting = append(scratch.candidates_b, waiting, leaf_b.first + lane_numbers(), remaining)
    return top, waiting


@inlined
def _overlapping_children(handles: Records, maps: Records, descent: Record) -> Mask:
    """Return the children of the descent's node that may overlap the other box.

    Only the six face axes are tested. The nine edge-edge axes cost more time than they save,
    except on long slivers, which have oriented boxes.
    """
    own, opposite = unsigned(descent.tree), unsigned(1 - descent.tree)
    tree = open_tree(handles[own])
    children = child_boxes(tree.nodes, descent.node)
    other = box_at(open_tree(handles[opposite]).nodes, descent.other)
    separated = separated_in_target(maps[own], children, other)
    separated |= separated_in_target(maps[opposite], other, children)
    if handles[0].oriented_boxes | handles[1].oriented_boxes:
        separated |= _oriented_separated(handles[own], handles[opposite], maps[own], descent)
    return (child_refs_of(tree, descent.node) != NO_CHILD) & ~separated


@out_of_line
def _oriented_separated(own: Record, opposite: Record, relative: Record, descent: Record) -> Mask:
    children = map_oriented_boxes(relative, child_oriented_boxes(open_tree(own), descent.node))
    other = oriented_box_at(open_tree(opposite), descent.other)
    return oriented_boxes_separated(children, other, splat(relative.error_bound))


@inlined
def _map_leaf(a: Tree, b: Tree, scratch: _Scratch, index: int) -> Mask:
    """Store a pair's leaf of a in b's local space. Return its triangles that overlap b's box."""
    pair, relative = scratch.leaf_pairs[index], scratch.maps[0]
    leaf = leaf_at_offset(a, pair.a)
    triangles = map_triangles(relative, leaf_triangles(a.leaves, leaf))
    store_leaf(scratch.mapped, WIDTH * index, triangles)
    box = padded(box_at(b.nodes, pair.b), splat(relative.error_bound))
    return filled_lanes(leaf) & ~boxes_separated(bounds_of(triangles), box)


@inlined
def _may_intersect(a: Triangles, b: Triangles, active: Mask, error_bound: Lanes) -> Mask:
    """Return the active lanes that neither the boxes, the normals nor the 2D test separate."""
    box_a, box_b, normal = bounds_of(a), bounds_of(b), normals(a)
    projected_b, margin = projections(normal, b), margin_along(normal, error_bound)
    active &= ~boxes_separated(padded(box_a, error_bound), box_b)
    active &= ~(
        (separation(projections(normal, a), projected_b) > margin)
        | separated_along(normals(b), a, b, error_bound)
    )
    # The 2D test is only worth its cost for nearly parallel faces, as where parts rest on each
    # other. Then b's projection on a's normal is hardly longer than its rounding error.
    length_b = -separation(projected_b, projected_b)
    parallel = length_b < margin * 4.0
    if bits(active & parallel):
        margin = edge_test_margin(box_a, box_b, error_bound)
        ids_a, ids_b = (splat(0), splat(0), splat(0)), (splat(1), splat(1), splat(1))  # none shared
        flat_a = project_to_2d(a, ids_a, normal, margin)
        active &= ~separated_in_2d(flat_a, project_to_2d(b, ids_b, normal, margin), margin)
    return active
