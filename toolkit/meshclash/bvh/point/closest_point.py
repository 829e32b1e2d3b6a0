"""The closest point on a posed mesh to a query point, by branch and bound on its BVH.

From compiled code:

    metric = pose_metric(handle, pose)  # once for each pose
    found = closest_face(handle, metric, point, limit, hint, any_face)

The search is depth first, nearest child first. It skips boxes and faces whose float32 lower bounds
(`lower_bounds.py`) exceed the best distance so far. Those are computed in *query space*: local
space, moved so that the query point is the origin, weighted along each axis for the pose, and
scaled into [-1, 1]. `margins/point.py` derives their margins.

A face's distance is computed in float64 from its corners in world space. The least distance wins,
and then the lowest face index. Float32 only discards faces, so a hint never changes the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    NODE_WORDS,
    ROOT,
    STACK_SIZE,
    Leaf,
    Tree,
    child_boxes,
    child_ref_at,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
)
from meshclash.bvh.margins.point import BOUND_ERROR, COLUMN_ERROR
from meshclash.bvh.margins.transform import point_error
from meshclash.bvh.point.lower_bounds import (
    bound_errors,
    certainly_beyond,
    lower_bounds,
    squared_box_distances,
)
from meshclash.bvh.transform import BvhTransform, make_transform, map_triangle
from meshclash.geometry.nearest import nearest_on_segment, nearest_on_triangle
from meshclash.kernel.arrays import Record
from meshclash.kernel.instructions import count_bits, lowest_bit, prefetch, unsigned
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.lane_vectors import Vectors, least_lane, splat3
from meshclash.kernel.lanes import (
    WIDTH,
    bits,
    compress,
    lane_numbers,
    load,
    multiply_add,
    select,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, map_point
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Triangle,
    Vec3,
    cross,
    dot,
    greater,
    length,
    lesser,
    magnitude,
    scaled,
    sub,
    unit,
)

NO_FACE = -1

_MAX_RADIUS = 4.0  # holds the whole tree, since no coordinate in query space is above 1
_MIN_SINGULAR_VALUE = 2.0**-60  # less than that of any pose that is accepted as invertible


class ClosestFace(NamedTuple):
    """The result. It is `NOWHERE`, infinity and `NO_FACE` if no face is within the limit."""

    point: Vec3
    distance: float
    face: int


class PoseMetric(NamedTuple):
    """What the search needs to bound world distances from a tree's local coordinates."""

    pose: Pose
    transform: BvhTransform
    weights: Vec3  # a local vector, scaled by these, is no longer than it is in world space


class _QuerySpace(NamedTuple):
    """The map `local * rate + shift` from local space to query space."""

    rate: Vectors
    shift: Vectors
    scale: float  # converts a world length to query space
    error_bound: float  # the absolute error; `BOUND_ERROR` adds one relative to the distance


class _Best(NamedTuple):
    distance: float
    face: int


@out_of_line
def pose_metric(handle: Record, pose: Pose) -> PoseMetric:
    """Weight each local axis by the pose's scale along it, reduced as far as the pose shears."""
    transform = make_transform(open_tree(handle).space, pose)
    rows = transform.to_world
    x, y = (rows.x[0], rows.y[0], rows.z[0]), (rows.x[1], rows.y[1], rows.z[1])
    z = rows.x[2], rows.y[2], rows.z[2]
    least = least_singular_value(unit(x), unit(y), unit(z))
    return PoseMetric(pose, transform, scaled((length(x), length(y), length(z)), least))


@compiled
def least_singular_value(x: Vec3, y: Vec3, z: Vec3) -> float:
    """Return a lower bound on the singular values of a matrix with unit columns x, y and z.

    One bound is Gershgorin's, on the Gram matrix. The other divides the determinant by 1.5, which
    bounds the product of any two singular values, since the three squares sum to 3.
    """
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    by_gershgorin = math.sqrt(greater(1.0 - skew - COLUMN_ERROR, 0.0))
    by_determinant = (abs(dot(x, cross(y, z))) - COLUMN_ERROR) / 1.5
    return greater(greater(by_gershgorin, by_determinant), _MIN_SINGULAR_VALUE)


