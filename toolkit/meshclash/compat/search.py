"""The kernels that search two managers' AABB trees for collisions, or for the nearest pair.

The trees are descended together, the nearer pair of nodes first. A tree that is searched against
itself gives each pair of objects once. The rare pair that needs a point-in-mesh test or a
penetration depth is only listed here, for `objects.py` to decide.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.broadphase.boxes import area, distance_between
from meshclash.broadphase.nodes import MAX_DEPTH, NONE, box_of, is_leaf
from meshclash.bvh.distance.mesh_mesh import ClosestPair, closest_at_poses, store_distance
from meshclash.bvh.layout import open_tree
from meshclash.compat.records import may_be_nested, object_at, pose_of
from meshclash.kernel.arrays import Ints, Record, Records
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.memory import array_at, stack_array
from meshclash.kernel.vectors import NOWHERE
from meshclash.mesh.pair.surfaces import surfaces_meet

# The kernels list pairs as rows: the ranks of the two objects, and whether they surely collide.
COLUMNS = 3

_NODE_PAIR = np.dtype([("a", np.int64), ("b", np.int64), ("gap", np.float64)], align=True)
_STACK_SIZE = 2 * MAX_DEPTH + 3  # each step down either tree leaves one more pair on the stack


class _Walk(NamedTuple):
    nodes_a: Records
    nodes_b: Records
    within: bool  # whether these are one tree, whose objects are not paired with themselves
    stack: Records


@kernel
def find_collisions(
    nodes_a: Records,
    root_a: int,
    nodes_b: Records,
    root_b: int,
    within: bool,
    every: bool,
    out: Ints,
) -> int:
    """List the pairs that collide or may be nested, and return their number, even if `out` is full.

    Unless `every` is set, a pair whose surfaces meet ends the search, and is the only one listed.
    """
    walk = _Walk(nodes_a, nodes_b, within, stack_array(_STACK_SIZE, _NODE_PAIR))
    count, top = 0, _push_roots(walk, root_a, root_b)
    while True:
        top = _next_leaves(walk, top, 0.0)
        if top < 0:
            break
        a, b = _objects(walk, top)
        if within and a.rank > b.rank:
            a, b = b, a
        if surfaces_meet(a.tree, b.tree, pose_of(a), pose_of(b)):
            if not every:
                return _append(out, 0, a, b, True)
            count = _append(out, count, a, b, True)
        elif may_be_nested(a, b):
            count = _append(out, count, a, b, False)
    return count


@kernel
def find_nearest(
    nodes_a: Records,
    root_a: int,
    nodes_b: Records,
    root_b: int,
    within: bool,
    row: Records,
    out: Ints,
) -> int:
    """Write the closest faces to a `DISTANCE_ROW`, and list pairs as `find_collisions` does.

    The first pair listed has those faces, or ranks of -1. The others may be nested, or are convex
    and intersect. Of equally near pairs, the first by b's rank, the boxes' gap and a's rank wins.
    """
    walk = _Walk(nodes_a, nodes_b, within, stack_array(_STACK_SIZE, _NODE_PAIR))
    best, best_order = ClosestPair(math.inf, NOWHERE, NOWHERE, -1, -1), (-1, 0.0, -1)
    count, top = 1, _push_roots(walk, root_a, root_b)
    while True:
        top = _next_leaves(walk, top, best.distance)
        if top < 0:
            break
        a, b = _objects(walk, top)
        if within and root_a == root_b and a.rank < b.rank:
            a, b = b, a
        order, convex = (b.rank, walk.stack[top].gap, a.rank), a.convex and b.convex
        if best.distance == 0 and order > best_order and not convex:
            continue
        closest = _closest(a, b, np.nextafter(best.distance, math.inf))
        if closest.face_a >= 0 and (closest.distance, order) < (best.distance, best_order):
            best, best_order = closest, order
        if convex if closest.distance == 0 else may_be_nested(a, b):
            count = _append(out, count, a, b, closest.distance == 0)
    store_distance(row[0], best)
    out[0, 0], out[0, 1] = best_order[2], best_order[0]
    return count


@out_of_line
def _closest(a: Record, b: Record, bound: float) -> ClosestPair:
    slabs_a = array_at(a.slabs, (a.slab_words,), np.float32)
    slabs_b = array_at(b.slabs, (b.slab_words,), np.float32)
    trees, poses = (open_tree(a.tree), open_tree(b.tree)), (pose_of(a), pose_of(b))
    return closest_at_poses(trees, (slabs_a, slabs_b), poses, bound, 0.0)


@inlined
def _next_leaves(walk: _Walk, top: int, reach: float) -> int:
    """Pop pairs until one is of two leaves within `reach`. Return its place on the stack, or -1."""
    while top:
        top -= 1
        a, b = walk.stack[top].a, walk.stack[top].b
        node_a, node_b = walk.nodes_a[a], walk.nodes_b[b]
        if walk.stack[top].gap > reach:
            continue
        if walk.within and a == b:
            if not is_leaf(node_a):
                left, right = node_a.left, node_a.right
                top = _push(walk, top, left, right, _gap(walk, left, right), reach)
                top = _push(walk, top, left, left, 0.0, reach)
                top = _push(walk, top, right, right, 0.0, reach)
        elif is_leaf(node_a) and is_leaf(node_b):
            return top
        elif is_leaf(node_a) or (
            not is_leaf(node_b) and area(box_of(node_b)) > area(box_of(node_a))
        ):
            top = _push_both(walk, top, (a, int(node_b.left)), (a, int(node_b.right)), reach)
        else:
            top = _push_both(walk, top, (int(node_a.left), b), (int(node_a.right), b), reach)
    return -1


@inlined
def _push_roots(walk: _Walk, a: int, b: int) -> int:
    return 0 if NONE in (a, b) else _push(walk, 0, a, b, _gap(walk, a, b), math.inf)


@inlined
def _push_both(
    walk: _Walk, top: int, first: tuple[int, int], second: tuple[int, int], reach: float
) -> int:
    """Push two pairs of nodes, the nearer on top."""
    gap_first, gap_second = _gap(walk, first[0], first[1]), _gap(walk, second[0], second[1])
    if gap_first < gap_second:
        first, second, gap_first, gap_second = second, first, gap_second, gap_first
    top = _push(walk, top, first[0], first[1], gap_first, reach)
    return _push(walk, top, second[0], second[1], gap_second, reach)


@inlined
def _push(walk: _Walk, top: int, a: int, b: int, gap: float, reach: float) -> int:
    walk.stack[top].a, walk.stack[top].b, walk.stack[top].gap = a, b, gap
    return top + (gap <= reach)


@inlined
def _gap(walk: _Walk, a: int, b: int) -> float:
    return distance_between(box_of(walk.nodes_a[a]), box_of(walk.nodes_b[b]))


@inlined
def _objects(walk: _Walk, place: int) -> tuple[Record, Record]:
    pair = walk.stack[place]
    return object_at(walk.nodes_a[pair.a].id), object_at(walk.nodes_b[pair.b].id)


@inlined
def _append(out: Ints, count: int, a: Record, b: Record, is_sure: bool) -> int:
    if count < len(out):
        out[count, 0], out[count, 1], out[count, 2] = a.rank, b.rank, is_sure
    return count + 1
