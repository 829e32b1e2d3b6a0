"""A ray's steps through a tree, in float32 and without a branch.

A ray in flight is the line `offset + slope * depth` in the tree's frame, where depth is the
coordinate along the ray's steepest axis, signed so as to grow. That keeps every number that matters
below 3 however far away the origin is, so one absolute `error_bound` covers all rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    CHILD_REFS,
    F32_ROUNDOFF,
    NODE_WORDS,
    UPPER,
    Leaf,
    filled_lanes,
    leaf_row,
)
from meshclash.bvh.transform import MAP_ERROR, BvhTransform
from meshclash.geometry.ray_hits import T_ERROR, Ray, is_castable
from meshclash.kernel.arrays import Record, Singles
from meshclash.kernel.columns import load_vector, store_vector
from meshclash.kernel.instructions import choose, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Vectors, greatest_of, least_lane, least_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    compress,
    lane,
    lane_numbers,
    load,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    select,
    splat,
    store,
)
from meshclash.kernel.poses import map_point, map_vector
from meshclash.kernel.vectors import ZERO, Vec3, absolute, along, greater, magnitude, scaled

WAVE_SIZE = 384
AGAIN = 2**31 - 1  # not a link: `pop` has found none yet

_STACK_ENTRIES = 1 << 15  # twice as many would overrun a thread's stack of 512 kB
_EACH = WAVE_SIZE + WIDTH  # not a power of two, for the cache
_EACH_BY_TWO, _EACH_BY_AXIS = (2, _EACH), (3, _EACH)

# A wave is stored field by field, so that the compiler can aim several flights at once. It does so
# only if the 64-bit fields, the courses, are apart from the 32-bit ones.
COURSES = np.dtype(
    [
        ("origin", np.float64, _EACH_BY_AXIS),  # the ray as it was given
        ("direction", np.float64, _EACH_BY_AXIS),
        ("t_max", np.float64, _EACH),
        ("origin_depth", np.float64, _EACH),
        ("pace", np.float64, _EACH),  # depth for each unit of t
    ],
    align=True,
)
FLIGHTS = np.dtype(
    [
        ("error_bound", np.float32, _EACH),
        # On each axis `across`, a point p is `p[across] + tilt * p[axis] - offset` off the line.
        ("axis", np.int32, _EACH),
        ("across", np.int32, _EACH_BY_TWO),
        ("tilt", np.float32, _EACH_BY_TWO),
        ("offset", np.float32, _EACH_BY_TWO),
        # The depth at an axis's plane `p` is `p * rate + shift`, with the error_bound built in.
        ("rate", np.float32, _EACH_BY_AXIS),
        ("near_shift", np.float32, _EACH_BY_AXIS),
        ("far_shift", np.float32, _EACH_BY_AXIS),
        ("near_row", np.uint32, _EACH_BY_AXIS),
        # The depths between which a hit is of interest.
        ("start", np.float32, _EACH),
        ("reach", np.float32, _EACH),
        ("ray", np.int32, _EACH),
        ("part", np.int32, _EACH),
        # Each has a stack of the children that it has yet to visit, and their depths.
        ("bottom", np.int32, _EACH),
        ("top", np.int32, _EACH),
        ("stacked_links", np.int32, _STACK_ENTRIES),
        ("stacked_depths", np.float32, _STACK_ENTRIES),
    ],
    align=True,
)

_SLACK = 20 * F32_ROUNDOFF
_FLATTEST = 2.0**-40
_BLIND = 4.0  # a error_bound that lets everything in the frame through
_DEEPER = 8.0  # makes any depth in the frame positive
_LAST_KEY = 2**31 - 1


class _Children(NamedTuple):
    links: Lanes
    depths: Lanes  # at which the ray enters each
    wanted: Mask


@inlined
def wave_size(tree_depth: int) -> int:
    """How many flights there are stacks for, in whole vectors."""
    return min(WAVE_SIZE, _STACK_ENTRIES // (WIDTH * _stack_room(tree_depth)) * WIDTH)


@inlined
def _stack_room(tree_depth: int) -> int:
    """A popped node leaves up to seven entries from its place on, and its children go above those.

    So a child is at most 13 above its parent. The root's need only the eight that a store writes.
    """
    return (2 * WIDTH - 3) * tree_depth


@inlined
def make_stack(flights: Record, flight: int, tree_depth: int) -> None:
    i = unsigned(flight)
    flights.bottom[i] = flights.top[i] = flight * _stack_room(tree_depth)


@inlined
def set_course(courses: Record, flight: int, ray: Ray) -> None:
    store_vector(courses.origin, flight, ray.origin)
    store_vector(courses.direction, flight, ray.direction)
    courses.t_max[unsigned(flight)] = ray.t_max


@inlined
def course_of(courses: Record, flight: int) -> Ray:
    origin, direction = load_vector(courses.origin, flight), load_vector(courses.direction, flight)
    return Ray(origin, direction, courses.t_max[unsigned(flight)])


@inlined
def aim(flights: Record, courses: Record, flight: int, transform: BvhTransform) -> None:
    """Take a ray into the frame. One that passes the frame by gets no reach."""
    ray = course_of(courses, flight)
    error_bound = (
        _SLACK + transform.error_bound + MAP_ERROR * transform.inverse_norm * magnitude(ray.origin)
    )
    sighted = (
        error_bound < 1.0
    )  # from farther, float64 cannot tell one side of the mesh from the other
    origin = choose(sighted, map_point(transform.to_local, ray.origin), ZERO)
    direction = choose(sighted, map_vector(transform.to_local, ray.direction), (1.0, 0.0, 0.0))
    error_bound, pace = choose(sighted, error_bound, _BLIND), magnitude(direction)
    slope, own = scaled(direction, 1.0 / pace), _steepest_axis(direction)
    depth = _component(origin, own) * _component(slope, own)
    offset, i = along(origin, slope, -depth), unsigned(flight)
    _aim_slab(flights, flight, 0, offset[0], slope[0], error_bound)
    _aim_slab(flights, flight, 1, offset[1], slope[1], error_bound)
    _aim_slab(flights, flight, 2, offset[2], slope[2], error_bound)
    _aim_shear(flights, flight, 0, own, offset, slope)
    _aim_shear(flights, flight, 1, own, offset, slope)
    flights.axis[i], flights.error_bound[i] = own, error_bound
    courses.origin_depth[i], courses.pace[i], flights.start[i] = depth, pace, depth - error_bound
    near_frame = is_castable(ray) & (magnitude(offset) <= 2.0 + 2.0 * error_bound)
    flights.reach[i] = choose(
        near_frame, _depth_past(ray.t_max, depth, pace, error_bound), -math.inf
    )


@inlined
def _steepest_axis(direction: Vec3) -> int:
    x, y, z = absolute(direction)
    return int(choose(z > greater(x, y), 2, int(y > x)))


@inlined
def _component(vector: Vec3, axis: int) -> float:
    """`vector[axis]` by selection: an index would keep the loop over flights from vectorising."""
    return float(choose(axis == 0, vector[0], choose(axis == 1, vector[1], vector[2])))


@inlined
def _aim_shear(
    flights: Record, flight: int, side: int, own: int, offset: Vec3, slope: Vec3
) -> None:
    """`side`, 0 or 1, counts the axes other than the ray's own."""
    i, across = unsigned(flight), side + (own <= side)
    flights.across[side, i], flights.offset[side, i] = across, _component(offset, across)
    flights.tilt[side, i] = -_component(slope, across) * _component(slope, own)


