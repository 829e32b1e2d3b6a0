"""The point of a posed tree's surface that is nearest to a point, in world units.

From compiled code:

    gauge = gauge_of(handle, pose)  # once for each pose
    found = nearest_face(handle, gauge, point, limit, hint)

A face's distance is a float64 function of the point and the face's world corners, and the least
wins, then the lowest index. Float32 only rejects faces, so a hint never changes the answer.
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
from meshclash.bvh.point.lower_bounds import (
    BOUND_ERROR,
    bound_errors,
    box_gaps,
    lower_bounds,
    roughly_beyond,
)
from meshclash.bvh.transform import MAP_ERROR, BvhTransform, make_transform, map_triangle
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

_EVERYTHING = 4.0  # no coordinate in a view is above 1


class ClosestFace(NamedTuple):
    """`NOWHERE`, infinity and `NO_FACE` if no face is within the limit."""

    point: Vec3
    distance: float
    face: int


class PoseMetric(NamedTuple):
    """How to measure a tree under a pose."""

    pose: Pose
    transform: BvhTransform
    weights: Vec3  # a vector in the frame, times these, is no longer than it is in the world


class _View(NamedTuple):
    """The weighted frame as a query sees it: from the origin, and shrunk to within [-1, 1]."""

    rate: Vectors
    shift: Vectors
    zoom: float  # from a length in the world
    error_bound: float  # the error of the origin; that of the rest grows with its distance


class _Best(NamedTuple):
    distance: float
    face: int


@out_of_line
def pose_metric(handle: Record, pose: Pose) -> PoseMetric:
    """The weights are the scales along the mesh's axes, reduced as far as the pose shears."""
    transform = make_transform(open_tree(handle).space, pose)
    rows = transform.to_world
    x, y = (rows.x[0], rows.y[0], rows.z[0]), (rows.x[1], rows.y[1], rows.z[1])
    z = rows.x[2], rows.y[2], rows.z[2]
    least = _least_stretch(unit(x), unit(y), unit(z))
    return PoseMetric(pose, transform, scaled((length(x), length(y), length(z)), least))


@compiled
def _least_stretch(x: Vec3, y: Vec3, z: Vec3) -> float:
    """A lower bound on the singular values of unit columns: Gershgorin's, or by their product."""
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    return greater(math.sqrt(greater(1.0 - skew, 0.0)), abs(dot(x, cross(y, z))) / 1.5)


@out_of_line
def closest_face(
    handle: Record, gauge: PoseMetric, point: Vec3, limit: float, hint: int
) -> ClosestFace:
    """The nearest face no further than `limit`. `hint` is a face that may be near, or `NO_FACE`."""
    tree, view = open_tree(handle), _view_from(gauge, point)
    best = _Best(limit, NO_FACE)
    if hint != NO_FACE:
        best = _try_face(tree, gauge, point, hint, best)
    links, gaps = stack_array(STACK_SIZE, np.int32), stack_array(STACK_SIZE, np.float32)
    links[0], gaps[0], top = ROOT, 0.0, int(len(tree.faces) > 0)
    reach = _reach(view, best)
    while top:
        top -= 1
        if gaps[unsigned(top)] > reach * reach:
            continue
        link = int(links[unsigned(top)])
        while link > 0:
            low, high = child_boxes(tree.nodes, link)
            children = load(tree.child_refs, link * NODE_WORDS + CHILD_REFS)
            gap = select(children != 0, box_gaps(_seen(view, low), _seen(view, high)), math.inf)
            within, first = gap <= reach * reach, lowest_bit(bits(gap == least_lane(gap)))
            others = within & (lane_numbers() != first)
            store(links, top, compress(children, others))
            store(gaps, top, compress(gap, others))
            top += count_bits(bits(others))
            link = child_ref_at(tree.child_refs, link * NODE_WORDS + first) if bits(within) else 0
        if link < 0:
            best = _try_leaf(tree, gauge, view, point, leaf_at(link), reach, best)
            reach = _reach(view, best)
    if best.face == NO_FACE:
        return ClosestFace(NOWHERE, math.inf, NO_FACE)
    a, b, c = _world_corners(tree, gauge, best.face)
    return ClosestFace(nearest_on_triangle(point, a, b, c)[0], best.distance, best.face)


