"""One ray's steps through a tree, in float32 and without a branch.

A ray in flight is the line `offset + slope * depth` in the tree's frame, where depth is the
coordinate along the ray's steepest axis, signed so as to grow. That keeps every number that matters
below 3 however far away the origin is, so one absolute `slack` covers all rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    LINKS,
    NODE_WORDS,
    ROOT,
    ROUNDING,
    UPPER,
    Leaf,
    Tree,
    filled,
    leaf_at,
    leaf_row,
    link_at,
)
from meshclash.bvh.placement import MAP_ERROR, Placement
from meshclash.geometry.ray_hits import T_DOUBT, Ray
from meshclash.kernel.arrays import Indices, Record, Singles
from meshclash.kernel.instructions import choose, count_bits, highest_bit, lowest_bit, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import greatest_of, least_lane, least_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    bits,
    compress,
    lane_numbers,
    load,
    maximum,
    minimum,
    multiply_add,
    select,
    store,
)
from meshclash.kernel.poses import map_point, map_vector
from meshclash.kernel.vectors import ZERO, absolute, greater, magnitude

FLIGHT = np.dtype(
    [
        # At the plane `p` of an axis the depth is `p * rate + shift`, with the slack built in.
        ("rate", np.float32, 3),
        ("near_shift", np.float32, 3),
        ("far_shift", np.float32, 3),
        ("near_row", np.uint8, 3),
        ("axis", np.uint8),
        ("start", np.float32),  # the depths between which a hit is of interest
        ("reach", np.float32),
        ("link", np.int32),  # where it is
        ("top", np.int32),  # of its stack
        ("part", np.uint32),
        ("ray", np.uint32),
        ("offset", np.float32, 3),
        ("slope", np.float32, 3),
        ("slack", np.float32),
        ("mirrored", np.bool_),
        ("origin_depth", np.float64),
        ("pace", np.float64),  # depth for each unit of t
    ],
    align=True,
)

_SLACK = 16 * ROUNDING
_FLATTEST = 2.0**-40
_BLIND = 4.0  # a slack that lets everything in the frame through


class Stacks(NamedTuple):
    """The children that flights have yet to visit, and the depths at which they begin."""

    links: Indices
    depths: Singles


@inlined
def stack_room(tree_depth: int) -> int:
    """For one flight: seven children a level, its bottom, and what a store of eight spills."""
    return (WIDTH - 1) * tree_depth + 2


@inlined
def aim(flight: Record, ray: Ray, placement: Placement) -> bool:
    """Take a ray into the frame. False if it passes the frame by."""
    origin = map_point(placement.to_frame, ray.origin)
    direction = map_vector(placement.to_frame, ray.direction)
    slack = _SLACK + placement.slack + MAP_ERROR * placement.gain * magnitude(ray.origin)
    if not slack < 1.0:  # from so far away, float64 cannot tell one side of the mesh from the other
        origin, direction, slack = ZERO, (1.0, 0.0, 0.0), _BLIND
    x, y, z = absolute(direction)
    flight.axis = choose(z > greater(x, y), 2, int(y > x))
    pace = magnitude(direction)
    depth = choose(
        z > greater(x, y),
        origin[2] * direction[2],
        choose(y > x, origin[1] * direction[1], origin[0] * direction[0]),
    ) * (1.0 / pace)
    farthest = 0.0
    for axis in range(3):
        slope = direction[axis] * (1.0 / pace)
        offset = origin[axis] - slope * depth
        _aim_axis(flight, axis, offset, slope, slack)
        farthest = greater(farthest, abs(offset))
    flight.origin_depth, flight.pace, flight.slack = depth, pace, slack
    flight.start = depth - slack
    shorten(flight, ray.t_max)
    return farthest <= 2.0 + 2.0 * slack


@inlined
def _aim_axis(flight: Record, axis: int, offset: float, slope: float, slack: float) -> None:
    rate = math.copysign(1.0 / greater(abs(slope), _FLATTEST), slope)
    flight.offset[axis], flight.slope[axis], flight.rate[axis] = offset, slope, rate
    flight.near_shift[axis] = -offset * rate - slack * abs(rate)
    flight.far_shift[axis] = -offset * rate + slack * abs(rate)
    flight.near_row[axis] = axis * AXIS_WORDS + (rate < 0.0) * UPPER


@inlined
def shorten(flight: Record, t: float) -> None:
    """Lose interest in whatever is surely beyond `t`."""
    flight.reach = flight.origin_depth + flight.pace * t * (1.0 + T_DOUBT) + flight.slack


@inlined
def take_off(flight: Record, stacks: Stacks, bottom: int) -> None:
    """Start at the root. The stack's bottom entry is in reach of any ray, and links to nothing."""
    stacks.links[unsigned(bottom)], stacks.depths[unsigned(bottom)] = 0, -math.inf
    flight.link, flight.top = ROOT, bottom + 1


