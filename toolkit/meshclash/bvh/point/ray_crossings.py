"""Count exactly, with signs, the faces crossed by a ray from each point straight up the z axis.

For a closed mesh that count is the winding number. A float32 filter decides most faces (its margin
is in `margins/point.py`), and `geometry/upward_ray.py` decides the rest exactly.

A ray up a column of many shells would cross them all. So for a tall closed mesh the axes are
rotated, which is exact and keeps the faces' orientation, and "up" is the mesh's shortest side.

The order of traversal does not matter. So pairs of a point and a child ref wait on two stacks, one
for nodes and one for leaves, and are taken off in batches. The loops over a batch have no branch,
and their cache misses overlap.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    FACE_WORDS,
    LEAF_WORDS,
    LINE_WORDS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT,
    ROOT_OFFSET,
    Leaf,
    Tree,
    box_at,
    child_boxes,
    face_corners,
    filled_lanes,
    leaf_at,
    leaf_triangles,
    open_tree,
    to_local,
)
from meshclash.bvh.margins.point import CROSSING_ERROR
from meshclash.bvh.margins.ray import edge_function_error
from meshclash.geometry.upward_ray import crossing
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.instructions import count_bits, lowest_bit, prefetch, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lane_vectors import Triangles, Vectors, greatest_of, least_of, splat3
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    bits,
    compress,
    lane,
    load,
    maximum,
    splat,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import load3, rotated, sub

CROSSINGS = np.dtype(
    [
        ("count", np.int32),  # +1 for each face crossed from back to front, -1 for the reverse
        ("on_surface", np.bool_),
        ("local", np.float32, 3),  # the point in the tree's local space, rotated
    ],
    align=True,
)

_TALL = 4.0  # a mesh is tall if it is this many times as high as it is thin; a heuristic
_BATCH_SIZE = 32
_CHILDREN = WIDTH * _BATCH_SIZE
_NODE_STACK_SIZE = _CHILDREN * (MAX_DEPTH + 1)


class _Stack(NamedTuple):
    owners: Indices  # indices of points
    refs: Indices


@out_of_line
def count_crossings(handle: Record, is_closed: bool, points: Floats, results: Records) -> None:
    """Fill a `CROSSINGS` record for each point, which is in the mesh's own coordinates."""
    tree = open_tree(handle)
    first_axis = _first_axis(tree) if is_closed else 0
    nodes = _Stack(stack_array(_NODE_STACK_SIZE, np.int32), stack_array(_NODE_STACK_SIZE, np.int32))
    leaves = _Stack(stack_array(_CHILDREN, np.int32), stack_array(_CHILDREN, np.int32))
    batch = _Stack(stack_array(_BATCH_SIZE, np.int32), stack_array(_BATCH_SIZE, np.int32))
    begun = top = 0
    while top or begun < len(points):
        while top < _BATCH_SIZE and begun < len(points):
            nodes.owners[unsigned(top)], nodes.refs[unsigned(top)] = begun, ROOT
            top += _begin(tree, first_axis, points, results, begun)
            begun += 1
        taken, leaf_count = min(top, _BATCH_SIZE), 0
        top -= taken
        for index in range(taken):
            batch.owners[index] = nodes.owners[unsigned(top + index)]
            batch.refs[index] = ref = nodes.refs[unsigned(top + index)]
            for word in range(0, NODE_WORDS, LINE_WORDS):
                prefetch(tree.nodes, ref * NODE_WORDS + word)
        for index in range(taken):
            owner, node = batch.owners[index], batch.refs[index]
            point = _local_point(results[unsigned(owner)])
            entered = _above(point, child_boxes(tree.nodes, node), first_axis)
            children = load(tree.child_refs, node * NODE_WORDS + CHILD_REFS)
            top = _push(nodes, top, owner, children, entered & (children > 0))
            leaf_count = _push(leaves, leaf_count, owner, children, entered & (children < 0))
        for index in range(leaf_count):
            for word in range(0, LEAF_WORDS, LINE_WORDS):
                prefetch(tree.leaves, leaf_at(leaves.refs[index]).first * FACE_WORDS + word)
        for index in range(leaf_count):
            leaf, owner = leaf_at(leaves.refs[index]), leaves.owners[index]
            _count_leaf(tree, first_axis, leaf, points, results, owner)


