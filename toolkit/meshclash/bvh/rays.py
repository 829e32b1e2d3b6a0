"""Casting rays: a wave of them in flight at once, so that none waits on a branch or a load.

Each flight is on one of four lists, by what it does next. A list is run as one tight loop, in which
a flight joins its next list by `list[count] = flight; count += belongs`.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.flights import (
    FLIGHT,
    Stacks,
    aim,
    candidates,
    enter_node,
    pop,
    shorten,
    stack_room,
    take_off,
)
from meshclash.bvh.layout import FACE_WORDS, NODE_WORDS, face_corners, leaf_at, open_tree
from meshclash.bvh.placement import identity, map_triangle, place
from meshclash.geometry.ray_hits import Hit, Ray, hit_order, is_castable, no_hit, ray_hit
from meshclash.kernel.arrays import Floats, Indices, Ints, Record, Records
from meshclash.kernel.instructions import lowest_bit, prefetch, unsigned
from meshclash.kernel.jit import compiled, inlined, kernel, out_of_line
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import CACHE_LINE, stack_array
from meshclash.kernel.poses import Pose, load_pose
from meshclash.kernel.vectors import Triangle, load3, row_of

HIT = np.dtype(
    [
        ("t", np.float64),
        ("u", np.float64),
        ("v", np.float64),
        ("face", np.int32),
        ("part", np.int32),
        ("ray", np.int32),
        ("front", np.bool_),
        ("on_edge", np.bool_),
    ],
    align=True,
)

# What is wanted of each ray. The first three write its own row of `hits`; EVERY appends.
FIRST, FIRST_FRONT, ANY, EVERY = range(4)

_WAVE = 256
_STACK_ENTRIES = 1 << 14
_LINE_WORDS = CACHE_LINE // 4


class Cast(NamedTuple):
    """The arguments of `trace`."""

    handles: Records
    poses: Floats
    origins: Floats
    directions: Floats
    limits: Floats
    wanted: int
    hits: Records


class _Lists(NamedTuple):
    at_node: Indices
    at_leaf: Indices
    to_decide: Indices
    to_pop: Indices
    lanes: Indices  # the candidates of each in `to_decide`


@kernel
def trace(
    handles: Records,
    poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    meetings: Ints,
    wanted: int,
    hits: Records,
) -> int:
    """Cast rays at trees, each under its pose; `poses` is empty for one tree as it stands.

    With poses, `meetings` has the (ray, part) rows to try. Returns the number of hits that EVERY
    found, which may be more than fit.
    """
    cast = Cast(handles, poses, origins, directions, limits, wanted, hits)
    ray_count = max(len(origins), len(directions), len(limits))
    if wanted != EVERY:
        for ray in range(ray_count):
            _record(hits[ray], no_hit(), ray, -1, -1)
    depth = handles[0].depth
    for row in range(len(meetings)):
        depth = max(depth, handles[meetings[row, 1]].depth)
    room = stack_room(depth) + 1
    wave = min(_WAVE, (_STACK_ENTRIES - WIDTH) // room)

    flights = stack_array(_WAVE, FLIGHT)
    stacks = Stacks(stack_array(_STACK_ENTRIES, np.int32), stack_array(_STACK_ENTRIES, np.float32))
    part = meetings[0, 1] if len(meetings) else 0
    placement = place(open_tree(handles[part]).frame, _pose_of(cast, part))
    jobs = len(meetings) if len(poses) else ray_count
    aloft = found = 0
    for job in range(jobs):
        index = meetings[job, 0] if len(poses) else job
        if len(poses) and meetings[job, 1] != part:
            part = meetings[job, 1]
            placement = place(open_tree(handles[part]).frame, _pose_of(cast, part))
        flight, ray = flights[unsigned(aloft)], ray_of(cast, index)
        flight.ray, flight.part, flight.mirrored = index, part, placement.mirrored
        take_off(flight, stacks, WIDTH + aloft * room)
        aloft += aim(flight, ray, placement) & is_castable(ray)
        if aloft == wave or job == jobs - 1:
            found, aloft = _fly(cast, flights, stacks, aloft, found), 0
    return found


@inlined
def ray_of(cast: Cast, index: int) -> Ray:
    return Ray(
        load3(cast.origins, unsigned(row_of(cast.origins, index))),
        load3(cast.directions, unsigned(row_of(cast.directions, index))),
        cast.limits[unsigned(row_of(cast.limits, index))],
    )


@inlined
def triangle_of(cast: Cast, part: int, face: int) -> Triangle:
    """In the world."""
    tree = open_tree(cast.handles[unsigned(part)])
    corners = face_corners(tree.vertices, tree.faces, face)
    return map_triangle(load_pose(cast.poses, part), corners) if len(cast.poses) else corners


@compiled
def _pose_of(cast: Cast, part: int) -> Pose:
    return load_pose(cast.poses, part) if len(cast.poses) else identity()


@inlined
def _fly(cast: Cast, flights: Records, stacks: Stacks, count: int, found: int) -> int:
    lists = _Lists(
        stack_array(_WAVE, np.uint32),
        stack_array(_WAVE, np.uint32),
        stack_array(_WAVE, np.uint32),
        stack_array(_WAVE, np.uint32),
        stack_array(_WAVE, np.int32),
    )
    for index in range(count):
        lists.at_node[index] = index
    at_node, at_leaf, to_pop = count, 0, 0
    while at_node + at_leaf + to_pop:
        at_node, at_leaf, to_pop = _visit_nodes(
            cast, flights, stacks, lists, at_node, at_leaf, to_pop
        )
        to_decide, to_pop = _visit_leaves(cast, flights, lists, at_leaf, to_pop)
        found = _decide(cast, flights, lists, to_decide, found)
        at_node, at_leaf, to_pop = _pop_all(flights, stacks, lists, at_node, to_pop)
    return found


@inlined
def _enlist(members: Indices, count: int, index: int, belongs: bool) -> int:
    members[unsigned(count)] = index
    return count + belongs


@inlined
def _visit_nodes(
    cast: Cast,
    flights: Records,
    stacks: Stacks,
    lists: _Lists,
    count: int,
    at_leaf: int,
    to_pop: int,
) -> tuple[int, int, int]:
    at_node = 0
    for position in range(count):
        index = lists.at_node[position]
        tree = open_tree(cast.handles[flights[index].part])
        link = enter_node(flights[index], tree, stacks)
        for word in range(0, NODE_WORDS, _LINE_WORDS):
            prefetch(tree.nodes, max(link, 0) * NODE_WORDS + word)
        at_node = _enlist(lists.at_node, at_node, index, link > 0)
        at_leaf = _enlist(lists.at_leaf, at_leaf, index, link < 0)
        to_pop = _enlist(lists.to_pop, to_pop, index, link == 0)
    return at_node, at_leaf, to_pop


@inlined
def _visit_leaves(
    cast: Cast, flights: Records, lists: _Lists, count: int, to_pop: int
) -> tuple[int, int]:
    for position in range(count):
        flight = flights[lists.at_leaf[position]]
        leaves, leaf = open_tree(cast.handles[flight.part]).leaves, leaf_at(flight.link)
        for word in range(0, WIDTH * FACE_WORDS, _LINE_WORDS):
            prefetch(leaves, leaf.first * FACE_WORDS + word)
    to_decide = 0
    for position in range(count):
        index = lists.at_leaf[position]
        lanes = candidates(flights[index], open_tree(cast.handles[flights[index].part]))
        lists.lanes[unsigned(to_decide)] = lanes
        to_decide = _enlist(lists.to_decide, to_decide, index, lanes != 0)
        to_pop = _enlist(lists.to_pop, to_pop, index, True)
    return to_decide, to_pop


@inlined
def _pop_all(
    flights: Records, stacks: Stacks, lists: _Lists, at_node: int, count: int
) -> tuple[int, int, int]:
    """A flight that pops the bottom of its stack joins no list: it has landed."""
    at_leaf = to_pop = 0
    for position in range(count):
        index = lists.to_pop[position]
        link, popped = pop(flights[index], stacks)
        at_node = _enlist(lists.at_node, at_node, index, link > 0)
        at_leaf = _enlist(lists.at_leaf, at_leaf, index, link < 0)
        to_pop = _enlist(lists.to_pop, to_pop, index, not popped)
    return at_node, at_leaf, to_pop


@inlined
def _decide(cast: Cast, flights: Records, lists: _Lists, count: int, found: int) -> int:
    for position in range(count):
        _fetch(cast, flights[lists.to_decide[position]], lowest_bit(lists.lanes[position]))
    for position in range(count):
        flight, lanes = flights[lists.to_decide[position]], np.int64(lists.lanes[position])
        order, first = open_tree(cast.handles[flight.part]).order, leaf_at(flight.link).first
        while lanes:
            found = _try_face(cast, flight, order[unsigned(first + lowest_bit(lanes))], found)
            lanes &= lanes - 1
    return found


@inlined
def _fetch(cast: Cast, flight: Record, lane: int) -> None:
    """Three loads in a chain lead to a face's corners. Without branches, many chains overlap."""
    tree = open_tree(cast.handles[flight.part])
    face = tree.order[unsigned(leaf_at(flight.link).first + lane)]
    for corner in range(3):
        prefetch(tree.vertices, 3 * tree.faces[unsigned(face), corner] + 1)


