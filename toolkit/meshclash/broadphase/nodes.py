"""The storage of the dynamic tree: one array of nodes, linked by index.

A leaf has height 0, its box exactly as given, and an id. A branch has two children and the union
of their boxes. Nodes that the root does not reach are free, and hold anything.
"""

import numpy as np

from meshclash.broadphase.boxes import Box
from meshclash.geometry.slabs import box_entry
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Vec3

NODE = np.dtype(
    [
        ("low", np.float64, 3),
        ("high", np.float64, 3),
        ("left", np.int32),
        ("right", np.int32),
        ("parent", np.int32),
        ("height", np.int32),
        ("id", np.int64),
    ],
    align=True,
)

NONE = -1  # the root's parent, a leaf's children, and the root of an empty tree

# Siblings differ in height by at most MAX_SKEW. A tree of height h then has at least
# N(h) = N(h - 1) + N(h - 1 - MAX_SKEW) leaves, and N(MAX_DEPTH) is more than an int32 can index.
MAX_SKEW = 4
MAX_DEPTH = 80


@inlined
def is_leaf(node: Record) -> bool:
    return bool(node.height == 0)


@inlined
def box_of(node: Record) -> Box:
    low, high = node.low, node.high
    return Box((low[0], low[1], low[2]), (high[0], high[1], high[2]))


@inlined
def set_box(node: Record, box: Box) -> None:
    node.low[0], node.low[1], node.low[2] = box.low
    node.high[0], node.high[1], node.high[2] = box.high


@inlined
def set_leaf(node: Record, box: Box, id: int) -> None:
    set_box(node, box)
    node.left = node.right = NONE
    node.height, node.id = 0, id


@inlined
def node_entry(node: Record, origin: Vec3, direction: Vec3, t_max: float) -> float:
    """`slabs.box_entry` for a node's box: inf on a miss, and never a miss by rounding."""
    box = box_of(node)
    return box_entry(box.low, box.high, origin, direction, t_max)
