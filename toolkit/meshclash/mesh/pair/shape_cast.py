"""The first contact of a moving mesh with another: the earliest GJK cast of any two faces."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.pair_space import (
    PROJECTION_ERROR,
    PairSpace,
    make_pair_space,
    pair_boxes,
    to_pair_space,
)
from meshclash.bvh.distance.swept_sat import Motion, box_toi_interval, triangle_toi_interval
from meshclash.bvh.distance.traversal import (
    PAIR_STACK_SIZE,
    PairStack,
    are_leaves,
    entry_at,
    face_in,
    open_larger,
    push,
    push_roots,
)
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
from meshclash.bvh.transform import MAP_ERROR, infinity_norm, make_transform, map_triangle
from meshclash.convex.bodies import Body, default_tolerance, triangle_body
from meshclash.convex.casts import TimeOfImpact, cast
from meshclash.convex.support import normalised
from meshclash.geometry.triangle_triangle import is_degenerate
from meshclash.kernel.arrays import Floats, Record, Records, Singles
from meshclash.kernel.instructions import lowest_bit
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lanes import WIDTH, bits
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, load_pose
from meshclash.kernel.vectors import (
    ZERO,
    Triangle,
    Vec3,
    cross,
    dot,
    greater,
    lesser,
    load3,
    row_of,
    scaled,
    sub,
)

IMPACT = np.dtype([("distance", np.float64), ("point", np.float64, 3), ("normal", np.float64, 3)])

_PARALLEL = math.cos(1e-5)
_PAST_EVERYTHING = 2.0  # on a stage, no point of one mesh is this far from a point of the other


class _Query(NamedTuple):
    a: Tree
    b: Tree
    pose_a: Pose
    pose_b: Pose
    move: Vec3
    tolerance: float
    head_start: float  # how far a has come where the stage is set, in world units
    stage: PairSpace


@kernel
def sweep_meshes(
    handle_a: Records,
    handle_b: Records,
    poses_a: Floats,
    poses_b: Floats,
    moves: Floats,
    tolerance: float,
    impacts: Records,
    start: int,
    stop: int,
) -> None:
    """Improve on `impacts`, which begin as misses."""
    a, b = open_tree(handle_a[0]), open_tree(handle_b[0])
    if not (len(a.faces) and len(b.faces)):
        return
    for row in range(start, stop):
        pose_a = load_pose(poses_a, row_of(poses_a, row))
        pose_b = load_pose(poses_b, row_of(poses_b, row))
        move = load3(moves, row_of(moves, row))
        _search(_prepare(a, b, pose_a, pose_b, move, tolerance), impacts[row])


@out_of_line
def cast_within(a: Body, b: Body, move: Vec3, tolerance: float, best: Record) -> TimeOfImpact:
    """`cast`, as far as is needed to find a contact that ties with the best so far."""
    return cast(a, b, move, tolerance, best.distance + 2 * tolerance)


@inlined
def sharpened(impact: TimeOfImpact, face: Triangle) -> TimeOfImpact:
    """GJK takes a normal from a tiny gap, so it is noisy. If it is nearly a face's, it is that."""
    normal = _normal_of(face)
    cosine = dot(impact.normal, normal)
    if abs(cosine) > _PARALLEL:
        return TimeOfImpact(
            impact.distance, impact.point, scaled(normal, math.copysign(1.0, cosine))
        )
    return impact


@inlined
def keep_earlier(best: Record, impact: TimeOfImpact, move: Vec3, tolerance: float) -> None:
    """Of contacts at one time, the most oblique was the nearest just before. Its normal is the
    whole shape's; the others may belong to an edge within a flat surface."""
    if impact.distance == math.inf:
        return
    normal = best.normal[0], best.normal[1], best.normal[2]
    more_oblique = dot(impact.normal, move) > dot(normal, move)
    if more_oblique or impact.distance == 0.0 or impact.distance < best.distance - tolerance:
        for axis in range(3):
            best.point[axis], best.normal[axis] = impact.point[axis], impact.normal[axis]
    best.distance = lesser(best.distance, impact.distance)  # which passes a NaN on


@inlined
def _prepare(a: Tree, b: Tree, pose_a: Pose, pose_b: Pose, move: Vec3, tolerance: float) -> _Query:
    """The stage is set where a first comes near, so that float32 need not span the approach."""
    transform_a, transform_b = make_transform(a.space, pose_a), make_transform(b.space, pose_b)
    size_a, size_b = infinity_norm(transform_a.to_world), infinity_norm(transform_b.to_world)
    if tolerance < 0.0:
        tolerance = default_tolerance(size_a, size_b)
    heading, between = normalised(move), sub(transform_b.to_world.shift, transform_a.to_world.shift)
    head_start = greater(dot(between, heading) - 2 * (size_a + size_b + tolerance), 0.0)
    stage = make_pair_space(transform_a, transform_b, scaled(heading, head_start))
    return _Query(a, b, pose_a, pose_b, move, tolerance, head_start, stage)