@out_of_line
def closest_face(
    handle: Record, metric: PoseMetric, point: Vec3, limit: float, hint: int, any_face: bool
) -> ClosestFace:
    """Find the closest face within `limit`. `hint` is a face that may be close, or `NO_FACE`.

    With `any_face`, the search ends at the first leaf that has a face within the limit.
    """
    tree, space = open_tree(handle), query_space(metric, point)
    best = _Best(limit, NO_FACE)
    if hint != NO_FACE:
        best = _try_face(tree, metric, point, hint, best)
    # The stack holds children, and their boxes' squared distances in query space.
    refs, squares = stack_array(STACK_SIZE, np.int32), stack_array(STACK_SIZE, np.float32)
    refs[0], squares[0], top = ROOT, 0.0, int(len(tree.faces) > 0)
    radius = search_radius(space, best.distance)
    while top and not (any_face and best.face != NO_FACE):
        top -= 1
        if squares[unsigned(top)] > radius * radius:
            continue
        ref = int(refs[unsigned(top)])
        while ref > 0:
            low, high = child_boxes(tree.nodes, ref)
            children = load(tree.child_refs, ref * NODE_WORDS + CHILD_REFS)
            square = squared_box_distances(to_query_space(space, low), to_query_space(space, high))
            square = select(children != 0, square, math.inf)
            within = square <= radius * radius
            first = lowest_bit(bits(square == least_lane(square)))
            others = within & (lane_numbers() != first)
            store(refs, top, compress(children, others))
            store(squares, top, compress(square, others))
            top += count_bits(bits(others))
            ref = child_ref_at(tree.child_refs, ref * NODE_WORDS + first) if bits(within) else 0
        if ref < 0:
            best = _try_leaf(tree, metric, space, point, leaf_at(ref), radius, best)
            radius = search_radius(space, best.distance)
    if best.face == NO_FACE:
        return ClosestFace(NOWHERE, math.inf, NO_FACE)
    a, b, c = _world_corners(tree, metric, best.face)
    return ClosestFace(nearest_on_triangle(point, a, b, c)[0], best.distance, best.face)


@inlined
def query_space(metric: PoseMetric, point: Vec3) -> _QuerySpace:
    transform = metric.transform
    x, y, z = centre = map_point(transform.to_local, point)
    size = 1.0 + magnitude(centre)
    scale = 1.0 / (size * magnitude(metric.weights))
    rate = scaled(metric.weights, scale)
    mapping = transform.error_bound + point_error(transform.inverse_norm, magnitude(point)) / size
    error_bound = BOUND_ERROR * magnitude(centre) / size + 2.0 * mapping
    return _QuerySpace(
        splat3(rate), splat3((-x * rate[0], -y * rate[1], -z * rate[2])), scale, error_bound
    )


@inlined
def to_query_space(space: _QuerySpace, points: Vectors) -> Vectors:
    return (
        multiply_add(points[0], space.rate[0], space.shift[0]),
        multiply_add(points[1], space.rate[1], space.shift[1]),
        multiply_add(points[2], space.rate[2], space.shift[2]),
    )


@inlined
def search_radius(space: _QuerySpace, distance: float) -> np.float32:
    """Return the radius in query space beyond which a box is certainly farther than `distance`."""
    radius = distance * space.scale * (1.0 + BOUND_ERROR) + space.error_bound
    return np.float32(lesser(radius, _MAX_RADIUS))


@inlined
def _try_leaf(
    tree: Tree,
    metric: PoseMetric,
    space: _QuerySpace,
    point: Vec3,
    leaf: Leaf,
    radius: np.float32,
    best: _Best,
) -> _Best:
    """Measure a leaf's faces in the order of their lower bounds, while one could still win."""
    prefetch(tree.order, leaf.first)
    a, b, c = leaf_triangles(tree.leaves, leaf)
    triangles = to_query_space(space, a), to_query_space(space, b), to_query_space(space, c)
    errors = bound_errors(triangles)
    candidates = filled_lanes(leaf) & ~certainly_beyond(triangles, errors + radius)
    if not bits(candidates):
        return best
    for primitive in range(leaf.first, leaf.first + WIDTH):
        prefetch(tree.faces, 3 * tree.order[unsigned(primitive)])
    bounds = select(candidates, lower_bounds(triangles) - errors, math.inf)
    while bits(bounds <= search_radius(space, best.distance)):
        first = lowest_bit(bits(bounds == least_lane(bounds)))
        best = _try_face(tree, metric, point, tree.order[unsigned(leaf.first + first)], best)
        bounds = select(lane_numbers() == first, math.inf, bounds)
    return best


@inlined
def _world_corners(tree: Tree, metric: PoseMetric, face: int) -> Triangle:
    return map_triangle(metric.pose, face_corners(tree.vertices, tree.faces, face))


@inlined
def _try_face(tree: Tree, metric: PoseMetric, point: Vec3, face: int, best: _Best) -> _Best:
    if face == best.face:
        return best
    a, b, c = _world_corners(tree, metric, face)
    distance = _distance_to(sub(a, point), sub(b, point), sub(c, point))
    wins_tie = best.face == NO_FACE or face < best.face
    if distance < best.distance or (distance == best.distance and wins_tie):
        return _Best(distance, face)
    return best


@inlined
def _distance_to(a: Vec3, b: Vec3, c: Vec3) -> float:
    """Return a triangle's distance from the origin.

    An edge is always measured in the same direction, so the faces that share it tie exactly.
    """
    least = lesser(lesser(dot(a, a), dot(b, b)), dot(c, c))
    if lesser(lesser(dot(a, b), dot(b, c)), dot(c, a)) >= least:  # a corner is closest
        return math.sqrt(least)
    nearest, (u, v, w) = nearest_on_triangle(ZERO, a, b, c)
    if (u == 0.0) + (v == 0.0) + (w == 0.0) == 1:
        start, end = (b, c) if u == 0.0 else (a, c) if v == 0.0 else (a, b)
        start, end = (start, end) if start < end else (end, start)
        nearest = nearest_on_segment(ZERO, start, end)[0]
    return length(nearest)
