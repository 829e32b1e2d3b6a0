"""Traversal for coherent rays, such as a camera's: up to 16 neighbours go through as one.

A *bundle* is a run of consecutive rays of a wavefront that are close together. It traverses the
nodes as one thick ray, by the steps of `traversal.py` with a margin that encloses all its rays.

On arrival at a child, the rays are tested against that child's box, one ray to a lane. Only those
that enter a leaf meet its triangles, and a node that none enters is skipped. So a bundle visits no
node that its rays would not, however much of the mesh lies between them.

To find that box, a bundle's queues and stack hold the *location* of a child's ref in the array of
nodes, in place of the ref. It is negated for a leaf.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    NO_CHILD,
    NODE_WORDS,
    ROOT_OFFSET,
    UPPER,
    Tree,
    child_refs_of,
    leaf_at,
    open_tree,
)
from meshclash.bvh.margins.ray import bundle_error
from meshclash.bvh.ray import traversal
from meshclash.bvh.ray.exact_hits import (
    MAX_CANDIDATES,
    Candidates,
    RayBatch,
    add_candidates,
    confirm_hits,
    prefetch_faces,
)
from meshclash.bvh.ray.queues import QUEUE_WORDS, Queue, make_queues, pop_all, requeue
from meshclash.bvh.ray.wavefront import (
    enter_tree,
    frame_transform,
    load_member,
    prefetch_leaf,
    prefetch_ray,
)
from meshclash.kernel.arrays import Floats, Indices, Record, Records, Singles
from meshclash.kernel.instructions import lowest_bit, unsigned
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lane_vectors import greatest_lane, least_lane
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    bits,
    lane,
    lane_numbers,
    load,
    maximum,
    minimum,
    multiply_add,
    select,
    splat,
)
from meshclash.kernel.memory import stack_array

_PREFETCH_AHEAD = 48  # rays
_MAX_STARTS = traversal.MAX_WAVEFRONT + 1


class _Bundles(NamedTuple):
    rays: Record  # the `RAY_STATES` of the single rays
    states: Record  # those of the thick rays
    starts: Indices  # each bundle's first ray, and then the number of rays


@kernel
def trace_bundles(
    handles: Records,
    frame: Floats,
    drift: float,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    mode: int,
    hits: Records,
    sequence: Indices,
    max_width: float,
    scratch: Records,
) -> int:
    """Do what `wavefront.trace` does, but take the rays in the order of `sequence`.

    `scratch` is one `RAY_STATES`, since the stack has no room for a second.
    """
    batch = RayBatch(handles, frame[:0], origins, directions, limits, mode, hits)
    rays = stack_array(1, traversal.RAY_STATES)[0]
    world_rays = stack_array(1, traversal.WORLD_RAYS)[0]
    bundles = _Bundles(rays, scratch[0], stack_array(_MAX_STARTS, np.int32))
    transform = frame_transform(handles[0], frame, drift)
    size, found, rays.expects_ties = traversal.wavefront_size(handles[0].depth), 0, False
    for first in range(0, len(origins), size):
        count = min(size, len(origins) - first)
        for member in range(count):
            load_member(batch, rays, world_rays, member, sequence[unsigned(first + member)])
            later = min(first + member + _PREFETCH_AHEAD, len(origins) - 1)
            prefetch_ray(batch, sequence[unsigned(later)])
        for member in range(count):
            traversal.init_ray(rays, world_rays, member, transform)
        found = _traverse(batch, bundles, world_rays, _gather(bundles, count, max_width), found)
    return found


@inlined
def _gather(bundles: _Bundles, ray_count: int, max_width: float) -> int:
    """Divide the rays into bundles, and return their number."""
    count = bundles.starts[0] = first = 0
    while first < ray_count:
        close = 1
        for group in range(0, traversal.MAX_BUNDLE, WIDTH):
            close |= bits(_is_close(bundles.rays, first, first + group, max_width)) << group
        first = min(first + lowest_bit(~close), ray_count)
        count += 1
        bundles.starts[count] = first
    for bundle in range(count):
        _init_bundle(bundles, bundle)
    return count


@inlined
def _is_close(rays: Record, leader: int, first: int, max_width: float) -> Mask:
    """Return which of eight rays have the same axes and signs as the leader, and stay near it."""
    i = unsigned(leader)
    close = load(rays.major, first) == rays.major[i]
    for axis in range(3):
        close &= load(rays.near_row[axis], first) == rays.near_row[axis, i]
    for which in range(2):
        close &= _reach(rays, first, which, rays.offset[which, i], rays.shear[which, i]) < max_width
    return close


@inlined
def _reach(rays: Record, first: int, which: int, offset: float, shear: float) -> Lanes:
    """Return how far from a line eight rays' hits can be, along one of their minor axes."""
    apart = abs(load(rays.offset[which], first) - offset)
    return apart + abs(load(rays.shear[which], first) - shear) + load(rays.error_bound, first)