@inlined
def _view_from(gauge: PoseMetric, point: Vec3) -> _View:
    transform = gauge.transform
    x, y, z = centre = map_point(transform.to_local, point)
    size = 1.0 + magnitude(centre)
    zoom = 1.0 / (size * magnitude(gauge.weights))
    rate = scaled(gauge.weights, zoom)
    mapping = transform.error_bound + MAP_ERROR * transform.inverse_norm * magnitude(point) / size
    error_bound = BOUND_ERROR * magnitude(centre) / size + 2.0 * mapping
    return _View(
        splat3(rate), splat3((-x * rate[0], -y * rate[1], -z * rate[2])), zoom, error_bound
    )


@inlined
def _seen(view: _View, points: Vectors) -> Vectors:
    return (
        multiply_add(points[0], view.rate[0], view.shift[0]),
        multiply_add(points[1], view.rate[1], view.shift[1]),
        multiply_add(points[2], view.rate[2], view.shift[2]),
    )


@inlined
def _reach(view: _View, best: _Best) -> np.float32:
    """What seems further than this in the view is surely worse than the best."""
    reach = best.distance * view.zoom * (1.0 + BOUND_ERROR) + view.error_bound
    return np.float32(lesser(reach, _EVERYTHING))


@inlined
def _try_leaf(
    tree: Tree,
    gauge: PoseMetric,
    view: _View,
    point: Vec3,
    leaf: Leaf,
    reach: np.float32,
    best: _Best,
) -> _Best:
    prefetch(tree.order, leaf.first)
    a, b, c = leaf_triangles(tree.leaves, leaf)
    triangles = _seen(view, a), _seen(view, b), _seen(view, c)
    errors = bound_errors(triangles)
    hopeful = filled_lanes(leaf) & ~roughly_beyond(triangles, errors + reach)
    if not bits(hopeful):
        return best
    for slot in range(leaf.first, leaf.first + WIDTH):
        prefetch(tree.faces, 3 * tree.order[unsigned(slot)])
    bounds = select(hopeful, lower_bounds(triangles) - errors, math.inf)
    while bits(bounds <= _reach(view, best)):
        first = lowest_bit(bits(bounds == least_lane(bounds)))
        best = _try_face(tree, gauge, point, tree.order[unsigned(leaf.first + first)], best)
        bounds = select(lane_numbers() == first, math.inf, bounds)
    return best


@inlined
def _world_corners(tree: Tree, gauge: PoseMetric, face: int) -> Triangle:
    return map_triangle(gauge.pose, face_corners(tree.vertices, tree.faces, face))


@inlined
def _try_face(tree: Tree, gauge: PoseMetric, point: Vec3, face: int, best: _Best) -> _Best:
    if face == best.face:
        return best
    a, b, c = _world_corners(tree, gauge, face)
    distance = _distance_to(sub(a, point), sub(b, point), sub(c, point))
    wins_tie = best.face == NO_FACE or face < best.face
    if distance < best.distance or (distance == best.distance and wins_tie):
        return _Best(distance, face)
    return best


@inlined
def _distance_to(a: Vec3, b: Vec3, c: Vec3) -> float:
    """From the origin. An edge is measured in one fixed direction, so that its faces tie."""
    least = lesser(lesser(dot(a, a), dot(b, b)), dot(c, c))
    if lesser(lesser(dot(a, b), dot(b, c)), dot(c, a)) >= least:  # a corner, as is usual from afar
        return math.sqrt(least)
    nearest, (u, v, w) = nearest_on_triangle(ZERO, a, b, c)
    if (u == 0.0) + (v == 0.0) + (w == 0.0) == 1:
        start, end = (b, c) if u == 0.0 else (a, c) if v == 0.0 else (a, b)
        start, end = (start, end) if start < end else (end, start)
        nearest = nearest_on_segment(ZERO, start, end)[0]
    return length(nearest)