@inlined
def enter_node(flight: Record, tree: Tree, stacks: Stacks) -> int:
    """Go to the nearest child that the ray meets, and stack the others. The link, or 0 if none."""
    node = flight.link * NODE_WORDS
    near_x, far_x = _slab(flight, tree.nodes, node, 0)
    near_y, far_y = _slab(flight, tree.nodes, node, 1)
    near_z, far_z = _slab(flight, tree.nodes, node, 2)
    near = maximum(maximum(near_x, near_y), maximum(near_z, flight.start))
    met = near <= minimum(minimum(far_x, far_y), minimum(far_z, flight.reach))
    entry = select(met, near, math.inf)
    nearest = lowest_bit(bits(entry == least_lane(entry)))
    others, top = met & (lane_numbers() != nearest), flight.top
    link = choose(bits(met) != 0, link_at(tree.links, node + nearest), 0)
    store(stacks.links, top, compress(load(tree.links, node + LINKS), others))
    store(stacks.depths, top, compress(near, others))
    flight.link, flight.top = link, top + count_bits(bits(others))
    return int(link)


@inlined
def _slab(flight: Record, nodes: Singles, node: int, axis: int) -> tuple[Lanes, Lanes]:
    row, rate = np.int64(flight.near_row[axis]), flight.rate[axis]
    return (
        multiply_add(load(nodes, node + row), rate, flight.near_shift[axis]),
        multiply_add(load(nodes, node + (row ^ UPPER)), rate, flight.far_shift[axis]),
    )


@inlined
def pop(flight: Record, stacks: Stacks) -> tuple[int, bool]:
    """Go to the highest entry in reach, of the top eight: its link, and whether there was one."""
    first = flight.top - WIDTH
    in_reach = bits(load(stacks.depths, first) <= flight.reach)
    flight.top = top = first + highest_bit(in_reach | 1)
    flight.link = link = choose(in_reach != 0, stacks.links[unsigned(top)], 0)
    return link, in_reach != 0


@inlined
def candidates(flight: Record, tree: Tree) -> int:
    """The lanes of the flight's leaf that the ray's line may meet (Woop, Benthin and Wald 2013).

    A sheared coordinate is off by less than the slack e, so an edge function of coordinates up to
    r is off by less than 4er + 2e², and by less than er more for its own rounding.
    """
    leaf = leaf_at(flight.link)
    ax, ay = _sheared(flight, tree.leaves, leaf, 0)
    bx, by = _sheared(flight, tree.leaves, leaf, 1)
    cx, cy = _sheared(flight, tree.leaves, leaf, 2)
    u, v, w = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    radius = maximum(greatest_of(abs(ax), abs(bx), abs(cx)), greatest_of(abs(ay), abs(by), abs(cy)))
    error = (radius + flight.slack) * flight.slack * 5.0
    outside = (least_of(u, v, w) < -error) & (greatest_of(u, v, w) > error)
    return int(bits(filled(leaf) & ~outside))


@inlined
def _sheared(flight: Record, leaves: Singles, leaf: Leaf, corner: int) -> tuple[Lanes, Lanes]:
    """A corner's offset from the line, on the two other axes."""
    axis = np.int64(flight.axis)
    first, second = unsigned(choose(axis == 0, 1, 0)), unsigned(choose(axis == 2, 1, 2))
    depth = leaf_row(leaves, leaf, corner, axis) * flight.slope[unsigned(axis)]
    return (
        leaf_row(leaves, leaf, corner, np.int64(first))
        - multiply_add(depth, flight.slope[first], flight.offset[first]),
        leaf_row(leaves, leaf, corner, np.int64(second))
        - multiply_add(depth, flight.slope[second], flight.offset[second]),
    )
