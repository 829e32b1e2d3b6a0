"""The time of impact of two meshes that a chain of joints moves, by a search in space and time.

The search advances through time from the start, one interval at a time, and passes an interval only
when it has proved it clear. An interval has a list of the pairs of BVH nodes that are still in
doubt there, which at first is the pair of roots. Each pair is tested against the whole interval's
motion (`swept_filters.py`), and one of four things happens to it:

- It is clear, and is dropped.
- Its boxes are large for how far they move, so the search descends into one of them.
- It moves far for its size, so it is *deferred* to both halves of the interval.
- It is two leaves, and the interval is so short that its parabolas are as good as exact. The faces
  that the filters leave go to conservative advancement (`advancement.py`).

So each pair of nodes is settled with a step of its own size, and one close pair of faces does not
slow the rest. The bisection follows Schwarzer, Saha and Latombe (2005). Nothing is sampled.

With the accuracy e, the faces' parabolas are kept `clearance + e / 2` apart. Rounding and the
parabolas' deviation take at most e / 4 each, so the true distance stays above the clearance. The
search stops where the parabolas are `clearance + e` apart, and the true faces at most e / 2 more.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.box_box import slabs_of
from meshclash.bvh.distance.pair_space import make_pair_space, pair_boxes, to_pair_space
from meshclash.bvh.distance.traversal import (
    PAIR_STACK,
    are_leaves,
    descend_larger,
    entry_at,
    face_in,
    float64_box_at,
    push,
)
from meshclash.bvh.layout import (
    LEAF_WORDS,
    ROOT_OFFSET,
    Leaf,
    Tree,
    face_corners,
    filled_lanes,
    leaf_at_offset,
    leaf_triangle,
    leaf_triangles,
    store_leaf,
)
from meshclash.bvh.sat_filters import projections
from meshclash.bvh.transform import BvhTransform, make_transform, map_triangle
from meshclash.kernel.arrays import Indices, Record, Singles
from meshclash.kernel.instructions import lowest_bit
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import least_lane, least_of, splat3
from meshclash.kernel.lanes import WIDTH, bits, lane, select
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, compose, load_pose
from meshclash.kernel.vectors import ZERO, lesser, unit
from meshclash.motion.advancement import advance_faces
from meshclash.motion.hinge_filter import Hinge, make_hinge, rows_within_reach
from meshclash.motion.kinematics import store_pose
from meshclash.motion.relative_motion import (
    Chain,
    Line,
    Parabolas,
    deviation,
    fit_parabolas,
    relative_pose,
)
from meshclash.motion.swept_filters import (
    Sweep,
    filter_boxes,
    furthest_along,
    make_sweep,
    may_approach,
    moving_triangles,
)

# The earliest contact so far, with its point in the target's frame. `work` counts the pairs of
# nodes that may still be tested before the search returns to Python, so that Ctrl-C can stop it.
IMPACT = np.dtype([("t", np.float64), ("point", np.float64, 3), ("work", np.int64)], align=True)

_MIN_HALF_WIDTH = 2.0**-48  # a shorter interval is never split
_LEVELS = 50

# The intervals that are still to come, the next one last. Each starts where the one before it ends.
# Its list is a range of the rows of `lists`.
_INTERVALS = np.dtype(
    [
        ("ends", np.float64, _LEVELS),
        ("end_poses", np.float64, (_LEVELS, 3, 4)),
        ("first_rows", np.int64, _LEVELS),
        ("last_rows", np.int64, _LEVELS),
    ],
    align=True,
)

# A pair is deferred if it travels more than this share of its size. It affects only the speed.
_MAX_TRAVEL = 0.35
_FACE_WORK = 8  # advancing two faces takes about as long as testing this many pairs of nodes
_ABANDONED = -1


class Side(NamedTuple):
    tree: Tree
    slabs: Singles
    pose: Pose  # as the scene stands
    transform: BvhTransform  # for that pose


class Query(NamedTuple):
    mover: Side
    target: Side
    chain: Chain
    axis: Line  # if the chain is a hinge
    jerk: float
    clearance: float
    accuracy: float  # at least four times the float64 error


class _Interval(NamedTuple):
    middle: float
    half_width: float
    deviation: float
    parabolas: Parabolas
    sweep: Sweep
    hinge: Hinge


@out_of_line
def search(query: Query, t: float, end: float, lists: Indices, impact: Record) -> float:
    """Update `impact` with the first contact from `t` to `end`, if it is earlier.

    Return infinity when that is done. If `impact.work` runs out, return the time to go on from.
    `lists` is room for pairs of child offsets, (n, 2). Too little room only slows the search.
    """
    pending, start, top = stack_array(1, _INTERVALS)[0], t, 0
    lists[0, 0] = lists[0, 1] = ROOT_OFFSET
    pose = relative_pose(query.chain, t)
    _set_end(pending, top, end, relative_pose(query.chain, end))
    pending.first_rows[top], pending.last_rows[top] = 0, 1
    while top >= 0 and t < impact.t:
        if impact.work < 0 and t > start:
            return t
        if impact.t < pending.ends[top]:
            _set_end(pending, top, impact.t, relative_pose(query.chain, impact.t))
        end, end_pose = pending.ends[top], load_pose(pending.end_poses, top)
        first, last = pending.first_rows[top], pending.last_rows[top]
        interval = _make_interval(query, t, end, pose, end_pose)
        deferred_end = _test_list(query, interval, lists, first, last, impact)
        if deferred_end == last:
            t, pose, top = end, end_pose, top - 1
            continue
        if deferred_end != _ABANDONED:
            pending.first_rows[top], pending.last_rows[top] = first, last = last, deferred_end
        top += 1
        _set_end(pending, top, interval.middle, interval.parabolas.middle)
        pending.first_rows[top], pending.last_rows[top] = first, last
    return math.inf


@inlined
def _set_end(pending: Record, index: int, end: float, pose: Pose) -> None:
    pending.ends[index] = end
    store_pose(pending.end_poses, index, pose)


@inlined
def _make_interval(query: Query, start: float, end: float, first: Pose, last: Pose) -> _Interval:
    mover, middle, half_width = query.mover, (start + end) / 2, (end - start) / 2
    parabolas = fit_parabolas(first, relative_pose(query.chain, middle), last)
    transform = make_transform(mover.tree.space, compose(parabolas.middle, mover.pose))
    space = make_pair_space(transform, query.target.transform, ZERO)
    strays, distance = deviation(query.jerk, half_width), query.clearance + query.accuracy
    sweep = make_sweep(space, parabolas, mover.transform.to_world, distance + strays)
    hinge = make_hinge(query.axis, space, transform.to_world.shift, distance)
    return _Interval(middle, half_width, strays, parabolas, sweep, hinge)


@inlined
def _test_list(
    query: Query, interval: _Interval, lists: Indices, first: int, last: int, impact: Record
) -> int:
    """Test the pairs in `lists[first:last]`. Append those that are deferred, and return the end.

    Return `_ABANDONED` if both halves of the interval should start again from the same list. That
    is when there is no more room, or when a contact in the first half makes the second needless.
    """
    a, b, sweep = query.mover, query.target, interval.sweep
    stack, deferred_end = stack_array(1, PAIR_STACK)[0], last
    can_split = interval.half_width > _MIN_HALF_WIDTH
    is_fine = interval.deviation <= query.accuracy / 4 or not can_split
    strays, resolution = interval.deviation / sweep.space.unit, query.accuracy / sweep.space.unit
    for row in range(first, last):
        stack.offsets_a[0], stack.offsets_b[0], top = lists[row, 0], lists[row, 1], 1
        while top:
            top, impact.work = top - 1, impact.work - 1
            _, offset_a, offset_b = entry_at(stack, top)
            if are_leaves(a.tree, b.tree, offset_a, offset_b):
                defer = _test_leaves(query, interval, offset_a, offset_b, is_fine, impact)
                if impact.t <= interval.middle:
                    return _ABANDONED if can_split else last
            else:
                children = descend_larger(a.tree, b.tree, offset_a, offset_b, sweep.space.ratio)
                slabs = slabs_of(a.slabs, b.slabs, children, offset_a, offset_b)
                clear, travel, size = filter_boxes(sweep, children, slabs)
                near = children.present & ~clear
                is_fast = travel + strays > size * _MAX_TRAVEL + resolution
                defer = can_split and bits(near & is_fast) != 0
                if not defer:
                    top = push(stack, top, size, children.offsets_a, children.offsets_b, near)
            if defer:
                if deferred_end == len(lists):
                    return _ABANDONED
                lists[deferred_end, 0], lists[deferred_end, 1] = offset_a, offset_b
                deferred_end += 1
    return deferred_end


@inlined
def _test_leaves(
    query: Query, interval: _Interval, offset_a: int, offset_b: int, is_fine: bool, impact: Record
) -> bool:
    """Filter two leaves' faces, and advance the rest if the interval is fine. Else return true.

    A row is a triangle of b, and a column is one of a. The first filter is along the axis between
    the leaves' centres. Tighter ones run only on the rows that it leaves.
    """
    a, b, sweep = query.mover.tree, query.target.tree, interval.sweep
    leaf_a, leaf_b = leaf_at_offset(a, offset_a), leaf_at_offset(b, offset_b)
    moving = moving_triangles(sweep, leaf_triangles(a.leaves, leaf_a))
    fixed = to_pair_space(sweep.space.b, leaf_triangles(b.leaves, leaf_b), sweep.space.offset)
    boxes = pair_boxes(sweep.space, float64_box_at(a, offset_a), float64_box_at(b, offset_b))
    axis = splat3(unit(boxes.between))
    p, q, r = projections(axis, fixed)
    low_b = least_of(p, q, r)
    high_a = select(filled_lanes(leaf_a), furthest_along(moving, axis), -math.inf)
    rows = bits(filled_lanes(leaf_b) & ~(low_b + least_lane(-high_a) > sweep.cutoff))
    if rows and query.axis.direction != ZERO:
        rows &= rows_within_reach(interval.hinge, moving.middle, filled_lanes(leaf_a), fixed)
    scratch = stack_array(LEAF_WORDS, np.float32)
    store_leaf(scratch, 0, fixed)
    while rows:
        row, rows = lowest_bit(rows), rows & (rows - 1)
        active = filled_lanes(leaf_a) & ~(lane(low_b, row) - high_a > sweep.cutoff)
        triangle = leaf_triangle(scratch, Leaf(0, WIDTH), row)
        columns = bits(may_approach(moving, triangle, active, sweep.cutoff))
        if columns and not is_fine:
            return True
        while columns:
            column, columns = lowest_bit(columns), columns & (columns - 1)
            _advance(query, interval, face_in(a, leaf_a, column), face_in(b, leaf_b, row), impact)
    return False


@inlined
def _advance(query: Query, interval: _Interval, face_a: int, face_b: int, impact: Record) -> None:
    """Advance two faces through the interval, and record their contact if it is the earliest."""
    mover, target, half_width = query.mover, query.target, interval.half_width
    a = map_triangle(mover.pose, face_corners(mover.tree.vertices, mover.tree.faces, face_a))
    b = map_triangle(target.pose, face_corners(target.tree.vertices, target.tree.faces, face_b))
    impact.work -= _FACE_WORK
    floor, reach = query.clearance + query.accuracy / 2, query.clearance + query.accuracy
    limit = lesser((impact.t - interval.middle) / half_width, 1.0)
    s, point = advance_faces(a, interval.parabolas, b, floor, reach, limit)
    if s <= limit:
        impact.t = lesser(interval.middle + s * half_width, impact.t)
        impact.point[0], impact.point[1], impact.point[2] = point
