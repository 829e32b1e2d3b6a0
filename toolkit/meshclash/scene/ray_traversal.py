"""The top level of a two-level ray cast: the scene's AABB tree, whose leaves are parts.

Rays are traced in groups. In each round, every ray of a group traverses the scene's tree, nearer
child first, up to its next visible part. The rays then go through those parts' BVHs as one
wavefront (`bvh/ray/wavefront.py`). A hit shortens its ray, which skips the parts behind it.
"""

import math

import numpy as np

from meshclash.broadphase.nodes import MAX_DEPTH, NONE, is_leaf, node_entry
from meshclash.bvh.margins.ray import BOX_ENTRY_FACTOR
from meshclash.bvh.ray.exact_hits import RayBatch, clipped_ray, ray_of, store_hit
from meshclash.bvh.ray.wavefront import trace_posed
from meshclash.geometry.ray_hits import Ray, is_castable, no_hit
from meshclash.kernel.arrays import Bools, Floats, Ints, Record, Records
from meshclash.kernel.instructions import choose, unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.memory import stack_array

_GROUP_SIZE = 128  # rays
_STACK_SIZE = MAX_DEPTH + 2

# One ray's stack of nodes, with the t at which it enters each.
_STACK = np.dtype(
    [("t", np.float64, _STACK_SIZE), ("node", np.int32, _STACK_SIZE), ("size", np.int64)],
    align=True,
)


@kernel
def trace_scene(
    nodes: Records,
    root: int,
    directory: Ints,
    visible: Bools,
    needed: Bools,
    handles: Records,
    poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    mode: int,
    hits: Records,
) -> bool:
    """Fill `hits` with each ray's first hit, and return whether the result is complete.

    A part's BVH is built on demand. If a ray reaches a part that has none yet, the part is marked
    in `needed`, and the caller must build it and call again.
    """
    batch, ready = RayBatch(handles, poses, origins, directions, limits, mode, hits), True
    stacks = stack_array(_GROUP_SIZE, _STACK)
    rays, parts = stack_array(_GROUP_SIZE, np.int32), stack_array(_GROUP_SIZE, np.int32)
    for first in range(0, len(hits), _GROUP_SIZE):
        count = min(_GROUP_SIZE, len(hits) - first)
        for ray in range(first, first + count):
            store_hit(hits[ray], no_hit(), ray, -1, -1)
            stack, rays[ray - first] = stacks[ray - first], ray
            stack.node[0], stack.t[0] = root, 0.0
            stack.size = root != NONE and is_castable(ray_of(batch, ray))
        while count:
            active, count = rays[:count], 0
            for ray in active:
                while stacks[ray - first].size:
                    part = _next_part(
                        nodes, directory, stacks[ray - first], clipped_ray(batch, ray)
                    )
                    if part == NONE or not visible[part]:
                        continue
                    if handles[part].nodes:
                        rays[count], parts[count], count = ray, part, count + 1
                        break
                    needed[part], ready = True, False
            trace_posed(batch, rays[:count], parts[:count])
    return ready


@inlined
def _next_part(nodes: Records, directory: Ints, stack: Record, ray: Ray) -> int:
    """Return the row of the next part whose box the ray enters, or `NONE` if there is none."""
    while stack.size:
        stack.size -= 1
        node = nodes[unsigned(stack.node[unsigned(stack.size)])]
        if stack.t[unsigned(stack.size)] > ray.t_max * BOX_ENTRY_FACTOR:
            continue
        if is_leaf(node):
            return _row_of(directory, node.id)
        left, right = (
            node_entry(nodes[unsigned(node.left)], ray),
            node_entry(nodes[unsigned(node.right)], ray),
        )
        left_first = left < right
        _push(stack, choose(left_first, node.right, node.left), choose(left_first, right, left))
        _push(stack, choose(left_first, node.left, node.right), choose(left_first, left, right))
    return NONE


@inlined
def _push(stack: Record, node: int, t: float) -> None:
    """Push a node, unless t is infinite, which means that the ray misses it."""
    stack.node[unsigned(stack.size)], stack.t[unsigned(stack.size)] = node, t
    stack.size += t < math.inf


@inlined
def _row_of(directory: Ints, leaf_id: int) -> int:
    """Find a leaf's part by binary search. `directory` has sorted leaf ids above their rows."""
    first, count = 0, directory.shape[1]
    while count > 1:
        half = count // 2
        first = choose(directory[0, unsigned(first + half)] <= leaf_id, first + half, first)
        count -= half
    return int(directory[1, first])