@inlined
def _first_axis(tree: Tree) -> int:
    """Return the axis that plays the part of x. The one before it is up."""
    low, high = box_at(tree.nodes, ROOT_OFFSET)
    x, y, z = lane(high[0] - low[0], 0), lane(high[1] - low[1], 0), lane(high[2] - low[2], 0)
    return 0 if z <= _TALL * min(x, y) else 1 if x <= y else 2


@inlined
def _turned(triangle: Triangles, first_axis: int) -> Triangles:
    a, b, c = triangle
    return rotated(a, first_axis), rotated(b, first_axis), rotated(c, first_axis)


@inlined
def _begin(tree: Tree, first_axis: int, points: Floats, results: Records, index: int) -> bool:
    """Reset a point's record, and return whether its ray enters the root's box."""
    result = results[unsigned(index)]
    x, y, z = rotated(to_local(tree.space, load3(points, unsigned(index))), first_axis)
    result.count, result.on_surface = 0, False
    result.local[0], result.local[1], result.local[2] = x, y, z
    entered = _above(splat3((x, y, z)), box_at(tree.nodes, ROOT_OFFSET), first_axis)
    return bool((bits(entered) != 0) & (len(tree.faces) > 0))


@inlined
def _local_point(result: Record) -> Vectors:
    return splat(result.local[0]), splat(result.local[1]), splat(result.local[2])


@inlined
def _above(local: Vectors, boxes: tuple[Vectors, Vectors], first_axis: int) -> Mask:
    """Return the boxes that the ray enters.

    Points and boxes went through the same monotonic rounding, so this needs no margin.
    """
    (x, y, z), low, high = local, rotated(boxes[0], first_axis), rotated(boxes[1], first_axis)
    return (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1]) & (z <= high[2])


@inlined
def _push(stack: _Stack, top: int, owner: int, refs: Lanes, chosen: Mask) -> int:
    store(stack.owners, top, splat(owner))
    store(stack.refs, top, compress(refs, chosen))
    return int(top + count_bits(bits(chosen)))


@inlined
def edge_functions(a: Vectors, b: Vectors, c: Vectors) -> tuple[Vectors, Lanes]:
    """Return the edge functions in x and y of corners relative to the point, and their margin."""
    (ax, ay, _), (bx, by, _), (cx, cy, _) = a, b, c
    values = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    radius = maximum(greatest_of(abs(ax), abs(bx), abs(cx)), greatest_of(abs(ay), abs(by), abs(cy)))
    return values, edge_function_error(radius, CROSSING_ERROR)


@inlined
def filter_crossings(point: Vectors, triangles: Triangles) -> tuple[Mask, Mask, Mask]:
    """Return the triangles that the ray certainly leaves through, enters through, and misses.

    The ray crosses a triangle that is wholly above the point if its three edge functions, seen from
    above, have one sign. It misses one that is wholly below, or where their signs differ.
    """
    a, b, c = sub(triangles[0], point), sub(triangles[1], point), sub(triangles[2], point)
    (u, v, w), error = edge_functions(a, b, c)
    least, greatest = least_of(u, v, w), greatest_of(u, v, w)
    overhead = least_of(a[2], b[2], c[2]) > 0.0
    missed = ((least < -error) & (greatest > error)) | (greatest_of(a[2], b[2], c[2]) < 0.0)
    return overhead & (least > error), overhead & (greatest < -error), missed


@inlined
def _count_leaf(
    tree: Tree, first_axis: int, leaf: Leaf, points: Floats, results: Records, owner: int
) -> None:
    """Count a leaf's crossings: in float32 where that is certain, and exactly elsewhere."""
    result, filled = results[unsigned(owner)], filled_lanes(leaf)
    triangles = _turned(leaf_triangles(tree.leaves, leaf), first_axis)
    leaving, entering, missed = filter_crossings(_local_point(result), triangles)
    result.count += count_bits(bits(filled & leaving)) - count_bits(bits(filled & entering))
    undecided = bits(filled & ~(missed | leaving | entering))
    while undecided:
        face = tree.order[unsigned(leaf.first + lowest_bit(undecided))]
        corners = _turned(face_corners(tree.vertices, tree.faces, face), first_axis)
        count, touches = crossing(rotated(load3(points, unsigned(owner)), first_axis), corners)
        result.count += count
        result.on_surface |= touches
        undecided &= undecided - 1
