"""Growing a tree from the top down: each node splits its largest child, seven times over."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    CHILD_REFS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT_OFFSET,
    SIZES,
    UPPER,
    Leaf,
    Tree,
    face_corners,
    to_local,
    leaf_ref,
    open_tree,
    prefetch_corners,
    row_start,
)
from meshclash.bvh.build.binned_sah import FACE_LANE, NEGATED_HIGH, area, enclose, split
from meshclash.kernel.arrays import Indices, Record, Records, Singles
from meshclash.kernel.instructions import choose, prefetch, unsigned
from meshclash.kernel.jit import compiled, inlined, kernel, out_of_line
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    lane,
    lane_numbers,
    lanes_of,
    load,
    reinterpret,
    select,
    splat,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import highest, lowest

# Slots that are yet to become a subtree, and the place that will link to it.
RUN = np.dtype([(name, np.int64) for name in ("start", "stop", "place", "depth")], align=True)

# From here on runs are simply halved, which takes the most faces to leaves within MAX_DEPTH.
_AREA_DEPTH = MAX_DEPTH - 26
_NODEFUL = 52  # faces: eight leaves, as full as they are on average
_AHEAD = 16  # of the face being boxed is the one whose corners are prefetched
_MOST_PENDING = WIDTH * MAX_DEPTH
_CHILD_WORDS = WIDTH * WIDTH


class _Children(NamedTuple):
    starts: Indices
    stops: Indices
    boxes: Singles
    claims: Singles  # to be split next: the area, or -1 if it is not to be


@kernel
def box_faces(handles: Records, boxes: Singles, start: int, stop: int) -> None:
    tree = open_tree(handles[0])
    for face in range(start, stop):
        prefetch_corners(tree, min(face + _AHEAD, stop - 1))
        a, b, c = face_corners(tree.vertices, tree.faces, face)
        x0, y0, z0 = to_local(tree.space, lowest(lowest(a, b), c))
        x1, y1, z1 = to_local(tree.space, highest(highest(a, b), c))
        box = lanes_of((x0, y0, z0, 0.0, -x1, -y1, -z1, 0.0))
        labelled = select(lane_numbers() == FACE_LANE, reinterpret(splat(face)), box)
        store(boxes, WIDTH * face, labelled)


@kernel
def grow(
    handles: Records, boxes: Singles, runs: Records, nodes: Singles, links: Indices, grain: int
) -> tuple[int, int, int]:
    """Make `runs[0]` a tree in `nodes`, with node 0 to hold its root, and fill its leaves.

    Runs of up to `grain` slots are put off, into `runs[1:]`. Returns the number of nodes, the
    number of runs, and the greatest depth.
    """
    tree, pending = open_tree(handles[0]), stack_array(_MOST_PENDING, RUN)
    children = _Children(
        stack_array(WIDTH, np.int32),
        stack_array(WIDTH, np.int32),
        stack_array(_CHILD_WORDS, np.float32),
        stack_array(WIDTH, np.float32),
    )
    _set_run(pending[0], runs[0].start, runs[0].stop, ROOT_OFFSET, runs[0].depth)
    _clear_node(nodes, 0)
    node_count, run_count, waiting, deepest = 1, 1, 1, 0
    while waiting:
        waiting -= 1
        run = pending[waiting]
        links[run.place + CHILD_REFS], depth = node_count, run.depth + 1
        _clear_node(nodes, node_count)
        if run.stop - run.start <= WIDTH * WIDTH:  # soon to fill leaves
            for slot in range(run.start, run.stop):
                prefetch(tree.faces, 3 * _face_in(boxes, slot) + 1)
        for child in range(_divide(boxes, run, children) - 1, -1, -1):
            start, stop = int(children.starts[child]), int(children.stops[child])
            place = node_count * NODE_WORDS + child
            _set_box(nodes, place, load(children.boxes, WIDTH * child))
            if stop - start <= WIDTH:
                links[place + CHILD_REFS] = _fill_leaf(tree, boxes, Leaf(start, stop - start))
                nodes[place + SIZES] = -1.0
            elif stop - start <= grain:
                _set_run(runs[run_count], start, stop, place, depth)
                run_count += 1
            else:
                _set_run(pending[waiting], start, stop, place, depth)
                waiting += 1
            if node_count == 1:
                _widen_root(nodes, load(children.boxes, WIDTH * child))
        node_count, deepest = node_count + 1, max(deepest, depth)
    return node_count, run_count, deepest


@inlined
def _set_run(run: Record, start: int, stop: int, place: int, depth: int) -> None:
    run.start, run.stop, run.place, run.depth = start, stop, place, depth


@inlined
def _divide(boxes: Singles, run: Record, children: _Children) -> int:
    """Split a run into up to eight children, and return how many."""
    store(children.claims, 0, splat(-1.0))
    if run.stop - run.start <= WIDTH:  # a whole mesh that fits in one leaf, or an empty one
        _set_child(children, 0, run.start, run.stop, enclose(boxes, run.start, run.stop), WIDTH)
        return int(run.stop > run.start)
    # A child that would just fill a node is left whole: its halves would make two half-empty ones.
    whole = _NODEFUL if run.stop - run.start > WIDTH * WIDTH else WIDTH
    _set_child(children, 0, run.start, run.stop, splat(0.0), whole)
    for count in range(1, WIDTH):
        largest = 0
        for child in range(1, WIDTH):
            larger = children.claims[child] > children.claims[unsigned(largest)]
            largest = choose(larger, child, largest)
        if children.claims[largest] < 0.0:
            return count
        start, stop = int(children.starts[largest]), int(children.stops[largest])
        halves = split(boxes, start, stop, run.depth < _AREA_DEPTH)
        _set_child(children, largest, start, halves.middle, halves.left, whole)
        _set_child(children, count, halves.middle, stop, halves.right, whole)
    return WIDTH


@compiled
def _set_child(
    children: _Children, child: int, start: int, stop: int, box: Lanes, whole: int
) -> None:
    children.starts[child], children.stops[child] = start, stop
    store(children.boxes, WIDTH * child, box)
    children.claims[child] = choose(stop - start > whole, area(box), -1.0)


@compiled
def _clear_node(nodes: Singles, node: int) -> None:
    first = node * NODE_WORDS
    for axis in range(3):
        store(nodes, first + axis * AXIS_WORDS, splat(math.inf))
        store(nodes, first + axis * AXIS_WORDS + UPPER, splat(-math.inf))
    store(nodes, first + CHILD_REFS, splat(0.0))
    store(nodes, first + SIZES, splat(0.0))


@compiled
def _set_box(nodes: Singles, place: int, box: Lanes) -> None:
    size = 0.0
    for axis in range(3):
        low, high = lane(box, axis), -lane(box, NEGATED_HIGH + axis)
        nodes[unsigned(place + axis * AXIS_WORDS)] = low
        nodes[unsigned(place + axis * AXIS_WORDS + UPPER)] = high
        size += high - low
    nodes[unsigned(place + SIZES)] = size


@out_of_line
def _widen_root(nodes: Singles, box: Lanes) -> None:
    size = 0.0
    for axis in range(3):
        row = ROOT_OFFSET + axis * AXIS_WORDS
        nodes[row] = min(nodes[row], lane(box, axis))
        nodes[row + UPPER] = max(nodes[row + UPPER], -lane(box, NEGATED_HIGH + axis))
        size += nodes[row + UPPER] - nodes[row]
    nodes[ROOT_OFFSET + SIZES] = size


@inlined
def _face_in(boxes: Singles, slot: int) -> int:
    return int(lane(reinterpret(load(boxes, WIDTH * slot)), FACE_LANE))


@inlined
def _fill_leaf(tree: Tree, boxes: Singles, leaf: Leaf) -> int:
    """Write a leaf's faces and corners, and return the link to it."""
    for index in range(leaf.size):
        face = _face_in(boxes, leaf.first + index)
        tree.order[unsigned(leaf.first + index)] = face
        corners = face_corners(tree.vertices, tree.faces, face)
        for corner in range(3):
            point = to_local(tree.space, corners[corner])
            for axis in range(3):
                tree.leaves[unsigned(row_start(leaf, corner, axis) + index)] = point[axis]
    return leaf_ref(leaf)
