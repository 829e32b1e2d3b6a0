"""Build a BVH from the top down.

A node starts with one child that holds all its faces. It splits its child of largest area in two by
binned SAH, up to seven times. A child of at most eight faces becomes a leaf, and any other child
becomes a node.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.build.binned_sah import FACE_LANE, NEGATED_HIGH, area, enclose, split
from meshclash.bvh.layout import (
    AXIS_WORDS,
    CHILD_REFS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT_OFFSET,
    SIZES,
    UPPER,
    Leaf,
    face_corners,
    leaf_ref,
    open_tree,
    prefetch_corners,
    row_start,
    to_local,
)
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

Bytes = NDArray[np.uint8]

# A range of primitive indices that is to become a subtree, and the child offset that refers to it.
TASK = np.dtype([(name, np.int64) for name in ("start", "stop", "offset", "depth")], align=True)

# Below this depth ranges are cut in the middle, so that even MAX_FACES fit within MAX_DEPTH.
_MAX_SAH_DEPTH = MAX_DEPTH - 26
_FACES_PER_NODE = 52  # eight leaves, as full as leaves are on average
_PREFETCH_AHEAD = 16  # faces
_MAX_PENDING = WIDTH * MAX_DEPTH
_CHILD_WORDS = WIDTH * WIDTH


class _Children(NamedTuple):
    starts: Indices
    stops: Indices
    boxes: Singles
    priorities: Singles  # the highest is split next: a child's area, or -1 if it stays whole


@kernel
def box_faces(handles: Records, boxes: Singles, start: int, stop: int) -> None:
    """Write the local boxes of a range of faces, in the format of `binned_sah.py`."""
    tree = open_tree(handles[0])
    for face in range(start, stop):
        prefetch_corners(tree, min(face + _PREFETCH_AHEAD, stop - 1))
        a, b, c = face_corners(tree.vertices, tree.faces, face)
        x0, y0, z0 = to_local(tree.space, lowest(lowest(a, b), c))
        x1, y1, z1 = to_local(tree.space, highest(highest(a, b), c))
        box = lanes_of((x0, y0, z0, 0.0, -x1, -y1, -z1, 0.0))
        labelled = select(lane_numbers() == FACE_LANE, reinterpret(splat(face)), box)
        store(boxes, WIDTH * face, labelled)


@kernel
def build_subtree(
    handles: Records,
    boxes: Singles,
    tasks: Records,
    nodes: Singles,
    child_refs: Indices,
    leaf_sizes: Bytes,
    grain: int,
) -> tuple[int, int, int]:
    """Build the tree of `tasks[0]` in `nodes`, with node 0 to hold its root, and order its faces.

    Children of at most `grain` faces are not built but appended to `tasks`. `child_refs` is the
    same memory as `nodes`. Each leaf's size is written to `leaf_sizes` at its first primitive
    index. Return the number of nodes, the number of tasks and the greatest depth.
    """
    tree, pending = open_tree(handles[0]), stack_array(_MAX_PENDING, TASK)
    children = _Children(
        stack_array(WIDTH, np.int32),
        stack_array(WIDTH, np.int32),
        stack_array(_CHILD_WORDS, np.float32),
        stack_array(WIDTH, np.float32),
    )
    _set_task(pending[0], tasks[0].start, tasks[0].stop, ROOT_OFFSET, tasks[0].depth)
    _clear_node(nodes, 0)
    node_count, task_count, waiting, deepest = 1, 1, 1, 0
    while waiting:
        waiting -= 1
        task = pending[waiting]
        child_refs[task.offset + CHILD_REFS], depth = node_count, task.depth + 1
        _clear_node(nodes, node_count)
        for child in range(_divide(boxes, task, children) - 1, -1, -1):
            start, stop = int(children.starts[child]), int(children.stops[child])
            offset = node_count * NODE_WORDS + child
            _set_box(nodes, offset, load(children.boxes, WIDTH * child))
            if stop - start <= WIDTH:
                for primitive in range(start, stop):
                    box = reinterpret(load(boxes, WIDTH * primitive))
                    tree.order[unsigned(primitive)] = lane(box, FACE_LANE)
                child_refs[offset + CHILD_REFS] = leaf_ref(Leaf(start, stop - start))
                nodes[offset + SIZES], leaf_sizes[start] = -1.0, stop - start
            elif stop - start <= grain:
                _set_task(tasks[task_count], start, stop, offset, depth)
                task_count += 1
            else:
                _set_task(pending[waiting], start, stop, offset, depth)
                waiting += 1
            if node_count == 1:
                _widen_root(nodes, load(children.boxes, WIDTH * child))
        node_count, deepest = node_count + 1, max(deepest, depth)
    return node_count, task_count, deepest


@kernel
def fill_leaves(handles: Records, leaf_sizes: Bytes, start: int, stop: int) -> None:
    """Write the corners of the leaves that begin in a range of primitive indices."""
    tree, last = open_tree(handles[0]), len(leaf_sizes) - 1
    while start < stop and not leaf_sizes[start]:
        start += 1
    while start < stop:
        leaf = Leaf(start, int(leaf_sizes[start]))
        for index in range(leaf.size):
            ahead = start + index + _PREFETCH_AHEAD
            prefetch(tree.faces, 3 * tree.order[unsigned(min(ahead + _PREFETCH_AHEAD, last))] + 1)
            prefetch_corners(tree, tree.order[unsigned(min(ahead, last))])
            corners = face_corners(tree.vertices, tree.faces, tree.order[unsigned(start + index)])
            for corner in range(3):
                point = to_local(tree.space, corners[corner])
                for axis in range(3):
                    tree.leaves[unsigned(row_start(leaf, corner, axis) + index)] = point[axis]
        start += leaf.size


@inlined
def _set_task(task: Record, start: int, stop: int, offset: int, depth: int) -> None:
    task.start, task.stop, task.offset, task.depth = start, stop, offset, depth


@inlined
def _divide(boxes: Singles, task: Record, children: _Children) -> int:
    """Split a task's faces among up to eight children, and return the number of children."""
    store(children.priorities, 0, splat(-1.0))
    if task.stop - task.start <= WIDTH:  # a whole mesh that fits in one leaf, or an empty one
        _set_child(children, 0, task.start, task.stop, enclose(boxes, task.start, task.stop), WIDTH)
        return int(task.stop > task.start)
    # A child that would just fill a node is left whole: its halves would make two half-empty ones.
    max_unsplit = _FACES_PER_NODE if task.stop - task.start > WIDTH * WIDTH else WIDTH
    _set_child(children, 0, task.start, task.stop, splat(0.0), max_unsplit)
    for count in range(1, WIDTH):
        largest = 0
        for child in range(1, WIDTH):
            larger = children.priorities[child] > children.priorities[unsigned(largest)]
            largest = choose(larger, child, largest)
        if children.priorities[largest] < 0.0:
            return count
        start, stop = int(children.starts[largest]), int(children.stops[largest])
        halves = split(boxes, start, stop, task.depth < _MAX_SAH_DEPTH)
        _set_child(children, largest, start, halves.middle, halves.left, max_unsplit)
        _set_child(children, count, halves.middle, stop, halves.right, max_unsplit)
    return WIDTH


