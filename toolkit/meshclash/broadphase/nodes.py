"""The storage of the dynamic tree: one array of nodes that refer to each other by index.

A leaf has height 0, its box exactly as given, and an id. A branch has two children and the union of
their boxes. A node that is not under the root is free, and its fields are unspecified.
"""

import numpy as np

from meshclash.broadphase.boxes import Box
from meshclash.geometry.ray_hits import Ray
from meshclash.geometry.slabs import box_entry
from meshclash.kernel.arrays import Floats, Record, Records
from meshclash.kernel.jit import inlined
from meshclash.kernel.memory import aligned_empty
from meshclash.kernel.vectors import Vec3

# A node fills one cache line. To fit, a leaf keeps its id where a branch keeps its children.
NODE = np.dtype(
    {
        "names": ["low", "high", "left", "right", "id", "parent", "height"],
        "formats": ["3f8", "3f8", "i4", "i4", "i8", "i4", "i4"],
        "offsets": [0, 24, 48, 52, 48, 56, 60],
    },
    align=True,
)

NONE = -1  # the root's parent, and the root of an empty tree

# Siblings differ in height by at most MAX_SKEW. A tree of height h then has at least
# N(h) = N(h - 1) + N(h - 1 - MAX_SKEW) leaves, and N(MAX_DEPTH) is more than an int32 can index.
MAX_SKEW = 4
MAX_DEPTH = 80


def resized(nodes: Records, count: int) -> Records:
    """Return a copy with room for `count` nodes, aligned to a cache line."""
    copy = aligned_empty(count, NODE)
    copy[: len(nodes)], copy[len(nodes) :] = nodes, 0
    return copy


@inlined
def is_leaf(node: Record) -> bool:
    return bool(node.height == 0)


@inlined
def vector_of(field: Floats) -> Vec3:
    return field[0], field[1], field[2]


@inlined
def box_of(node: Record) -> Box:
    return Box(vector_of(node.low), vector_of(node.high))


@inlined
def set_box(node: Record, box: Box) -> None:
    node.low[0], node.low[1], node.low[2] = box.low
    node.high[0], node.high[1], node.high[2] = box.high


@inlined
def set_leaf(node: Record, box: Box, id: int) -> None:
    set_box(node, box)
    node.height, node.id = 0, id


@inlined
def node_entry(node: Record, ray: Ray) -> float:
    """Return `slabs.box_entry` for a node's box: inf on a miss, but never through rounding."""
    box = box_of(node)
    return box_entry(box.low, box.high, ray.origin, ray.direction, ray.t_max)