@inlined
def _init_bundle(bundles: _Bundles, bundle: int) -> None:
    """Make a thick ray around the line that is midway between a bundle's first and last rays."""
    rays, states, i = bundles.rays, bundles.states, unsigned(bundles.starts[bundle])
    last = unsigned(bundles.starts[bundle + 1] - 1)
    forward, least_error = math.copysign(1.0, rays.rate[unsigned(rays.major[i]), i]), math.inf
    for which in range(2):
        offset = np.float32(0.5) * (rays.offset[which, i] + rays.offset[which, last])
        shear = np.float32(0.5) * (rays.shear[which, i] + rays.shear[which, last])
        reach = splat(0.0)
        for group in range(0, traversal.MAX_BUNDLE, WIDTH):
            first, used = _group(bundles, bundle, group)
            reach = maximum(reach, select(used, _reach(rays, first, which, offset, shear), 0.0))
        error = bundle_error(lane(greatest_lane(reach), 0))
        traversal.init_slab(states, bundle, rays.minor[which, i], offset, -shear * forward, error)
        least_error = min(least_error, error)
    traversal.init_slab(states, bundle, rays.major[i], 0.0, forward, least_error)
    _update_limits(bundles, bundle)


@inlined
def _group(bundles: _Bundles, bundle: int, skipped: int) -> tuple[int, Mask]:
    """Return the first of eight rays, `skipped` after a bundle's start, and which belong to it."""
    first = bundles.starts[unsigned(bundle)] + skipped
    return first, lane_numbers() < bundles.starts[unsigned(bundle + 1)] - first


@inlined
def _update_limits(bundles: _Bundles, bundle: int) -> None:
    """Make a bundle's range of z enclose those of its rays."""
    near, far, i = splat(math.inf), splat(-math.inf), unsigned(bundle)
    for group in range(0, traversal.MAX_BUNDLE, WIDTH):
        first, used = _group(bundles, bundle, group)
        near = minimum(select(used, load(bundles.rays.near, first), math.inf), near)
        far = maximum(select(used, load(bundles.rays.far, first), -math.inf), far)
    bundles.states.near[i], bundles.states.far[i] = (
        lane(least_lane(near), 0),
        lane(greatest_lane(far), 0),
    )