@compiled
def _set_child(
    children: _Children, child: int, start: int, stop: int, box: Lanes, max_unsplit: int
) -> None:
    children.starts[child], children.stops[child] = start, stop
    store(children.boxes, WIDTH * child, box)
    children.priorities[child] = choose(stop - start > max_unsplit, area(box), -1.0)


@compiled
def _clear_node(nodes: Singles, node: int) -> None:
    first = node * NODE_WORDS
    for axis in range(3):
        store(nodes, first + axis * AXIS_WORDS, splat(math.inf))
        store(nodes, first + axis * AXIS_WORDS + UPPER, splat(-math.inf))
    store(nodes, first + CHILD_REFS, splat(0.0))
    store(nodes, first + SIZES, splat(0.0))


@compiled
def _set_box(nodes: Singles, offset: int, box: Lanes) -> None:
    size = 0.0
    for axis in range(3):
        low, high = lane(box, axis), -lane(box, NEGATED_HIGH + axis)
        nodes[unsigned(offset + axis * AXIS_WORDS)] = low
        nodes[unsigned(offset + axis * AXIS_WORDS + UPPER)] = high
        size += high - low
    nodes[unsigned(offset + SIZES)] = size


@out_of_line
def _widen_root(nodes: Singles, box: Lanes) -> None:
    size = 0.0
    for axis in range(3):
        row = ROOT_OFFSET + axis * AXIS_WORDS
        nodes[row] = min(nodes[row], lane(box, axis))
        nodes[row + UPPER] = max(nodes[row + UPPER], -lane(box, NEGATED_HIGH + axis))
        size += nodes[row + UPPER] - nodes[row]
    nodes[ROOT_OFFSET + SIZES] = size
