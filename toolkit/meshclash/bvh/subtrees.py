"""Walk over the leaves under one child of a BVH, to fit a bounding volume to their faces.

`stack` is room for `STACK_SIZE` child refs.
"""

import math

from meshclash.bvh.layout import (
    NODE_WORDS,
    Tree,
    child_ref_at,
    filled_lanes,
    leaf_at,
    leaf_triangles,
)
from meshclash.bvh.sat_filters import projections
from meshclash.kernel.arrays import Indices
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.lane_vectors import greatest_of, least_lane, least_of, splat3
from meshclash.kernel.lanes import WIDTH, lane, maximum, minimum, select, splat
from meshclash.kernel.vectors import Vec3


@compiled
def projected_range(tree: Tree, stack: Indices, child: int, axis: Vec3) -> tuple[float, float]:
    """Return the least and the greatest projection on `axis` of the vertices under a child."""
    low, high, top = splat(math.inf), splat(-math.inf), start_at(tree, stack, child)
    while top:
        top, ref = next_leaf(tree, stack, top)
        leaf = leaf_at(ref)
        a, b, c = projections(splat3(axis), leaf_triangles(tree.leaves, leaf))
        low = select(filled_lanes(leaf), minimum(low, least_of(a, b, c)), low)
        high = select(filled_lanes(leaf), maximum(high, greatest_of(a, b, c)), high)
    return lane(least_lane(low), 0) * 1.0, lane(least_lane(-high), 0) * -1.0


@inlined
def start_at(tree: Tree, stack: Indices, child: int) -> int:
    """Start a stack of child refs for `next_leaf`, and return its top."""
    stack[0] = child_ref_at(tree.child_refs, child)
    return 1


@inlined
def next_leaf(tree: Tree, stack: Indices, top: int) -> tuple[int, int]:
    """Descend until a leaf is on top of the stack. Pop it, and return the top and its ref."""
    while stack[top - 1] > 0:
        top -= 1
        first = stack[top] * NODE_WORDS
        for child in range(first, first + WIDTH):
            stack[top] = child_ref_at(tree.child_refs, child)
            top += stack[top] != 0
    return top - 1, stack[top - 1]
