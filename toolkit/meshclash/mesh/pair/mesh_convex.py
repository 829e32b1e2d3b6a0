"""A mesh's surface against a convex shape: distances and times of impact, by branch and bound.

The BVH is traversed nearest child first. GJK measures each box against the shape just as it
measures a face, so the lower bounds are tight for any shape. One traversal serves three queries.
Each is a separate kernel, so that a program compiles only those that it uses.

Results are accurate to GJK's tolerance. A NaN distance means that a support function failed.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meshclash.bvh.distance.mesh_mesh import ClosestPair, store_distance
from meshclash.bvh.distance.traversal import PAIR_STACK_SIZE, face_in, float64_box_at
from meshclash.bvh.layout import (
    NODE_WORDS,
    ROOT_OFFSET,
    Leaf,
    Tree,
    child_ref_at,
    face_corners,
    leaf_at,
    open_tree,
)
from meshclash.bvh.margins.distance import box_padding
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
from meshclash.mesh.pair.shape_cast import cast_within, keep_earlier, snap_normal

_ENTRY = np.dtype([("bound", np.float64), ("child", np.int64)])  # a lower bound, a child offset
_BISECTION_STEPS = 50


class Batch(NamedTuple):
    """Queries on one mesh and one shape. Each array has a row for each query, or one for all."""

    handle: Records
    mesh_poses: Floats
    address: int  # the address of the shape's record
    shape_poses: Floats
    moves: Floats
    mesh_first: bool  # whether the mesh is operand a, which is the one that moves
    tolerance: float  # negative for the default
    cube: int  # the address of a box shape from -1 to 1, which is posed to stand for a BVH box


class _Query(NamedTuple):
    tree: Tree
    pose: Pose
    transform: BvhTransform
    shape: Body
    move: Vec3
    mesh_first: bool
    tolerance: float
    cube: int


Search = Callable[[Batch, Records, int, int], None]


def _make_search(
    name: str,
    box_bound: Callable[[_Query, Body, Record], float],
    test_face: Callable[[_Query, Triangle, int, Record], None],
) -> Search:
    """Return a kernel that improves on `results[start:stop]`, whose distances bound the search.

    `box_bound` returns a lower bound for a box, or infinity to skip it. `test_face` updates a
    result if a face improves on it.
    """

    def search(batch: Batch, results: Records, start: int, stop: int) -> None:
        stack = stack_array(PAIR_STACK_SIZE, _ENTRY)
        for row in range(start, stop):
            query, best = _query_at(batch, row), results[row]
            top = _insert(stack, 0, 0, 0.0, ROOT_OFFSET) if len(query.tree.faces) else 0
            while top and best.distance > 0.0:
                top -= 1
                ref, base = child_ref_at(query.tree.child_refs, stack[top].child), top
                if stack[top].bound > best.distance:
                    continue
                if ref < 0:
                    for index in range(leaf_at(ref).size):
                        face, corners = _face_at(query, leaf_at(ref), index)
                        if best.distance > 0.0 and not is_degenerate(corners):
                            test_face(query, corners, face, best)
                    continue
                for child in range(ref * NODE_WORDS, ref * NODE_WORDS + WIDTH):
                    if child_ref_at(query.tree.child_refs, child):
                        bound = box_bound(query, _box_body(query, child), best)
                        top = _insert(stack, base, top, bound, child) if bound != math.inf else top

    search.__name__ = search.__qualname__ = name  # the kernel cache tells kernels apart by name
    return kernel(search)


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
    """Insert a child among its siblings, `stack[base:top]`, keeping the least bound on top."""
    at = top
    while at > base and stack[at - 1].bound < bound:
        stack[at].bound, stack[at].child = stack[at - 1].bound, stack[at - 1].child
        at -= 1
    stack[at].bound, stack[at].child = bound, child
    return top + 1


@inlined
def _face_at(query: _Query, leaf: Leaf, index: int) -> tuple[int, Triangle]:
    face = face_in(query.tree, leaf, index)
    return face, map_triangle(query.pose, face_corners(query.tree.vertices, query.tree.faces, face))


@inlined
def _box_body(query: _Query, child: int) -> Body:
    """Return a child's box as a convex body in world space, padded for rounding and for GJK."""
    (low, high), transform = float64_box_at(query.tree, child), query.transform
    padding = box_padding(transform, query.tolerance)
    x, y, z = along((padding, padding, padding), sub(high, low), 0.5)
    box = Pose((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z), scaled(add(low, high), 0.5))
    return shape_body(query.cube, compose(transform.to_world, box))


