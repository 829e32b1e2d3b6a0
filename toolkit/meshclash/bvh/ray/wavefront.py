"""Wavefront traversal: up to 384 rays go through a BVH together.

A single ray would stall at each step, on a cache miss or on the branch between a node and a leaf.
Here each ray waits in a queue for its next step. Each queue runs as one loop without such branches,
and prefetches for the rays ahead. `traversal.py` has the steps themselves:

    queue     step                           the ray's next queue
    at_node   slab test of eight children    at_node or at_leaf; to_pop if it enters no child
    at_leaf   filter of eight triangles      to_pop
    to_pop    take a child off its stack     at_node, at_leaf or to_pop; none if the stack is empty

Faces that pass the leaf filter are candidates. After each run of the leaf queue, `exact_hits.py`
tests them exactly, stores the hits and shortens the rays. The traversal ends when all three queues
are empty.

A *member* is a ray's index in the wavefront. Rays in one wavefront may traverse different trees.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    FACE_WORDS,
    LEAF_WORDS,
    LINE_WORDS,
    NO_CHILD,
    NODE_WORDS,
    ROOT,
    Tree,
    leaf_at,
    open_tree,
)
from meshclash.bvh.ray import traversal
from meshclash.bvh.ray.exact_hits import (
    EVERY,
    RayBatch,
    clipped_ray,
    confirm_hits,
    ray_of,
    store_hit,
)
from meshclash.bvh.transform import identity, make_transform
from meshclash.geometry.ray_hits import no_hit
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.instructions import prefetch, unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    compress,
    lane_numbers,
    load,
    splat,
    store,
)
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import load_pose

_LEAF_LINES = LEAF_WORDS // LINE_WORDS + 1
# Prefetches run this many entries ahead in a queue. Past its end they use stale refs, which is
# harmless, because a prefetch of any address cannot fail.
_PREFETCH_AHEAD = 8
_CACHED_WORDS = 1 << 18  # nodes up to this total stay in the cache, so prefetching them only costs
_QUEUE_SIZE = traversal.MAX_WAVEFRONT + WIDTH + _PREFETCH_AHEAD
_MAX_CANDIDATES = traversal.MAX_WAVEFRONT * WIDTH + WIDTH


class _Queue(NamedTuple):
    """Members of the wavefront that wait for the same step, and the child ref that each is at."""

    members: Indices
    refs: Indices


class _Candidates(NamedTuple):
    """Pairs of a member and a primitive index that have passed the leaf filter."""

    members: Indices
    primitives: Indices


class _Wavefront(NamedTuple):
    """The rays' states and queues. The queues' lengths are local variables, kept in registers."""

    handles: Records
    states: Record
    at_node: _Queue
    at_leaf: _Queue
    to_pop: _Queue
    candidates: _Candidates


@kernel
def trace(
    handles: Records,
    no_poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    mode: int,
    hits: Records,
) -> int:
    """Cast rays at one tree in its mesh's own coordinates. The arguments form a `RayBatch`.

    `no_poses` is an empty array, which the caller supplies because a kernel cannot allocate one.
    In the mode `EVERY`, return the number of hits, which may be more than `hits` has room for.
    """
    batch = RayBatch(handles, no_poses, origins, directions, limits, mode, hits)
    states = stack_array(1, traversal.RAY_STATES)[0]
    world_rays = stack_array(1, traversal.WORLD_RAYS)[0]
    transform = make_transform(open_tree(handles[0]).space, identity())
    depth, found = handles[0].depth, 0
    for first in range(0, len(origins), traversal.wavefront_size(depth)):
        count = min(traversal.wavefront_size(depth), len(origins) - first)
        for member in range(count):
            states.ray[member], states.part[member] = first + member, 0
            traversal.store_ray(world_rays, member, ray_of(batch, first + member))
            traversal.init_stack(states, member, depth)
            _prefetch_ray(batch, first + member + count)  # for the next wavefront
            if mode != EVERY:
                store_hit(hits[unsigned(first + member)], no_hit(), first + member, -1, -1)
        for member in range(count):  # a loop of its own, which the compiler vectorises
            traversal.init_ray(states, world_rays, member, transform)
        found = _traverse(batch, states, world_rays, count, found)
    return found


@out_of_line
def trace_posed(batch: RayBatch, rays: Indices, parts: Indices) -> None:
    """Cast each listed ray at its listed part, and update `batch.hits` where it hits earlier."""
    states = stack_array(1, traversal.RAY_STATES)[0]
    world_rays, depth = stack_array(1, traversal.WORLD_RAYS)[0], 1
    for part in parts:
        depth = max(depth, batch.handles[part].depth)
    for first in range(0, len(rays), traversal.wavefront_size(depth)):
        count = min(traversal.wavefront_size(depth), len(rays) - first)
        for member in range(count):
            states.ray[member], states.part[member] = rays[first + member], parts[first + member]
            traversal.store_ray(world_rays, member, clipped_ray(batch, rays[first + member]))
            traversal.init_stack(states, member, depth)
        _init_posed_rays(batch, states, world_rays, count)
        _traverse(batch, states, world_rays, count, 0)


@inlined
def _init_posed_rays(batch: RayBatch, states: Record, world_rays: Record, count: int) -> None:
    start = 0
    while start < count:  # consecutive rays that go to the same part share its transform
        part, stop = states.part[start], start + 1
        while stop < count and states.part[stop] == part:
            stop += 1
        space, pose = open_tree(batch.handles[part]).space, load_pose(batch.poses, part)
        transform = make_transform(space, pose)
        for member in range(start, stop):
            traversal.init_ray(states, world_rays, member, transform)
        start = stop


@inlined
def _traverse(batch: RayBatch, states: Record, world_rays: Record, count: int, found: int) -> int:
    """Run the first `count` members to their ends, and return `found` plus the hits appended."""
    wavefront = _Wavefront(
        batch.handles,
        states,
        _Queue(stack_array(_QUEUE_SIZE, np.int32), stack_array(_QUEUE_SIZE, np.int32)),
        _Queue(stack_array(_QUEUE_SIZE, np.int32), stack_array(_QUEUE_SIZE, np.int32)),
        _Queue(stack_array(_QUEUE_SIZE, np.int32), stack_array(_QUEUE_SIZE, np.int32)),
        _Candidates(stack_array(_MAX_CANDIDATES, np.int32), stack_array(_MAX_CANDIDATES, np.int32)),
    )
    at_node = at_leaf = to_pop = 0
    for first in range(0, count, WIDTH):
        members = first + lane_numbers()
        active = (members < count) & (load(states.far, first) > -math.inf)
        at_node = _enqueue(wavefront.at_node, at_node, members, splat(ROOT), active)
    while at_node + at_leaf + to_pop:
        at_node, at_leaf, to_pop = _visit_nodes(wavefront, at_node, at_leaf, to_pop)
        if at_leaf > at_node:  # leaves wait until there are many, since a long loop is quicker
            passed, to_pop, at_leaf = _visit_leaves(wavefront, at_leaf, to_pop), to_pop + at_leaf, 0
            owners, primitives = wavefront.candidates
            found = confirm_hits(
                batch, states, world_rays, owners[:passed], primitives[:passed], found
            )
        at_node, at_leaf, to_pop = _pop_all(wavefront, at_node, at_leaf, to_pop)
    return found


@inlined
def _tree_of(wavefront: _Wavefront, member: int) -> Tree:
    return open_tree(wavefront.handles[unsigned(wavefront.states.part[unsigned(member)])])


@inlined
def _enqueue(queue: _Queue, count: int, members: Lanes, refs: Lanes, chosen: Mask) -> int:
    store(queue.refs, count, compress(refs, chosen))
    return append(queue.members, count, members, chosen)


@inlined
def _visit_nodes(
    wavefront: _Wavefront, count: int, at_leaf: int, to_pop: int
) -> tuple[int, int, int]:
    """Run the node queue, and return the new lengths of the three queues."""
    members, refs = wavefront.at_node
    for row in range(count):
        nodes = _tree_of(wavefront, members[row]).nodes
        if len(nodes) > _CACHED_WORDS:
            for line in range(NODE_WORDS // LINE_WORDS):
                prefetch(nodes, refs[row + _PREFETCH_AHEAD] * NODE_WORDS + line * LINE_WORDS)
        refs[row] = traversal.visit_node(wavefront.states, members[row], nodes, refs[row])
    return _requeue(wavefront, wavefront.at_node, count, NO_CHILD, 0, at_leaf, to_pop)


@inlined
def _pop_all(wavefront: _Wavefront, at_node: int, at_leaf: int, count: int) -> tuple[int, int, int]:
    """Run the pop queue, and return the new lengths. A ray with an empty stack is finished."""
    members, refs = wavefront.to_pop
    for row in range(count):
        refs[row] = traversal.pop(wavefront.states, members[row])
    return _requeue(wavefront, wavefront.to_pop, count, traversal.POP_AGAIN, at_node, at_leaf, 0)


@inlined
def _requeue(
    wavefront: _Wavefront,
    source: _Queue,
    count: int,
    pop_ref: int,
    at_node: int,
    at_leaf: int,
    to_pop: int,
) -> tuple[int, int, int]:
    """Move rays from `source` to the queues for their refs, eight at a time.

    A ray whose ref is `pop_ref` goes to the pop queue. `source` is itself one of the targets, and
    is refilled from its start, so the caller passes 0 as that target's length. No entry is written
    before it has been read. Return the new lengths of the three queues.
    """
    for first in range(0, count, WIDTH):
        members, refs = load(source.members, first), load(source.refs, first)
        queued = lane_numbers() < count - first
        popping = queued & (refs == pop_ref)
        descending = queued & (refs > 0) & ~popping
        at_node = _enqueue(wavefront.at_node, at_node, members, refs, descending)
        at_leaf = _enqueue(wavefront.at_leaf, at_leaf, members, refs, queued & (refs < 0))
        to_pop = append(wavefront.to_pop.members, to_pop, members, popping)
    return at_node, at_leaf, to_pop


@inlined
def _visit_leaves(wavefront: _Wavefront, count: int, to_pop: int) -> int:
    """Run the leaf queue, move its rays to the pop queue, and return the number of candidates."""
    (members, refs), passed = wavefront.at_leaf, 0
    for row in range(min(count, _PREFETCH_AHEAD)):
        _prefetch_leaf(_tree_of(wavefront, members[row]), refs[row])
    for row in range(count):
        member, tree, leaf = members[row], _tree_of(wavefront, members[row]), leaf_at(refs[row])
        _prefetch_leaf(tree, refs[row + _PREFETCH_AHEAD])
        chosen = traversal.filter_leaf(wavefront.states, member, tree.leaves, leaf)
        store(wavefront.candidates.members, passed, splat(member))
        primitives = leaf.first + lane_numbers()
        passed = append(wavefront.candidates.primitives, passed, primitives, chosen)
        wavefront.to_pop.members[unsigned(to_pop + row)] = member
    return passed


@inlined
def _prefetch_ray(batch: RayBatch, index: int) -> None:
    prefetch(batch.origins, 3 * index)
    prefetch(batch.directions, 3 * index)
    prefetch(batch.hits, index)


@inlined
def _prefetch_leaf(tree: Tree, ref: int) -> None:
    first = leaf_at(ref).first
    for line in range(_LEAF_LINES):
        prefetch(tree.leaves, first * FACE_WORDS + line * LINE_WORDS)
    prefetch(tree.order, first + WIDTH // 2)