@inlined
def _search(query: _Query, best: Record) -> None:
    a, b, stage = query.a, query.b, query.stage
    frontier = PairStack(
        stack_array(PAIR_STACK_SIZE, np.float32),
        stack_array(PAIR_STACK_SIZE, np.int32),
        stack_array(PAIR_STACK_SIZE, np.int32),
    )
    scratch = stack_array(LEAF_WORDS, np.float32)
    top, course = push_roots(frontier), _course(query, best)
    while top and best.distance > 0.0:
        top -= 1
        bound, place_a, place_b = entry_at(frontier, top)
        if bound > course.travel:
            continue
        if are_leaves(a, b, place_a, place_b):
            _search_leaves(query, place_a, place_b, scratch, course, best)
            course = _course(query, best)
            continue
        children = open_larger(a, b, place_a, place_b, stage.ratio)
        window = box_toi_interval(
            stage, pair_boxes(stage, children.boxes_a, children.boxes_b), course
        )
        met = children.present & (window.enter <= window.exit)
        top = push(frontier, top, window.enter, children.places_a, children.places_b, met)


@inlined
def _course(query: _Query, best: Record) -> Motion:
    heading, stage = normalised(query.move), query.stage
    travel = (lesser(dot(query.move, heading), best.distance) - query.head_start) / stage.unit
    error_bound = (
        PROJECTION_ERROR + stage.error_bound
    ) / 4 + query.tolerance / stage.unit  # a margin is five
    return Motion(heading, lesser(travel, _PAST_EVERYTHING) + error_bound, error_bound)


@inlined
def _search_leaves(
    query: _Query, place_a: int, place_b: int, scratch: Singles, course: Motion, best: Record
) -> None:
    a, b, stage = query.a, query.b, query.stage
    leaf_a, leaf_b = (
        leaf_at(child_ref_at(a.child_refs, place_a)),
        leaf_at(child_ref_at(b.child_refs, place_b)),
    )
    store_leaf(scratch, 0, to_pair_space(stage.a, leaf_triangles(a.leaves, leaf_a), ZERO))
    triangles_b = to_pair_space(stage.b, leaf_triangles(b.leaves, leaf_b), stage.offset)
    for row in range(leaf_a.size):
        window = triangle_toi_interval(
            leaf_triangle(scratch, Leaf(0, WIDTH), row), triangles_b, course
        )
        columns = bits(filled_lanes(leaf_b) & (window.enter <= window.exit))
        while columns:
            column, columns = lowest_bit(columns), columns & (columns - 1)
            _cast_faces(query, face_in(a, leaf_a, row), face_in(b, leaf_b, column), best)


@inlined
def _stays_clear(query: _Query, a: Triangle, b: Triangle) -> bool:
    """Whether a stays to one side of b. Faces that slide past closely are too fine for float32."""
    axis = _normal_of(b)
    heights_a, heights_b = _heights(axis, a, b[0]), _heights(axis, b, b[0])
    rise = dot(axis, query.move)
    above = min(heights_a) + lesser(rise, 0.0) - max(heights_b)
    below = min(heights_b) - max(heights_a) - greater(rise, 0.0)
    rounding = MAP_ERROR * (query.head_start + _PAST_EVERYTHING * query.stage.unit)
    return greater(above, below) > 2 * query.tolerance + rounding


@inlined
def _heights(axis: Vec3, face: Triangle, origin: Vec3) -> Vec3:
    p, q, r = face
    return dot(axis, sub(p, origin)), dot(axis, sub(q, origin)), dot(axis, sub(r, origin))


@inlined
def _normal_of(face: Triangle) -> Vec3:
    return normalised(cross(sub(face[1], face[0]), sub(face[2], face[0])))


@inlined
def _cast_faces(query: _Query, face_a: int, face_b: int, best: Record) -> None:
    a = map_triangle(query.pose_a, face_corners(query.a.vertices, query.a.faces, face_a))
    b = map_triangle(query.pose_b, face_corners(query.b.vertices, query.b.faces, face_b))
    if not (_stays_clear(query, a, b) or is_degenerate(a) or is_degenerate(b)):
        mover, target = triangle_body(a[0], a[1], a[2]), triangle_body(b[0], b[1], b[2])
        impact = cast_within(mover, target, query.move, query.tolerance, best)
        keep_earlier(best, sharpened(sharpened(impact, a), b), query.move, query.tolerance)