@inlined
def _aim_slab(
    flights: Record, flight: int, axis: int, offset: float, slope: float, error_bound: float
) -> None:
    i, steeper = unsigned(flight), np.float32(slope + math.copysign(_FLATTEST, slope))
    rate = np.float32(1.0) / steeper
    shift, margin = -np.float32(offset) * rate, np.float32(error_bound) * abs(rate)
    flights.rate[axis, i] = rate
    flights.near_shift[axis, i], flights.far_shift[axis, i] = shift - margin, shift + margin
    flights.near_row[axis, i] = axis * AXIS_WORDS + (rate < 0.0) * UPPER


@inlined
def shorten(flights: Record, courses: Record, flight: int, t: float) -> None:
    """Lose interest in whatever is surely beyond `t`."""
    i = unsigned(flight)
    flights.reach[i] = _depth_past(
        t, courses.origin_depth[i], courses.pace[i], flights.error_bound[i]
    )


@inlined
def _depth_past(t: float, origin_depth: float, pace: float, error_bound: float) -> float:
    return origin_depth + pace * t * (1.0 + T_ERROR) + error_bound


@inlined
def enter_node(flights: Record, flight: int, nodes: Singles, link: int) -> int:
    """The link to the nearest child that the ray meets, or 0. The others are stacked."""
    i, node = unsigned(flight), link * NODE_WORDS
    near_x, far_x = _slab(flights, flight, nodes, node, 0)
    near_y, far_y = _slab(flights, flight, nodes, node, 1)
    near_z, far_z = _slab(flights, flight, nodes, node, 2)
    near = maximum(maximum(near_x, near_y), maximum(near_z, flights.start[i]))
    met = near <= minimum(minimum(far_x, far_y), minimum(far_z, flights.reach[i]))
    links = reinterpret(load(nodes, node + CHILD_REFS))
    return _take_nearest(flights, flight, flights.top[i], _Children(links, near, met), 0)


