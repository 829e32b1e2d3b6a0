"""A mesh's surface against a convex shape, by branch and bound.

GJK measures a box of the tree as it does a face, so the bounds are tight for any shape. There are
three measures, and each makes a kernel of its own, so that one compiles only what one uses.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.mesh_mesh import ClosestPair, store_distance
from meshclash.bvh.distance.traversal import PAIR_STACK_SIZE, corners_at, face_in
from meshclash.bvh.layout import (
    F32_ROUNDOFF,
    NODE_WORDS,
    ROOT_OFFSET,
    Leaf,
    Tree,
    child_ref_at,
    face_corners,
    leaf_at,
    open_tree,
)
from meshclash.bvh.transform import BvhTransform, infinity_norm, make_transform, map_triangle
from meshclash.convex.bodies import Body, default_tolerance, shape_body, triangle_body
from meshclash.convex.epa import signed_distance
from meshclash.convex.gjk import GjkDistance, gjk_distance
from meshclash.geometry.triangle_triangle import is_degenerate
from meshclash.kernel.arrays import Floats, Record, Records
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, compose, load_pose
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Triangle,
    Vec3,
    add,
    along,
    greater,
    load3,
    row_of,
    scaled,
    sub,
)
from meshclash.mesh.pair.shape_cast import cast_within, keep_earlier, sharpened

_ENTRY = np.dtype([("bound", np.float64), ("place", np.int64)])
_HALVINGS = 50


class Batch(NamedTuple):
    """Each stack has a row for each query, or one for all."""

    handle: Records
    mesh_poses: Floats
    address: int  # the shape's
    shape_poses: Floats
    moves: Floats
    mesh_first: bool  # whether the mesh is a, which moves
    tolerance: float
    cube: int  # the address of the box from -1 to 1


class _Query(NamedTuple):
    tree: Tree
    pose: Pose
    transform: BvhTransform
    shape: Body
    move: Vec3
    mesh_first: bool
    tolerance: float
    cube: int


Walk = Callable[[Batch, Records, int, int], None]


def _walk(
    name: str,
    box_bound: Callable[[_Query, Body, Record], float],
    try_face: Callable[[_Query, Triangle, int, Record], None],
) -> Walk:
    """A kernel that improves on some answers. The `distance` of each bounds its search."""

    def walk(batch: Batch, answers: Records, start: int, stop: int) -> None:
        stack = stack_array(PAIR_STACK_SIZE, _ENTRY)
        for row in range(start, stop):
            query, best = _query_at(batch, row), answers[row]
            top = _insert(stack, 0, 0, 0.0, ROOT_OFFSET) if len(query.tree.faces) else 0
            while top and best.distance > 0.0:
                top -= 1
                link, base = child_ref_at(query.tree.child_refs, stack[top].place), top
                if stack[top].bound > best.distance:
                    continue
                if link < 0:
                    for index in range(leaf_at(link).size):
                        face, corners = _face_at(query, leaf_at(link), index)
                        if best.distance > 0.0 and not is_degenerate(corners):
                            try_face(query, corners, face, best)
                    continue
                for child in range(link * NODE_WORDS, link * NODE_WORDS + WIDTH):
                    if child_ref_at(query.tree.child_refs, child):
                        bound = box_bound(query, _box_body(query, child), best)
                        top = _insert(stack, base, top, bound, child) if bound != math.inf else top

    walk.__name__ = walk.__qualname__ = name
    return kernel(walk)


@inlined
def _query_at(batch: Batch, row: int) -> _Query:
    tree, tolerance = open_tree(batch.handle[0]), batch.tolerance
    pose = load_pose(batch.mesh_poses, row_of(batch.mesh_poses, row))
    transform = make_transform(tree.space, pose)
    shape = shape_body(batch.address, load_pose(batch.shape_poses, row_of(batch.shape_poses, row)))
    if tolerance < 0.0:
        tolerance = default_tolerance(infinity_norm(transform.to_world), shape.size)
    move = load3(batch.moves, row_of(batch.moves, row))
    return _Query(tree, pose, transform, shape, move, batch.mesh_first, tolerance, batch.cube)


@inlined
def _insert(stack: Records, base: int, top: int, bound: float, child: int) -> int:
    """Keep the entries from `base` on in order, with the least on top."""
    at = top
    while at > base and stack[at - 1].bound < bound:
        stack[at].bound, stack[at].place = stack[at - 1].bound, stack[at - 1].place
        at -= 1
    stack[at].bound, stack[at].place = bound, child
    return top + 1


@inlined
def _face_at(query: _Query, leaf: Leaf, index: int) -> tuple[int, Triangle]:
    face = face_in(query.tree, leaf, index)
    return face, map_triangle(query.pose, face_corners(query.tree.vertices, query.tree.faces, face))


@inlined
def _box_body(query: _Query, child: int) -> Body:
    """Widened by its own error and by GJK's."""
    (low, high), transform = corners_at(query.tree, child), query.transform
    error_bound = (
        2 * F32_ROUNDOFF + transform.error_bound + 2 * query.tolerance * transform.inverse_norm
    )
    x, y, z = along((error_bound, error_bound, error_bound), sub(high, low), 0.5)
    box = Pose((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z), scaled(add(low, high), 0.5))
    return shape_body(query.cube, compose(transform.to_world, box))