# The distance to the solid shape, which is zero for a face inside it.


@out_of_line
def _gjk_within(query: _Query, body: Body, best: Record) -> GjkDistance:
    """Run GJK on a box or a face, giving up beyond the best distance so far."""
    found = gjk_distance(body, query.shape, query.tolerance, ZERO, best.distance)
    failed = math.isnan(found.normal[0])
    return GjkDistance(math.nan, NOWHERE, NOWHERE, NOWHERE, found.steps, False) if failed else found


@inlined
def _box_distance(query: _Query, box: Body, best: Record) -> float:
    return _gjk_within(query, box, best).distance


@inlined
def _test_distance(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    found = _gjk_within(query, triangle_body(corners[0], corners[1], corners[2]), best)
    _keep_closer(query, best, found.distance, found.point_a, found.point_b, face)


@inlined
def _keep_closer(
    query: _Query, best: Record, distance: float, on_mesh: Vec3, on_shape: Vec3, face: int
) -> None:
    if distance >= best.distance:  # false for a NaN, which is stored and ends the search
        return
    if query.mesh_first:
        store_distance(best, ClosestPair(distance, on_mesh, on_shape, face, -1))
    else:
        store_distance(best, ClosestPair(distance, on_shape, on_mesh, -1, face))


# The distance to the shape's surface. Depth inside a convex shape is a concave function, so a face
# that is wholly inside is closest to the surface at one of its corners.


@out_of_line
def _depth(query: _Query, point: Vec3) -> tuple[float, Vec3]:
    """Return a point's depth in the shape, negative outside, and the closest surface point."""
    found = signed_distance(triangle_body(point, point, point), query.shape, query.tolerance, ZERO)
    return -found.distance, found.point_b


@inlined
def _box_distance_to_surface(query: _Query, box: Body, best: Record) -> float:
    outside = _box_distance(query, box, best)
    if outside != 0.0:
        return outside
    # The box lies within this radius of its centre, and depth changes no faster than position.
    radius = math.sqrt(3.0) * box.max_coordinate
    return greater(_depth(query, box.pose.shift)[0] - radius, 0.0)


@inlined
def _test_distance_to_surface(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    found = _gjk_within(query, triangle_body(corners[0], corners[1], corners[2]), best)
    if found.distance != 0.0:
        _keep_closer(query, best, found.distance, found.point_a, found.point_b, face)
        return
    for corner in corners:
        depth, on_shape = _depth(query, corner)
        if depth <= query.tolerance:
            crossing = _surface_crossing(query, found.point_a, corner)
            _keep_closer(query, best, 0.0, crossing, crossing, face)
        else:
            _keep_closer(query, best, depth, corner, on_shape, face)


@inlined
def _surface_crossing(query: _Query, inside: Vec3, outside: Vec3) -> Vec3:
    """Find by bisection where a segment leaves the shape."""
    for _ in range(_BISECTION_STEPS):
        middle = scaled(add(inside, outside), 0.5)
        inside, outside = (middle, outside) if _depth(query, middle)[0] > 0.0 else (inside, middle)
    return inside


# The time of impact, measured as the distance travelled.


@inlined
def _in_order(query: _Query, body: Body) -> tuple[Body, Body]:
    return (body, query.shape) if query.mesh_first else (query.shape, body)


@inlined
def _box_time_of_impact(query: _Query, box: Body, best: Record) -> float:
    a, b = _in_order(query, box)
    return cast_within(a, b, query.move, query.tolerance, best).distance


@inlined
def _test_cast(query: _Query, corners: Triangle, face: int, best: Record) -> None:
    a, b = _in_order(query, triangle_body(corners[0], corners[1], corners[2]))
    impact = cast_within(a, b, query.move, query.tolerance, best)
    keep_earlier(best, snap_normal(impact, corners), query.move, query.tolerance)


distances_to_solid = _make_search("distances_to_solid", _box_distance, _test_distance)
distances_to_surface = _make_search(
    "distances_to_surface", _box_distance_to_surface, _test_distance_to_surface
)
times_of_impact = _make_search("times_of_impact", _box_time_of_impact, _test_cast)
