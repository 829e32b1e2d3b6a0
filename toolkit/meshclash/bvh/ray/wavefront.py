"""Casting rays: a wave of them in flight at once, so that none waits on a branch or a load.

Each flight is on a list for what it does next. A list is run as one tight loop, and its flights
are then dealt to their next lists eight at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    FACE_WORDS,
    LEAF_WORDS,
    LINE_WORDS,
    NODE_WORDS,
    ROOT,
    Tree,
    leaf_at,
    open_tree,
)
from meshclash.bvh.ray.exact_hits import EVERY, RayBatch, decide, ray_of, record, unsettled
from meshclash.bvh.ray.traversal import (
    AGAIN,
    COURSES,
    FLIGHTS,
    WAVE_SIZE,
    aim,
    candidates,
    enter_node,
    make_stack,
    pop,
    set_course,
    wave_size,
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
_AHEAD = 8  # of a list's current flight is the one whose node or leaf is prefetched
_CACHED_WORDS = 1 << 18  # so few nodes stay near the core, and prefetching them only costs
_LIST_ROOM = WAVE_SIZE + WIDTH + _AHEAD
_CANDIDATE_ROOM = WAVE_SIZE * WIDTH + WIDTH


class _List(NamedTuple):
    """Flights, and the link that each is at."""

    flights: Indices
    links: Indices


class _Wave(NamedTuple):
    handles: Records
    flights: Record
    at_node: _List
    at_leaf: _List
    to_pop: _List
    to_decide: _List  # with a slot for a link, and a flight as often as it has candidates


@kernel
def trace(
    handles: Records,
    no_poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    wanted: int,
    hits: Records,
) -> int:
    """Cast rays at one tree. Returns how many hits EVERY found, which may be more than fit."""
    cast = RayBatch(handles, no_poses, origins, directions, limits, wanted, hits)
    flights, courses = stack_array(1, FLIGHTS)[0], stack_array(1, COURSES)[0]
    transform = make_transform(open_tree(handles[0]).space, identity())
    depth, found = handles[0].depth, 0
    for first in range(0, len(origins), wave_size(depth)):
        count = min(wave_size(depth), len(origins) - first)
        for flight in range(count):
            flights.ray[flight], flights.part[flight] = first + flight, 0
            set_course(courses, flight, ray_of(cast, first + flight))
            make_stack(flights, flight, depth)
            _prefetch_ray(cast, first + flight + count)
            if wanted != EVERY:
                record(hits[unsigned(first + flight)], no_hit(), first + flight, -1, -1)
        for flight in range(count):
            aim(flights, courses, flight, transform)
        found = _fly(cast, flights, courses, count, found)
    return found


@out_of_line
def trace_posed(cast: RayBatch, rays: Indices, parts: Indices) -> None:
    """Try each listed ray on its part, and keep in `cast.hits` whatever is nearer than before."""
    flights, courses, depth = stack_array(1, FLIGHTS)[0], stack_array(1, COURSES)[0], 1
    for part in parts:
        depth = max(depth, cast.handles[part].depth)
    for first in range(0, len(rays), wave_size(depth)):
        count = min(wave_size(depth), len(rays) - first)
        for flight in range(count):
            flights.ray[flight], flights.part[flight] = rays[first + flight], parts[first + flight]
            set_course(courses, flight, unsettled(cast, rays[first + flight]))
            make_stack(flights, flight, depth)
        _aim_posed(cast, flights, courses, count)
        _fly(cast, flights, courses, count, 0)


@inlined
def _aim_posed(cast: RayBatch, flights: Record, courses: Record, count: int) -> None:
    start = 0
    while start < count:  # in runs of flights at one part
        part, stop = flights.part[start], start + 1
        while stop < count and flights.part[stop] == part:
            stop += 1
        transform = make_transform(open_tree(cast.handles[part]).space, load_pose(cast.poses, part))
        for flight in range(start, stop):
            aim(flights, courses, flight, transform)
        start = stop


@inlined
def _fly(cast: RayBatch, flights: Record, courses: Record, count: int, found: int) -> int:
    wave = _Wave(
        cast.handles,
        flights,
        _List(stack_array(_LIST_ROOM, np.int32), stack_array(_LIST_ROOM, np.int32)),
        _List(stack_array(_LIST_ROOM, np.int32), stack_array(_LIST_ROOM, np.int32)),
        _List(stack_array(_LIST_ROOM, np.int32), stack_array(_LIST_ROOM, np.int32)),
        _List(stack_array(_CANDIDATE_ROOM, np.int32), stack_array(_CANDIDATE_ROOM, np.int32)),
    )
    at_node = at_leaf = to_pop = 0
    for first in range(0, count, WIDTH):
        numbers = first + lane_numbers()
        aloft = (numbers < count) & (load(flights.reach, first) > -math.inf)
        at_node = _enlist(wave.at_node, at_node, numbers, splat(ROOT), aloft)
    while at_node + at_leaf + to_pop:
        at_node, at_leaf, to_pop = _visit_nodes(wave, at_node, at_leaf, to_pop)
        if at_leaf > at_node:  # long lists are quicker
            to_decide, to_pop, at_leaf = _visit_leaves(wave, at_leaf, to_pop), to_pop + at_leaf, 0
            numbers, slots = wave.to_decide.flights[:to_decide], wave.to_decide.links[:to_decide]
            found = decide(cast, flights, courses, numbers, slots, found)
        at_node, at_leaf, to_pop = _pop_all(wave, at_node, at_leaf, to_pop)
    return found


@inlined
def _tree(wave: _Wave, flight: int) -> Tree:
    return open_tree(wave.handles[unsigned(wave.flights.part[unsigned(flight)])])


@inlined
def _enlist(members: _List, count: int, flights: Lanes, links: Lanes, chosen: Mask) -> int:
    store(members.links, count, compress(links, chosen))
    return append(members.flights, count, flights, chosen)


@inlined
def _visit_nodes(wave: _Wave, count: int, at_leaf: int, to_pop: int) -> tuple[int, int, int]:
    flights, links = wave.at_node
    for row in range(count):
        nodes = _tree(wave, flights[row]).nodes
        if len(nodes) > _CACHED_WORDS:
            for line in range(NODE_WORDS // LINE_WORDS):
                prefetch(nodes, links[row + _AHEAD] * NODE_WORDS + line * LINE_WORDS)
        links[row] = enter_node(wave.flights, flights[row], nodes, links[row])
    return _deal(wave, wave.at_node, count, 0, 0, at_leaf, to_pop)


@inlined
def _pop_all(wave: _Wave, at_node: int, at_leaf: int, count: int) -> tuple[int, int, int]:
    """A flight that has nothing left to pop joins no list: it has landed."""
    flights, links = wave.to_pop
    for row in range(count):
        links[row] = pop(wave.flights, flights[row])
    return _deal(wave, wave.to_pop, count, AGAIN, at_node, at_leaf, 0)


@inlined
def _deal(
    wave: _Wave, source: _List, count: int, stuck: int, at_node: int, at_leaf: int, to_pop: int
) -> tuple[int, int, int]:
    """Put flights on lists by their links. Those whose link is `stuck` are to pop."""
    for first in range(0, count, WIDTH):
        flights, links = load(source.flights, first), load(source.links, first)
        listed = lane_numbers() < count - first
        popping = listed & (links == stuck)
        at_node = _enlist(wave.at_node, at_node, flights, links, listed & (links > 0) & ~popping)
        at_leaf = _enlist(wave.at_leaf, at_leaf, flights, links, listed & (links < 0))
        to_pop = append(wave.to_pop.flights, to_pop, flights, popping)
    return at_node, at_leaf, to_pop


@inlined
def _visit_leaves(wave: _Wave, count: int, to_pop: int) -> int:
    """List every flight to pop, and its candidates to decide. Returns the number of those."""
    (flights, links), to_decide = wave.at_leaf, 0
    for row in range(min(count, _AHEAD)):
        _prefetch_leaf(_tree(wave, flights[row]), links[row])
    for row in range(count):
        flight, tree, leaf = flights[row], _tree(wave, flights[row]), leaf_at(links[row])
        _prefetch_leaf(tree, links[row + _AHEAD])
        chosen = candidates(wave.flights, flight, tree.leaves, leaf)
        store(wave.to_decide.flights, to_decide, splat(flight))
        to_decide = append(wave.to_decide.links, to_decide, leaf.first + lane_numbers(), chosen)
        wave.to_pop.flights[unsigned(to_pop + row)] = flight
    return to_decide


@inlined
def _prefetch_ray(cast: RayBatch, index: int) -> None:
    prefetch(cast.origins, 3 * index)
    prefetch(cast.directions, 3 * index)
    prefetch(cast.hits, index)


@inlined
def _prefetch_leaf(tree: Tree, link: int) -> None:
    first = leaf_at(link).first
    for line in range(_LEAF_LINES):
        prefetch(tree.leaves, first * FACE_WORDS + line * LINE_WORDS)
    prefetch(tree.order, first + WIDTH // 2)
