"""The closest points of two posed meshes' surfaces, by branch and bound.

The gap between two sets along any direction is a lower bound on their distance. So a direction
needs only to be a good guess, and any affine pose will do.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.oriented_slabs import child_slabs, reach_of, slab_at, slabs_of
from meshclash.bvh.distance.pair_space import (
    PROJECTION_ERROR,
    BoxPair,
    PairSpace,
    axis_in_frame,
    make_pair_space,
    pair_boxes,
    reach_along,
    to_pair_space,
)
from meshclash.bvh.distance.traversal import (
    PAIR_STACK_SIZE,
    Children,
    PairStack,
    are_leaves,
    corners_at,
    entry_at,
    face_in,
    open_larger,
    push,
    push_roots,
    take_least,
)
from meshclash.bvh.distance.triangle_triangle import edge_bounds, face_gap, lengths, rough_bounds
from meshclash.bvh.layout import (
    LEAF_WORDS,
    Leaf,
    Tree,
    child_ref_at,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangle,
    leaf_triangles,
    open_tree,
    store_leaf,
)
from meshclash.bvh.sat_filters import projections
from meshclash.bvh.transform import make_transform, map_triangle
from meshclash.kernel.arrays import Floats, Record, Records, Singles
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import (
    Triangles,
    Vectors,
    dots,
    greatest_of,
    least_lane,
)
from meshclash.kernel.lanes import WIDTH, Lanes, bits, lane, maximum, select
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, load_pose, map_transposed, map_vector
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Vec3,
    absolute,
    add,
    along,
    dot,
    negated,
    row_of,
    sub,
    unit,
)

# Beyond the bound, the distance is infinite, the points are NaN and the faces -1.
DISTANCE_ROW = np.dtype(
    [
        ("distance", np.float64),
        ("point_a", np.float64, 3),
        ("point_b", np.float64, 3),
        ("face_a", np.int64),
        ("face_b", np.int64),
    ]
)

_CHUNK = 8
_FAR = 8.0  # on a stage, no two points are this far apart


class ClosestPair(NamedTuple):
    distance: float
    point_a: Vec3
    point_b: Vec3
    face_a: int
    face_b: int


class _Query(NamedTuple):
    a: Tree
    b: Tree
    slabs_a: Singles
    slabs_b: Singles
    pose_a: Pose
    pose_b: Pose
    stage: PairSpace
    cosines: Pose  # the magnitudes of those between a's axes, by row, and b's


def distances_between(
    handle_a: Records, handle_b: Records, poses_a: Floats, poses_b: Floats, bound: float = math.inf
) -> Records:
    """A `DISTANCE_ROW` for each pose, if it is at most `bound`. It is 0 exactly when the surfaces meet.

    Each stack of poses has a row for each pose, or one row for all. Nothing is checked.
    """
    gaps = np.empty(len(poses_b) if len(poses_a) == 1 else len(poses_a), DISTANCE_ROW)
    trees = handle_a, handle_b, slabs_of(handle_a), slabs_of(handle_b)
    arguments = *trees, poses_a, poses_b, math.nextafter(bound, math.inf), gaps
    run_chunks(lambda start, stop: _find_gaps(*arguments, start, stop), len(gaps), _CHUNK)
    return gaps


@inlined
def store_distance(row: Record, nearest: ClosestPair) -> None:
    row.distance = nearest.distance
    row.face_a, row.face_b = nearest.face_a, nearest.face_b
    for axis in range(3):
        row.point_a[axis], row.point_b[axis] = nearest.point_a[axis], nearest.point_b[axis]


@kernel
def _find_gaps(
    handle_a: Records,
    handle_b: Records,
    slabs_a: Singles,
    slabs_b: Singles,
    poses_a: Floats,
    poses_b: Floats,
    bound: float,
    gaps: Records,
    start: int,
    stop: int,
) -> None:
    a, b = open_tree(handle_a[0]), open_tree(handle_b[0])
    for row in range(start, stop):
        pose_a = load_pose(poses_a, row_of(poses_a, row))
        pose_b = load_pose(poses_b, row_of(poses_b, row))
        best = ClosestPair(bound, NOWHERE, NOWHERE, -1, -1)
        if len(a.faces) and len(b.faces):
            stage = make_pair_space(
                make_transform(a.space, pose_a), make_transform(b.space, pose_b), ZERO
            )
            query = _Query(a, b, slabs_a, slabs_b, pose_a, pose_b, stage, _cosines(stage))
            best = _search(query, best)
        store_distance(gaps[row], best)
        gaps[row].distance = best.distance if best.face_a >= 0 else math.inf


@inlined
def _search(query: _Query, best: ClosestPair) -> ClosestPair:
    a, b, stage = query.a, query.b, query.stage
    frontier = PairStack(
        stack_array(PAIR_STACK_SIZE, np.float32),
        stack_array(PAIR_STACK_SIZE, np.int32),
        stack_array(PAIR_STACK_SIZE, np.int32),
    )
    scratch = stack_array(LEAF_WORDS, np.float32)
    top, limit = push_roots(frontier), _limit(stage, best)
    while top and best.distance > 0.0:
        top -= 1
        bound, place_a, place_b = entry_at(frontier, top)
        # Far apart, float32 cannot tell one pair from another.
        if bound > limit - 2 * PROJECTION_ERROR and (
            bound > limit or _precise_bound(query, place_a, place_b) > limit - PROJECTION_ERROR
        ):
            continue
        if are_leaves(a, b, place_a, place_b):
            best = _search_leaves(query, place_a, place_b, scratch, best)
            limit = _limit(stage, best)
            continue
        children = open_larger(a, b, place_a, place_b, stage.ratio)
        bounds = _child_bounds(query, children, place_a, place_b)
        near = children.present & (bounds <= limit)
        top = push(frontier, top, bounds, children.places_a, children.places_b, near)
    return best


@inlined
def _limit(stage: PairSpace, best: ClosestPair) -> float:
    """A pair whose float32 bound exceeds this holds nothing as near as `best`."""
    return best.distance / stage.unit + stage.error_bound + PROJECTION_ERROR


@inlined
def _child_bounds(query: _Query, children: Children, place_a: int, place_b: int) -> Lanes:
    if children.of_a:
        slabs = child_slabs(query.slabs_a, children.node), slab_at(query.slabs_b, place_b)
    else:
        slabs = slab_at(query.slabs_a, place_a), child_slabs(query.slabs_b, children.node)
    stage = query.stage
    boxes = pair_boxes(stage, children.boxes_a, children.boxes_b)
    axis = _direction(query, boxes)
    reach = reach_of(children.boxes_a, slabs[0], axis_in_frame(stage.a, axis))
    reach += reach_of(children.boxes_b, slabs[1], axis_in_frame(stage.b, negated(axis)))
    return maximum((dots(axis, boxes.between) - reach) / lengths(axis), -_FAR)


@inlined
def _precise_bound(query: _Query, place_a: int, place_b: int) -> float:
    boxes = pair_boxes(query.stage, corners_at(query.a, place_a), corners_at(query.b, place_b))
    axis = unit(_direction(query, boxes))
    return float(dot(axis, boxes.between) - reach_along(query.stage, boxes, axis))


@inlined
def _direction(query: _Query, boxes: BoxPair) -> Vectors:
    """From a's box to b's: the sum of their gaps along all six axes.

    A little of the line between the centres puts boxes that overlap in order.
    """
    axes_a, axes_b = query.stage.a.axes, query.stage.b.axes
    reach_a = add(boxes.half_a, map_vector(query.cosines, boxes.half_b))
    reach_b = add(boxes.half_b, map_transposed(query.cosines, boxes.half_a))
    gaps_a = map_transposed(axes_a, _excess(map_vector(axes_a, boxes.between), reach_a))
    gaps_b = map_transposed(axes_b, _excess(map_vector(axes_b, boxes.between), reach_b))
    return along(add(gaps_a, gaps_b), boxes.between, 2.0**-10)


@inlined
def _excess(vector: Vectors, reach: Vectors) -> Vectors:
    """What is left of a vector beyond a box about the origin."""
    return along(vector, sub(absolute(add(vector, reach)), absolute(sub(vector, reach))), -0.5)


@inlined
def _cosines(stage: PairSpace) -> Pose:
    (x, y, z, _), axes = stage.a.axes, stage.b.axes
    rows = map_vector(axes, x), map_vector(axes, y), map_vector(axes, z)
    return Pose(absolute(rows[0]), absolute(rows[1]), absolute(rows[2]), ZERO)


@inlined
def _search_leaves(
    query: _Query, place_a: int, place_b: int, scratch: Singles, best: ClosestPair
) -> ClosestPair:
    """The faces that reach farthest toward the other leaf go first."""
    a, b, stage = query.a, query.b, query.stage
    leaf_a, leaf_b = (
        leaf_at(child_ref_at(a.child_refs, place_a)),
        leaf_at(child_ref_at(b.child_refs, place_b)),
    )
    triangles_a = to_pair_space(stage.a, leaf_triangles(a.leaves, leaf_a), ZERO)
    triangles_b = to_pair_space(stage.b, leaf_triangles(b.leaves, leaf_b), stage.offset)
    axis = unit(pair_boxes(stage, corners_at(a, place_a), corners_at(b, place_b)).between)
    tops, bottoms = _top(triangles_a, axis), -_top(triangles_b, negated(axis))
    row_bounds, rows = (
        least_lane(select(filled_lanes(leaf_b), bottoms, _FAR)) - tops,
        filled_lanes(leaf_a),
    )
    store_leaf(scratch, 0, triangles_a)
    while bits(rows & (row_bounds <= _limit(stage, best))):
        row, rows = take_least(row_bounds, rows)
        triangle = leaf_triangle(scratch, Leaf(0, WIDTH), row)
        bounds = maximum(rough_bounds(triangle, triangles_b), bottoms - lane(tops, row))
        columns = filled_lanes(leaf_b)
        if bits(columns & (bounds <= _limit(stage, best))):
            bounds = maximum(edge_bounds(triangle, triangles_b), bounds)
        while bits(columns & (bounds <= _limit(stage, best))):
            column, columns = take_least(bounds, columns)
            best = _try_faces(query, face_in(a, leaf_a, row), face_in(b, leaf_b, column), best)
    return best


@inlined
def _top(triangles: Triangles, axis: Vec3) -> Lanes:
    first, second, third = projections(axis, triangles)
    return greatest_of(first, second, third)


@inlined
def _try_faces(query: _Query, face_a: int, face_b: int, best: ClosestPair) -> ClosestPair:
    a = map_triangle(query.pose_a, face_corners(query.a.vertices, query.a.faces, face_a))
    b = map_triangle(query.pose_b, face_corners(query.b.vertices, query.b.faces, face_b))
    distance, point_a, point_b = face_gap(a, b, best.distance)
    return (
        ClosestPair(distance, point_a, point_b, face_a, face_b)
        if distance < best.distance
        else best
    )
