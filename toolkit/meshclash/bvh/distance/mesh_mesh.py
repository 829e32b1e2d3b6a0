"""The distance between two posed meshes' surfaces and its witness points, by branch and bound.

The traversal is that of PQP (Larsen, Gottschalk, Lin and Manocha 1999): visit the nearest pair of
nodes first, and skip a pair whose lower bound exceeds the best distance so far.

Each lower bound is the separation of two sets' projections on one axis. That is valid for any axis,
so the axis only has to be a good guess, and the poses may scale and shear. The bounds are computed
in float32 in a `PairSpace`. The faces that they cannot rule out are measured in float64, in world
space. `margins/distance.py` derives the margins.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.box_box import axis_cosines, guess_axis, slab_bounds, slabs_of
from meshclash.bvh.distance.oriented_pairs import oriented_lower_bounds, oriented_pairs
from meshclash.bvh.distance.pair_space import (
    BoxPair,
    PairSpace,
    make_pair_space,
    pair_boxes,
    radii_along,
    to_pair_space,
)
from meshclash.bvh.distance.traversal import (
    PAIR_STACK,
    ChildPairs,
    are_leaves,
    descend_larger,
    entry_at,
    face_in,
    float64_box_at,
    push,
    push_roots,
    take_least,
)
from meshclash.bvh.distance.triangle_triangle import (
    edge_lower_bounds,
    face_lower_bounds,
    triangle_distance,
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
from meshclash.bvh.margins.distance import PROJECTION_ERROR
from meshclash.bvh.oriented.boxes import either_is_oriented
from meshclash.bvh.sat_filters import projections
from meshclash.bvh.transform import make_transform, map_triangle
from meshclash.kernel.arrays import Floats, Record, Records, Singles
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import Triangles, greatest_of, least_lane
from meshclash.kernel.lanes import WIDTH, Lanes, bits, lane, maximum, select
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, load_pose
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Vec3,
    dot,
    negated,
    row_of,
    sub,
    unit,
)

# If nothing is within the bound, the distance is infinite, the points are NaN and the faces are -1.
DISTANCE_ROW = np.dtype(
    [
        ("distance", np.float64),
        ("point_a", np.float64, 3),
        ("point_b", np.float64, 3),
        ("face_a", np.int64),
        ("face_b", np.int64),
    ]
)

_FAR = 8.0  # more than any distance in a pair space


class ClosestPair(NamedTuple):
    """A distance with its witness points, and the faces that they lie on."""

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
    space: PairSpace
    cosines: Pose
    enough: float  # the search ends at a distance of this or less


@inlined
def store_distance(row: Record, closest: ClosestPair) -> None:
    row.distance = closest.distance
    row.face_a, row.face_b = closest.face_a, closest.face_b
    for axis in range(3):
        row.point_a[axis], row.point_b[axis] = closest.point_a[axis], closest.point_b[axis]


@kernel
def find_distances(
    handle_a: Records,
    handle_b: Records,
    slabs_a: Singles,
    slabs_b: Singles,
    poses_a: Floats,
    poses_b: Floats,
    bound: float,
    enough: float,
    rows: Records,
    start: int,
    stop: int,
) -> None:
    """Fill `rows[start:stop]` with the closest pair at each pose, if it is nearer than `bound`."""
    trees = open_tree(handle_a[0]), open_tree(handle_b[0])
    for row in range(start, stop):
        poses = load_pose(poses_a, row_of(poses_a, row)), load_pose(poses_b, row_of(poses_b, row))
        best = closest_at_poses(trees, (slabs_a, slabs_b), poses, bound, enough)
        store_distance(rows[row], best)
        rows[row].distance = best.distance if best.face_a >= 0 else math.inf


@inlined
def closest_at_poses(
    trees: tuple[Tree, Tree],
    slabs: tuple[Singles, Singles],
    poses: tuple[Pose, Pose],
    bound: float,
    enough: float,
) -> ClosestPair:
    """Return the closest pair of faces. If none is nearer than `bound`, the faces are -1.

    The first pair within `enough`, which must be under `bound`, counts as the closest.
    """
    (a, b), (pose_a, pose_b) = trees, poses
    best = ClosestPair(bound, NOWHERE, NOWHERE, -1, -1)
    if not (len(a.faces) and len(b.faces)):
        return best
    space = make_pair_space(make_transform(a.space, pose_a), make_transform(b.space, pose_b), ZERO)
    query = _Query(a, b, slabs[0], slabs[1], pose_a, pose_b, space, axis_cosines(space), enough)
    return _search(query, best)


@inlined
def _search(query: _Query, best: ClosestPair) -> ClosestPair:
    a, b, space = query.a, query.b, query.space
    stack = stack_array(1, PAIR_STACK)[0]
    scratch = stack_array(LEAF_WORDS, np.float32)
    top, cutoff = push_roots(stack), _cutoff(query, best)
    while top and best.distance > query.enough:
        top -= 1
        bound, offset_a, offset_b = entry_at(stack, top)
        # When the meshes are far apart, all bounds are within float32's error of the cutoff. Such
        # a bound is computed again in float64, and then needs no `PROJECTION_ERROR`.
        if bound > cutoff - 2 * PROJECTION_ERROR and (
            bound > cutoff or _float64_bound(query, offset_a, offset_b) > cutoff - PROJECTION_ERROR
        ):
            continue
        if are_leaves(a, b, offset_a, offset_b):
            best = _search_leaves(query, offset_a, offset_b, scratch, best)
            cutoff = _cutoff(query, best)
            continue
        children = descend_larger(a, b, offset_a, offset_b, space.ratio)
        bounds = _child_bounds(query, children, offset_a, offset_b, best)
        near = children.present & (bounds <= cutoff)
        top = push(stack, top, bounds, children.offsets_a, children.offsets_b, near)
    return best


@inlined
def _cutoff(query: _Query, best: ClosestPair) -> float:
    """Return the float32 lower bound above which a pair holds nothing as near as `best`."""
    cutoff = best.distance / query.space.unit + query.space.error_bound + PROJECTION_ERROR
    return cutoff if best.distance > query.enough else -math.inf


@inlined
def _child_bounds(
    query: _Query, children: ChildPairs, offset_a: int, offset_b: int, best: ClosestPair
) -> Lanes:
    """Return a lower bound on the distance of each of eight pairs of children."""
    slabs = slabs_of(query.slabs_a, query.slabs_b, children, offset_a, offset_b)
    boxes = children.boxes_a, children.boxes_b
    mapped = pair_boxes(query.space, boxes[0], boxes[1])
    axis = guess_axis(query.space, query.cosines, mapped)
    bounds = slab_bounds(query.space, boxes, slabs, mapped.between, axis)
    if either_is_oriented(query.a, query.b):
        a, b = oriented_pairs(query.a, query.b, query.space, children)
        # Between convex parts, the direction of the shortest distance rules out all other pairs.
        hint = unit(sub(best.point_b, best.point_a))
        bounds = maximum(oriented_lower_bounds(a, b, hint), bounds)
    return maximum(bounds, -_FAR)  # a NaN must not prune


@inlined
def _float64_bound(query: _Query, offset_a: int, offset_b: int) -> float:
    """Return a lower bound for one pair from its boxes alone."""
    boxes = _float64_boxes(query, offset_a, offset_b)
    axis = unit(guess_axis(query.space, query.cosines, boxes))
    return float(dot(axis, boxes.between) - radii_along(query.space, boxes, axis))


@inlined
def _float64_boxes(query: _Query, offset_a: int, offset_b: int) -> BoxPair:
    box_a, box_b = float64_box_at(query.a, offset_a), float64_box_at(query.b, offset_b)
    return pair_boxes(query.space, box_a, box_b)


@inlined
def _search_leaves(
    query: _Query, offset_a: int, offset_b: int, scratch: Singles, best: ClosestPair
) -> ClosestPair:
    """Search the face pairs of two leaves, in the order of their lower bounds.

    A row is a triangle of a, and a column is one of b. The first bounds are taken along the axis
    between the leaves' centres. Tighter ones are computed only for the rows that those leave.
    """
    a, b, space = query.a, query.b, query.space
    leaf_a = leaf_at_offset(a, offset_a)
    leaf_b = leaf_at_offset(b, offset_b)
    triangles_a = to_pair_space(space.a, leaf_triangles(a.leaves, leaf_a), ZERO)
    triangles_b = to_pair_space(space.b, leaf_triangles(b.leaves, leaf_b), space.offset)
    axis = unit(_float64_boxes(query, offset_a, offset_b).between)
    max_a, min_b = _max_along(triangles_a, axis), -_max_along(triangles_b, negated(axis))
    row_bounds = least_lane(select(filled_lanes(leaf_b), min_b, _FAR)) - max_a
    rows = filled_lanes(leaf_a)
    store_leaf(scratch, 0, triangles_a)
    while bits(rows & (row_bounds <= _cutoff(query, best))):
        row, rows = take_least(row_bounds, rows)
        triangle = leaf_triangle(scratch, Leaf(0, WIDTH), row)
        bounds = maximum(face_lower_bounds(triangle, triangles_b), min_b - lane(max_a, row))
        columns = filled_lanes(leaf_b)
        if bits(columns & (bounds <= _cutoff(query, best))):
            bounds = maximum(edge_lower_bounds(triangle, triangles_b), bounds)
        while bits(columns & (bounds <= _cutoff(query, best))):
            column, columns = take_least(bounds, columns)
            best = _measure_faces(query, face_in(a, leaf_a, row), face_in(b, leaf_b, column), best)
    return best


@inlined
def _max_along(triangles: Triangles, axis: Vec3) -> Lanes:
    first, second, third = projections(axis, triangles)
    return greatest_of(first, second, third)


@inlined
def _measure_faces(query: _Query, face_a: int, face_b: int, best: ClosestPair) -> ClosestPair:
    """Measure two faces in world space, and return the closer of that pair and `best`."""
    a = map_triangle(query.pose_a, face_corners(query.a.vertices, query.a.faces, face_a))
    b = map_triangle(query.pose_b, face_corners(query.b.vertices, query.b.faces, face_b))
    distance, point_a, point_b = triangle_distance(a, b, best.distance)
    if distance < best.distance:
        return ClosestPair(distance, point_a, point_b, face_a, face_b)
    return best