# The gap to the solid shape.


@out_of_line
def _gap_within(query: _Query, part: Body, best: Record) -> GjkDistance:
    """Its distance is NaN if a support function failed."""
    found = gjk_distance(part, query.shape, query.tolerance, ZERO, best.distance)
    failed = math.isnan(found.normal[0])
    return GjkDistance(math.nan, NOWHERE, NOWHERE, NOWHERE, found.steps, False) if failed else found


@inlined
def _box_gap(query: _Query, box: Body, best: Record) -> float:
    return _gap_within(query, box, best).distance


@inlined
def _try_gap(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    found = _gap_within(query, triangle_body(corners[0], corners[1], corners[2]), best)
    _keep_nearer(query, best, found.distance, found.point_a, found.point_b, face)


@inlined
def _keep_nearer(
    query: _Query, best: Record, distance: float, on_mesh: Vec3, on_shape: Vec3, face: int
) -> None:
    if distance >= best.distance:  # a NaN is kept
        return
    if query.mesh_first:
        store_distance(best, ClosestPair(distance, on_mesh, on_shape, face, -1))
    else:
        store_distance(best, ClosestPair(distance, on_shape, on_mesh, -1, face))


# The gap to the shape's surface. Inside, depth is a concave function, so it is least at a corner.


@out_of_line
def _depth(query: _Query, point: Vec3) -> tuple[float, Vec3]:
    """Negative outside; and the nearest point of the surface."""
    found = signed_distance(triangle_body(point, point, point), query.shape, query.tolerance, ZERO)
    return -found.distance, found.point_b


@inlined
def _box_gap_to_surface(query: _Query, box: Body, best: Record) -> float:
    outside = _box_gap(query, box, best)
    if outside != 0.0:
        return outside
    return greater(_depth(query, box.pose.shift)[0] - math.sqrt(3.0) * box.max_coordinate, 0.0)


@inlined
def _try_gap_to_surface(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    found = _gap_within(query, triangle_body(corners[0], corners[1], corners[2]), best)
    if found.distance != 0.0:
        _keep_nearer(query, best, found.distance, found.point_a, found.point_b, face)
        return
    for corner in corners:
        depth, on_shape = _depth(query, corner)
        if depth <= query.tolerance:
            crossing = _crossing(query, found.point_a, corner)
            _keep_nearer(query, best, 0.0, crossing, crossing, face)
        else:
            _keep_nearer(query, best, depth, corner, on_shape, face)


@inlined
def _crossing(query: _Query, inside: Vec3, outside: Vec3) -> Vec3:
    for _ in range(_HALVINGS):
        middle = scaled(add(inside, outside), 0.5)
        inside, outside = (middle, outside) if _depth(query, middle)[0] > 0.0 else (inside, middle)
    return inside


# The first contact.


@inlined
def _in_order(query: _Query, part: Body) -> tuple[Body, Body]:
    return (part, query.shape) if query.mesh_first else (query.shape, part)


@inlined
def _box_travel(query: _Query, box: Body, best: Record) -> float:
    a, b = _in_order(query, box)
    return cast_within(a, b, query.move, query.tolerance, best).distance


@inlined
def _try_cast(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    a, b = _in_order(query, triangle_body(corners[0], corners[1], corners[2]))
    impact = cast_within(a, b, query.move, query.tolerance, best)
    keep_earlier(best, sharpened(impact, corners), query.move, query.tolerance)


gaps_to_solid = _walk("gaps_to_solid", _box_gap, _try_gap)
gaps_to_surface = _walk("gaps_to_surface", _box_gap_to_surface, _try_gap_to_surface)
first_contacts = _walk("first_contacts", _box_travel, _try_cast)
distances_to_solid, distances_to_surface = gaps_to_solid, gaps_to_surface
times_of_impact = first_contacts