@inlined
def _traverse(
    batch: RayBatch, bundles: _Bundles, world_rays: Record, count: int, found: int
) -> int:
    """Run the first `count` bundles to their ends, and return `found` plus the hits appended."""
    tree, depth = open_tree(batch.handles[0]), batch.handles[0].depth
    queues = make_queues(stack_array(QUEUE_WORDS, np.int32))
    candidates = Candidates(
        stack_array(MAX_CANDIDATES, np.int32), stack_array(MAX_CANDIDATES, np.int32)
    )
    at_node = enter_tree(bundles.states, queues, count, depth, ROOT_OFFSET + CHILD_REFS)
    at_leaf = to_pop = 0
    while at_node + at_leaf + to_pop:
        _visit_nodes(bundles, tree, queues.at_node, at_node)
        at_node, at_leaf, to_pop = requeue(
            queues, queues.at_node, at_node, NO_CHILD, 0, at_leaf, to_pop
        )
        if at_leaf > 2 * at_node:
            passed = _visit_leaves(bundles, tree, queues.at_leaf, at_leaf, candidates)
            prefetch_faces(batch, bundles.rays, candidates, passed)
            found = confirm_hits(batch, bundles.rays, world_rays, candidates, passed, found)
            for row in range(at_leaf):
                bundle = queues.to_pop.members[unsigned(to_pop + row)] = queues.at_leaf.members[row]
                _update_limits(bundles, bundle)
            at_leaf, to_pop = 0, to_pop + at_leaf
        at_node, at_leaf, to_pop = pop_all(bundles.states, queues, at_node, at_leaf, to_pop)
    return found


@inlined
def _visit_nodes(bundles: _Bundles, tree: Tree, queue: Queue, count: int) -> None:
    """Replace each location in the node queue by the bundle's next one."""
    for row in range(count):
        bundle, location = queue.members[row], queue.refs[row]
        node = tree.child_refs[unsigned(location)]
        entry_z, entered = traversal.enter_children(bundles.states, bundle, tree.nodes, node)
        is_entered = _entering(bundles, bundle, tree.nodes, location) != 0
        entered &= lane_numbers() < WIDTH * is_entered
        locations = node * NODE_WORDS + CHILD_REFS + lane_numbers()
        signed = select(child_refs_of(tree, node) < 0, -locations, locations)
        children = traversal.Children(signed, entry_z, entered)
        queue.refs[row] = traversal.descend(bundles.states, bundle, children)


@inlined
def _visit_leaves(
    bundles: _Bundles, tree: Tree, queue: Queue, count: int, candidates: Candidates
) -> int:
    """Run the leaf queue, and return the number of candidates."""
    visitors, passed = stack_array(_MAX_STARTS, np.int64), 0
    for row in range(count):
        location = -queue.refs[row]
        prefetch_leaf(tree, tree.child_refs[unsigned(location)])
        visitors[row] = _entering(bundles, queue.members[row], tree.nodes, location)
    for row in range(count):
        first, entering = bundles.starts[unsigned(queue.members[row])], visitors[row]
        leaf = leaf_at(tree.child_refs[unsigned(-queue.refs[row])])
        rows = traversal.leaf_rows(bundles.rays, first, tree.leaves, leaf)
        while entering:
            member, entering = first + lowest_bit(entering), entering & (entering - 1)
            chosen = traversal.filter_leaf(bundles.rays, member, rows)
            passed = add_candidates(candidates, passed, member, tree, leaf, chosen)
    return passed


@inlined
def _entering(bundles: _Bundles, bundle: int, nodes: Singles, location: int) -> int:
    """Return a bit for each of a bundle's rays that enters a child's box.

    The arithmetic is that of `traversal.enter_children`, with the rays in the lanes.
    """
    rays, leader, offset = bundles.rays, bundles.starts[unsigned(bundle)], location - CHILD_REFS
    entering = 0
    for group in range(0, traversal.MAX_BUNDLE, WIDTH):
        first = leader + group
        entry, leave = load(rays.near, first), load(rays.far, first)
        for axis in range(3):
            row, rate = rays.near_row[axis, unsigned(leader)], load(rays.rate[axis], first)
            near, far = nodes[unsigned(offset + row)], nodes[unsigned(offset + (row ^ UPPER))]
            entry = maximum(entry, multiply_add(near, rate, load(rays.near_shift[axis], first)))
            leave = minimum(leave, multiply_add(far, rate, load(rays.far_shift[axis], first)))
        entering |= bits(entry <= leave) << group
    size: int = bundles.starts[unsigned(bundle + 1)] - leader
    return entering & ~(-1 << size)
