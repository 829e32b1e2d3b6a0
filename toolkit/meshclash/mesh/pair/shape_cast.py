"""The time of impact of a mesh that moves in a straight line against a fixed mesh.

The two BVHs are traversed by branch and bound, earliest pair first. The swept separating axis test
(`bvh/distance/swept_sat.py`) gives each pair of boxes or triangles a lower bound on its time of
impact. The pairs of faces that remain are cast by GJK, in world space, and the earliest wins.

Time is measured as the distance travelled. Results are accurate to GJK's tolerance.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.oriented_pairs import oriented_pairs
from meshclash.bvh.distance.pair_space import PairSpace, make_pair_space, pair_boxes, to_pair_space
from meshclash.bvh.distance.swept_sat import (
    Motion,
    box_toi_interval,
    oriented_toi_interval,
    triangle_toi_interval,
)
from meshclash.bvh.distance.traversal import (
    PAIR_STACK,
    are_leaves,
    descend_larger,
    entry_at,
    face_in,
    push,
    push_roots,
)
from meshclash.bvh.layout import (
    LEAF_WORDS,
    Leaf,
    Tree,
    face_corners,
    filled_lanes,
    leaf_at_offset,
    leaf_triangle,
    leaf_triangles,
    open_tree,
    store_leaf,
)
from meshclash.bvh.margins.distance import PLANE_ERROR, sweep_margin
from meshclash.bvh.oriented.boxes import either_is_oriented
from meshclash.bvh.transform import infinity_norm, make_transform, map_triangle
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

_PARALLEL = math.cos(1e-5)  # normals within this angle, in radians, count as the same
_MAX_DISTANCE = 2.0  # in a pair space, points of the two meshes are at most sqrt(3) apart


class _Query(NamedTuple):
    a: Tree
    b: Tree
    pose_a: Pose
    pose_b: Pose
    move: Vec3
    tolerance: float
    head_start: float  # how far a has already travelled in the pair space, in world units
    space: PairSpace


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
    """Cast mesh a along `moves`, and update `impacts[start:stop]`, which must begin as misses."""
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
    """Cast a against b, just far enough to find a contact that ties with the best so far."""
    return cast(a, b, move, tolerance, best.distance + 2 * tolerance)


@inlined
def snap_normal(impact: TimeOfImpact, face: Triangle) -> TimeOfImpact:
    """Replace the contact normal by the face's normal if the two are nearly parallel.

    GJK's normal is the direction between two nearly equal points, so it is noisy.
    """
    normal = _normal_of(face)
    cosine = dot(impact.normal, normal)
    if abs(cosine) > _PARALLEL:
        normal = scaled(normal, math.copysign(1.0, cosine))
        return TimeOfImpact(impact.distance, impact.point, normal)
    return impact


@inlined
def keep_earlier(best: Record, impact: TimeOfImpact, move: Vec3, tolerance: float) -> None:
    """Update `best` with a contact that is earlier, or simultaneous and more oblique.

    Among simultaneous contacts, the one that closes most slowly was the closest just before the
    impact, so its normal is that of the whole shape. The others may come from an internal edge of a
    flat surface.
    """
    if impact.distance == math.inf:
        return
    normal = best.normal[0], best.normal[1], best.normal[2]
    more_oblique = dot(impact.normal, move) > dot(normal, move)
    if more_oblique or impact.distance == 0.0 or impact.distance < best.distance - tolerance:
        for axis in range(3):
            best.point[axis], best.normal[axis] = impact.point[axis], impact.normal[axis]
    best.distance = lesser(best.distance, impact.distance)  # a NaN from a failed cast is kept


@inlined
def _prepare(a: Tree, b: Tree, pose_a: Pose, pose_b: Pose, move: Vec3, tolerance: float) -> _Query:
    """Set up the pair space where a first comes near b, so a long approach costs no precision."""
    transform_a, transform_b = make_transform(a.space, pose_a), make_transform(b.space, pose_b)
    size_a, size_b = infinity_norm(transform_a.to_world), infinity_norm(transform_b.to_world)
    if tolerance < 0.0:
        tolerance = default_tolerance(size_a, size_b)
    direction = normalised(move)
    between = sub(transform_b.to_world.shift, transform_a.to_world.shift)
    head_start = greater(dot(between, direction) - 2 * (size_a + size_b + tolerance), 0.0)
    space = make_pair_space(transform_a, transform_b, scaled(direction, head_start))
    return _Query(a, b, pose_a, pose_b, move, tolerance, head_start, space)


@inlined
def _search(query: _Query, best: Record) -> None:
    a, b, space = query.a, query.b, query.space
    stack = stack_array(1, PAIR_STACK)[0]
    scratch = stack_array(LEAF_WORDS, np.float32)
    top, motion = push_roots(stack), _remaining_motion(query, best)
    while top and best.distance > 0.0:
        top -= 1
        bound, offset_a, offset_b = entry_at(stack, top)
        if bound > motion.travel:
            continue
        if are_leaves(a, b, offset_a, offset_b):
            _search_leaves(query, offset_a, offset_b, scratch, motion, best)
            motion = _remaining_motion(query, best)
            continue
        children = descend_larger(a, b, offset_a, offset_b, space.ratio)
        boxes = pair_boxes(space, children.boxes_a, children.boxes_b)
        interval = box_toi_interval(space, boxes, motion)
        if either_is_oriented(a, b):
            oriented_a, oriented_b = oriented_pairs(a, b, space, children)
            interval = oriented_toi_interval(interval, oriented_a, oriented_b, motion)
        may_touch = children.present & (interval.enter <= interval.exit)
        top = push(stack, top, interval.enter, children.offsets_a, children.offsets_b, may_touch)


@inlined
def _remaining_motion(query: _Query, best: Record) -> Motion:
    """Return the motion in the pair space, up to the best impact so far."""
    direction, space = normalised(query.move), query.space
    travel = (lesser(dot(query.move, direction), best.distance) - query.head_start) / space.unit
    margin = sweep_margin(space.error_bound, query.tolerance / space.unit)
    return Motion(direction, lesser(travel, _MAX_DISTANCE) + margin, margin)


@inlined
def _search_leaves(
    query: _Query, offset_a: int, offset_b: int, scratch: Singles, motion: Motion, best: Record
) -> None:
    a, b, space = query.a, query.b, query.space
    leaf_a = leaf_at_offset(a, offset_a)
    leaf_b = leaf_at_offset(b, offset_b)
    store_leaf(scratch, 0, to_pair_space(space.a, leaf_triangles(a.leaves, leaf_a), ZERO))
    triangles_b = to_pair_space(space.b, leaf_triangles(b.leaves, leaf_b), space.offset)
    for row in range(leaf_a.size):
        triangle = leaf_triangle(scratch, Leaf(0, WIDTH), row)
        interval = triangle_toi_interval(triangle, triangles_b, motion)
        columns = bits(filled_lanes(leaf_b) & (interval.enter <= interval.exit))
        while columns:
            column, columns = lowest_bit(columns), columns & (columns - 1)
            _cast_faces(query, face_in(a, leaf_a, row), face_in(b, leaf_b, column), best)


@inlined
def _stays_clear(query: _Query, a: Triangle, b: Triangle) -> bool:
    """Test in float64 whether a stays on one side of b's plane for the whole move.

    This spares GJK the faces that slide past each other too closely for float32 to separate.
    """
    error_bound = PLANE_ERROR * (query.head_start + _MAX_DISTANCE * query.space.unit)
    return _least_separation(_normal_of(b), a, b, query.move) > 2 * query.tolerance + error_bound


@inlined
def _least_separation(axis: Vec3, a: Triangle, b: Triangle, move: Vec3) -> float:
    """Return the least separation of the faces' projections on an axis while a moves."""
    projected_a, projected_b = _project(axis, a, b[0]), _project(axis, b, b[0])
    shift = dot(axis, move)
    above = min(projected_a) + lesser(shift, 0.0) - max(projected_b)
    below = min(projected_b) - max(projected_a) - greater(shift, 0.0)
    return greater(above, below)


@inlined
def _project(axis: Vec3, face: Triangle, origin: Vec3) -> Vec3:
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
        keep_earlier(best, snap_normal(snap_normal(impact, a), b), query.move, query.tolerance)