@inlined
def _try_face(cast: Cast, flight: Record, face: int, found: int) -> int:
    index, part = np.int64(flight.ray), np.int64(flight.part)
    hit = ray_hit(ray_of(cast, index), triangle_of(cast, part, face))
    hit = Hit(hit.t, hit.u, hit.v, hit.front != flight.mirrored, hit.on_edge)
    if hit.t == math.inf or (cast.wanted == FIRST_FRONT and not hit.front):
        return found
    if cast.wanted == EVERY:
        if found < len(cast.hits):
            _record(cast.hits[found], hit, index, part, face)
        return found + 1
    best = cast.hits[flight.ray]
    if best.face < 0 or precedes(cast, hit.t, part, face, best):
        _record(best, hit, index, part, face)
    shorten(flight, -math.inf if cast.wanted == ANY else best.t)
    return found


@out_of_line
def precedes(cast: Cast, t: float, part: int, face: int, other: Record) -> bool:
    """Whether a hit comes before another of its ray. At one point, the lower index does."""
    order = order_of(cast, t, part, face, other)
    return order < 0 if order else (part, face) < (other.part, other.face)


@out_of_line
def order_of(cast: Cast, t: float, part: int, face: int, other: Record) -> int:
    triangle, rival = triangle_of(cast, part, face), triangle_of(cast, other.part, other.face)
    return hit_order(ray_of(cast, other.ray), t, triangle, other.t, rival)


@inlined
def _record(row: Record, hit: Hit, ray: int, part: int, face: int) -> None:
    row.t, row.u, row.v, row.front, row.on_edge = hit
    row.ray, row.part, row.face = ray, part, face
