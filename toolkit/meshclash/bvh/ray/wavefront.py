"""Wavefront traversal: up to 288 rays go through a BVH together.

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
from meshclash.bvh.margins.ray import drift_error
from meshclash.bvh.ray import traversal
from meshclash.bvh.ray.exact_hits import (
    EVERY,
    MAX_CANDIDATES,
    Candidates,
    RayBatch,
    add_candidates,
    clipped_ray,
    confirm_hits,
    prefetch_faces,
    ray_of,
    store_hit,
    tree_of,
)
from meshclash.bvh.ray.queues import (
    PREFETCH_AHEAD,
    QUEUE_WORDS,
    Queue,
    Queues,
    enqueue,
    make_queues,
    pop_all,
    requeue,
)
from meshclash.bvh.transform import BvhTransform, make_transform
from meshclash.geometry.ray_hits import no_hit
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.instructions import prefetch, unsigned
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.lanes import WIDTH, lane_numbers, load, splat
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import load_pose

_LEAF_LINES = LEAF_WORDS // LINE_WORDS + 1
_CACHED_WORDS = 1 << 15  # nodes up to this total stay in the cache, so prefetching them only costs


@kernel
def trace(
    handles: Records,
    frame: Floats,
    drift: float,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    mode: int,
    hits: Records,
) -> int:
    """Cast rays at one tree, which is given by the fields of an `upright.Target`.

    In the mode `EVERY`, return the number of hits, which may be more than `hits` has room for.
    """
    batch = RayBatch(handles, frame[:0], origins, directions, limits, mode, hits)
    states = stack_array(1, traversal.RAY_STATES)[0]
    world_rays = stack_array(1, traversal.WORLD_RAYS)[0]
    transform = frame_transform(handles[0], frame, drift)
    depth, found, states.expects_ties = handles[0].depth, 0, False
    for first in range(0, len(origins), traversal.wavefront_size(depth)):
        count = min(traversal.wavefront_size(depth), len(origins) - first)
        for member in range(count):
            load_member(batch, states, world_rays, member, first + member)
            prefetch_ray(batch, first + member + count)  # for the next wavefront
        for member in range(count):  # a loop of its own, which the compiler vectorises
            traversal.init_ray(states, world_rays, member, transform)
        found = _traverse(batch, states, world_rays, count, depth, found)
    return found


@inlined
def frame_transform(handle: Record, frame: Floats, drift: float) -> BvhTransform:
    to_world, to_local, norm, size, error, mirrored = make_transform(
        open_tree(handle).space, load_pose(frame, 0)
    )
    return BvhTransform(to_world, to_local, norm, size, error + drift_error(norm, drift), mirrored)


@inlined
def load_member(batch: RayBatch, states: Record, world_rays: Record, member: int, ray: int) -> None:
    """Put a ray of a cast at a single tree into the wavefront. So far, it has hit nothing."""
    states.ray[member], states.part[member], states.hit_vertex[member] = ray, 0, -1
    traversal.store_ray(world_rays, member, ray_of(batch, ray))
    if batch.mode != EVERY:
        store_hit(batch.hits[unsigned(ray)], no_hit(), ray, -1, -1)


@out_of_line
def trace_posed(batch: RayBatch, rays: Indices, parts: Indices) -> None:
    """Cast each listed ray at its listed part, and update `batch.hits` where it hits earlier."""
    states = stack_array(1, traversal.RAY_STATES)[0]
    world_rays, depth = stack_array(1, traversal.WORLD_RAYS)[0], 1
    states.expects_ties = False
    for part in parts:
        depth = max(depth, batch.handles[part].depth)
    for first in range(0, len(rays), traversal.wavefront_size(depth)):
        count = min(traversal.wavefront_size(depth), len(rays) - first)
        for member in range(count):
            states.ray[member], states.part[member] = rays[first + member], parts[first + member]
            states.hit_vertex[member] = -1
            traversal.store_ray(world_rays, member, clipped_ray(batch, rays[first + member]))
        _init_posed_rays(batch, states, world_rays, count)
        _traverse(batch, states, world_rays, count, depth, 0)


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
def _traverse(
    batch: RayBatch, states: Record, world_rays: Record, count: int, depth: int, found: int
) -> int:
    """Run the first `count` members to their ends, and return `found` plus the hits appended."""
    queues = make_queues(stack_array(QUEUE_WORDS, np.int32))
    candidates = Candidates(
        stack_array(MAX_CANDIDATES, np.int32), stack_array(MAX_CANDIDATES, np.int32)
    )
    at_node, at_leaf, to_pop = enter_tree(states, queues, count, depth, ROOT), 0, 0
    while at_node + at_leaf + to_pop:
        passed = 0
        if at_leaf > 2 * at_node:  # leaves wait until there are many, since a long loop is quicker
            passed = _visit_leaves(batch, states, queues, at_leaf, to_pop, candidates)
            at_leaf, to_pop = 0, to_pop + at_leaf
            prefetch_faces(batch, states, candidates, passed)  # they arrive during the node queue
        _visit_nodes(batch, states, queues.at_node, at_node)
        at_node, at_leaf, to_pop = requeue(
            queues, queues.at_node, at_node, NO_CHILD, 0, at_leaf, to_pop
        )
        if passed:
            found = confirm_hits(batch, states, world_rays, candidates, passed, found)
        at_node, at_leaf, to_pop = pop_all(states, queues, at_node, at_leaf, to_pop)
    return found


@inlined
def enter_tree(states: Record, queues: Queues, count: int, depth: int, root: int) -> int:
    """Queue at the root the members that may hit anything, and return their number."""
    for member in range(count):
        traversal.init_stack(states, member, depth)
    at_node = 0
    for first in range(0, count, WIDTH):
        members = first + lane_numbers()
        active = (members < count) & (load(states.far, first) > -math.inf)
        at_node = enqueue(queues.at_node, at_node, members, splat(root), active)
    return at_node


@inlined
def _visit_nodes(batch: RayBatch, states: Record, queue: Queue, count: int) -> None:
    """Replace each ref in the node queue by the ray's next one."""
    members, refs = queue
    for row in range(count):
        nodes = tree_of(batch, states, members[row]).nodes
        if len(nodes) > _CACHED_WORDS:
            for line in range(NODE_WORDS // LINE_WORDS):
                prefetch(nodes, refs[row + PREFETCH_AHEAD] * NODE_WORDS + line * LINE_WORDS)
        refs[row] = traversal.visit_node(states, members[row], nodes, refs[row])


@inlined
def _visit_leaves(
    batch: RayBatch, states: Record, queues: Queues, count: int, to_pop: int, candidates: Candidates
) -> int:
    """Run the leaf queue, move its rays to the pop queue, and return the number of candidates."""
    (members, refs), passed = queues.at_leaf, 0
    for row in range(min(count, PREFETCH_AHEAD)):
        prefetch_leaf(tree_of(batch, states, members[row]), refs[row])
    for row in range(count):
        member, leaf = members[row], leaf_at(refs[row])
        tree = tree_of(batch, states, member)
        prefetch_leaf(tree, refs[row + PREFETCH_AHEAD])
        rows = traversal.leaf_rows(states, member, tree.leaves, leaf)
        chosen = traversal.filter_leaf(states, member, rows)
        passed = add_candidates(candidates, passed, member, tree, leaf, chosen)
        queues.to_pop.members[unsigned(to_pop + row)] = member
    return passed


@inlined
def prefetch_ray(batch: RayBatch, index: int) -> None:
    prefetch(batch.origins, 3 * index)
    prefetch(batch.directions, 3 * index)
    prefetch(batch.hits, index)


@inlined
def prefetch_leaf(tree: Tree, ref: int) -> None:
    first = leaf_at(ref).first
    for line in range(_LEAF_LINES):
        prefetch(tree.leaves, first * FACE_WORDS + line * LINE_WORDS)
    prefetch(tree.order, first + WIDTH // 2)