@inlined
def _slab(
    flights: Record, flight: int, nodes: Singles, node: int, axis: int
) -> tuple[Lanes, Lanes]:
    i = unsigned(flight)
    row, rate = np.int64(flights.near_row[axis, i]), flights.rate[axis, i]
    return (
        multiply_add(load(nodes, node + row), rate, flights.near_shift[axis, i]),
        multiply_add(load(nodes, node + (row ^ UPPER)), rate, flights.far_shift[axis, i]),
    )


@inlined
def pop(flights: Record, flight: int) -> int:
    """The nearest link in reach among the top eight; else `AGAIN`, or 0 if they were the last.

    Those out of reach are dropped. Going by depth saves a third of the leaves among CAD slivers.
    """
    i = unsigned(flight)
    top, bottom = flights.top[i], flights.bottom[i]
    first = max(top - WIDTH, bottom)
    links, depths = load(flights.stacked_links, first), load(flights.stacked_depths, first)
    in_reach = (lane_numbers() < top - first) & (depths <= flights.reach[i])
    none = choose(first > bottom, AGAIN, 0)
    return _take_nearest(flights, flight, first, _Children(links, depths, in_reach), none)


@inlined
def _take_nearest(flights: Record, flight: int, top: int, children: _Children, none: int) -> int:
    """The link to the nearest wanted child, or `none`. The others are stacked from `top` on."""
    links, depths, wanted = children
    # Positive floats compare as their bits do, and the lowest three can carry the lane's number.
    key = select(wanted, (reinterpret(depths + _DEEPER) & -WIDTH) | lane_numbers(), _LAST_KEY)
    nearest = least_lane(key)
    others = wanted & (key != nearest)
    store(flights.stacked_depths, top, compress(depths, others))
    flights.top[unsigned(flight)] = append(flights.stacked_links, top, links, others)
    return int(lane(select(wanted, links, none), lane(nearest, 0) & (WIDTH - 1)))


@inlined
def candidates(flights: Record, flight: int, leaves: Singles, leaf: Leaf) -> Mask:
    """The lanes of a leaf that the ray's line may meet (Woop, Benthin and Wald 2013).

    A sheared coordinate is off by less than the error_bound e, so an edge function of coordinates up to
    r is off by less than 4er + 2e², and by less than er more for its own rounding.
    """
    error_bound = splat(flights.error_bound[unsigned(flight)])
    ax, bx, cx = _sheared(flights, flight, leaves, leaf, 0)
    ay, by, cy = _sheared(flights, flight, leaves, leaf, 1)
    u = multiply_add(bx, cy, -(by * cx))
    v = multiply_add(cx, ay, -(cy * ax))
    w = multiply_add(ax, by, -(ay * bx))
    radius = maximum(greatest_of(abs(ax), abs(bx), abs(cx)), greatest_of(abs(ay), abs(by), abs(cy)))
    on_both_sides = minimum(-least_of(u, v, w), greatest_of(u, v, w))
    return filled_lanes(leaf) & (on_both_sides <= (radius + error_bound) * (error_bound * 5.0))


@inlined
def _sheared(flights: Record, flight: int, leaves: Singles, leaf: Leaf, side: int) -> Vectors:
    """The three corners' offsets from the line, on an axis other than its own."""
    i = unsigned(flight)
    own, across = flights.axis[i], flights.across[side, i]
    tilt, offset = flights.tilt[side, i], flights.offset[side, i]
    return (
        multiply_add(leaf_row(leaves, leaf, 0, own), tilt, leaf_row(leaves, leaf, 0, across))
        - offset,
        multiply_add(leaf_row(leaves, leaf, 1, own), tilt, leaf_row(leaves, leaf, 1, across))
        - offset,
        multiply_add(leaf_row(leaves, leaf, 2, own), tilt, leaf_row(leaves, leaf, 2, across))
        - offset,
    )
