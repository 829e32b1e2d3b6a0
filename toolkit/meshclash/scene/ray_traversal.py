"""Rays through the scene's tree of boxes, nearer parts first, and so past few parts' faces."""

import math

import numpy as np

from meshclash.broadphase.nodes import MAX_DEPTH, NONE, is_leaf, node_entry
from meshclash.bvh.ray.exact_hits import RayBatch, ray_of, record, unsettled
from meshclash.bvh.ray.wavefront import trace_posed
from meshclash.geometry.ray_hits import Ray, is_castable, no_hit
from meshclash.kernel.arrays import Bools, Floats, Ints, Record, Records
from meshclash.kernel.instructions import choose, unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.memory import stack_array

_TOGETHER = 128  # rays, each of which goes on to its next part in every round
_STACK_ROOM = MAX_DEPTH + 2
_WIDER = 1.0 + 2.0**-40  # than the rounding of where a ray enters a box

# One ray's stack of nodes, and where it enters them.
_WALK = np.dtype(
    [("t", np.float64, _STACK_ROOM), ("node", np.int32, _STACK_ROOM), ("size", np.int64)],
    align=True,
)


@kernel
def cast_through(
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
    wanted: int,
    hits: Records,
) -> bool:
    """Find first hits. False if a ray reached a part whose handle is blank; those are `needed`."""
    cast, ready = RayBatch(handles, poses, origins, directions, limits, wanted, hits), True
    walks = stack_array(_TOGETHER, _WALK)
    rays, parts = stack_array(_TOGETHER, np.int32), stack_array(_TOGETHER, np.int32)
    for first in range(0, len(hits), _TOGETHER):
        count = min(_TOGETHER, len(hits) - first)
        for ray in range(first, first + count):
            record(hits[ray], no_hit(), ray, -1, -1)
            walk, rays[ray - first] = walks[ray - first], ray
            walk.node[0], walk.t[0] = root, 0.0
            walk.size = root != NONE and is_castable(ray_of(cast, ray))
        while count:
            going, count = rays[:count], 0
            for ray in going:
                while walks[ray - first].size:
                    part = _next_part(nodes, directory, walks[ray - first], unsettled(cast, ray))
                    if part == NONE or not visible[part]:
                        continue
                    if handles[part].nodes:
                        rays[count], parts[count], count = ray, part, count + 1
                        break
                    needed[part], ready = True, False
            trace_posed(cast, rays[:count], parts[:count])
    return ready


@inlined
def _next_part(nodes: Records, directory: Ints, walk: Record, ray: Ray) -> int:
    """`NONE` once the stack is empty."""
    while walk.size:
        walk.size -= 1
        node = nodes[unsigned(walk.node[unsigned(walk.size)])]
        if walk.t[unsigned(walk.size)] > ray.t_max * _WIDER:
            continue
        if is_leaf(node):
            return _row_of(directory, node.id)
        left, right = (
            node_entry(nodes[unsigned(node.left)], ray),
            node_entry(nodes[unsigned(node.right)], ray),
        )
        nearer = left < right
        _push(walk, choose(nearer, node.right, node.left), choose(nearer, right, left))
        _push(walk, choose(nearer, node.left, node.right), choose(nearer, left, right))
    return NONE


@inlined
def _push(walk: Record, node: int, t: float) -> None:
    walk.node[unsigned(walk.size)], walk.t[unsigned(walk.size)] = node, t
    walk.size += t < math.inf


@inlined
def _row_of(directory: Ints, leaf_id: int) -> int:
    """By bisection."""
    first, count = 0, directory.shape[1]
    while count > 1:
        half = count // 2
        first = choose(directory[0, unsigned(first + half)] <= leaf_id, first + half, first)
        count -= half
    return int(directory[1, first])
