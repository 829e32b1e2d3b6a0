"""One ray's steps through a BVH, in float32 and without a branch. `wavefront.py` schedules them.

- `init_ray` maps the ray to the tree's local space and precomputes the coefficients of its tests.
- `visit_node` is the slab test (Kay and Kajiya 1986) on a node's eight boxes. The ray goes to the
  nearest child that it enters, and pushes the others on its own stack.
- `filter_leaf` is the edge-function test of Woop, Benthin and Wald (2013) on a leaf's triangles.
  It only discards faces. `exact_hits.py` tests those that remain.
- `pop` takes the next child off the stack, and `clip_far` shortens the ray after a hit.

The ray's *major axis* is that of its direction's largest component. The other two are its *minor
axes*. In local space the ray is the line `offset + slope * z`, where z is the coordinate along the
major axis, signed so that it grows along the ray. Throughout this file, z is that parameter, which
takes the place of the usual t, and not the third axis. Near the tree, z, the slope and the offset
are at most 2 however far away the origin is. So one absolute error bound covers all rounding, and
both tests widen by it, which makes them conservative. `margins/ray.py` derives that bound.

Every function takes the arrays of a whole wavefront, and `member`, one ray's index in them.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    AXIS_WORDS,
    CHILD_REFS,
    LINE_WORDS,
    NODE_WORDS,
    UPPER,
    Leaf,
    row_start,
)
from meshclash.bvh.margins.ray import edge_function_error, ray_error
from meshclash.bvh.margins.transform import point_error
from meshclash.bvh.transform import BvhTransform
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
    greater_magnitude,
    lane,
    lane_numbers,
    load,
    maximum,
    minimum,
    multiply_add,
    permute,
    reinterpret,
    select,
    splat,
    store,
)
from meshclash.kernel.poses import map_point, map_vector
from meshclash.kernel.vectors import ZERO, Vec3, absolute, along, greater, magnitude, scaled

MAX_WAVEFRONT = 288  # rays
MAX_BUNDLE = 2 * WIDTH  # rays; see `bundles.py`
POP_AGAIN = 2**31 - 1  # returned by `pop` instead of a child ref; no node has this index

_STACK_ENTRIES = 1 << 15  # for all rays; twice as many would overrun a thread's stack of 512 kB
# Rows are padded for loads at their end, and so that they do not compete for the same cache sets.
_ROW = MAX_WAVEFRONT + MAX_BUNDLE
_TWO_ROWS, _THREE_ROWS = (2, _ROW), (3, _ROW)

# A wavefront is a structure of arrays, so that the compiler can vectorise a loop over `init_ray`.
# It does so only if the 64-bit fields and the 32-bit fields are in separate records.
WORLD_RAYS = np.dtype(
    [
        ("origin", np.float64, _THREE_ROWS),
        ("direction", np.float64, _THREE_ROWS),
        ("t_max", np.float64, _ROW),
        # The ray's parameter t converts to z as `origin_z + z_per_t * t`.
        ("origin_z", np.float64, _ROW),
        ("z_per_t", np.float64, _ROW),
    ],
    align=True,
)
RAY_STATES = np.dtype(
    [
        ("error_bound", np.float32, _ROW),
        # The leaf filter. Along a minor axis, a point p is `p[minor] + shear * p[major] - offset`
        # away from the line.
        ("major", np.int32, _ROW),
        ("minor", np.int32, _TWO_ROWS),
        ("shear", np.float32, _TWO_ROWS),
        ("offset", np.float32, _TWO_ROWS),
        # The node test. The line crosses an axis's plane at z = `plane * rate + shift`. The two
        # shifts include the margin. `near_row` is the node's row of the planes crossed first.
        ("rate", np.float32, _THREE_ROWS),
        ("near_shift", np.float32, _THREE_ROWS),
        ("far_shift", np.float32, _THREE_ROWS),
        ("near_row", np.int32, _THREE_ROWS),
        # The range of z in which hits are still wanted.
        ("near", np.float32, _ROW),
        ("far", np.float32, _ROW),
        # The ray's index in its batch, and the index of the tree that it traverses.
        ("ray", np.int32, _ROW),
        ("part", np.int32, _ROW),
        # Each ray's stack is a range of the two arrays below. It holds the children that the ray
        # has yet to visit, and the z at which it enters each.
        ("bottom", np.int32, _ROW),
        ("top", np.int32, _ROW),
        ("stacked_refs", np.int32, _STACK_ENTRIES),
        ("stacked_z", np.float32, _STACK_ENTRIES),
        # A vertex that the ray has hit exactly, or -1, and the face that it hit there.
        ("hit_vertex", np.int32, _ROW),
        ("hit_face", np.int32, _ROW),
        ("expects_ties", np.bool_),  # set once any ray has hit a vertex
    ],
    align=True,
)

_MIN_SLOPE = 2.0**-40  # keeps `rate` finite for a ray that is parallel to a slab
_ACCEPT_ALL = 4.0  # an error bound with which every box and face passes
_Z_BIAS = 8.0  # makes every z in the tree positive
_NO_KEY = 2**31 - 1  # sorts after every child's key


class Children(NamedTuple):
    refs: Lanes
    entry_z: Lanes
    wanted: Mask


class LeafRows(NamedTuple):
    """A leaf's coordinates along a ray's axes. Each has a row for each corner."""

    major: Vectors
    minor: tuple[Vectors, Vectors]


@inlined
def wavefront_size(tree_depth: int) -> int:
    """Return how many rays' stacks fit in a wavefront, rounded down to whole bundles."""
    bundles = _STACK_ENTRIES // (MAX_BUNDLE * _stack_size(tree_depth))
    return min(MAX_WAVEFRONT, bundles * MAX_BUNDLE)


@inlined
def _stack_size(tree_depth: int) -> int:
    """Return the most entries that one ray's stack can need.

    `pop` may take the lowest of the top eight entries. Seven others then remain from its position
    upward, and up to seven of its children go above them. So a child is at most 13 entries above
    where its parent was. The root's children need only the eight entries that one store writes.

    That is rounded up to an odd number of cache lines. Most stacks then stay within their first
    line, and those lines are spread over all the cache's sets.
    """
    return (((2 * WIDTH - 3) * tree_depth + LINE_WORDS - 1) // LINE_WORDS | 1) * LINE_WORDS


@inlined
def init_stack(states: Record, member: int, tree_depth: int) -> None:
    i = unsigned(member)
    states.bottom[i] = states.top[i] = member * _stack_size(tree_depth)


@inlined
def store_ray(world_rays: Record, member: int, ray: Ray) -> None:
    store_vector(world_rays.origin, member, ray.origin)
    store_vector(world_rays.direction, member, ray.direction)
    world_rays.t_max[unsigned(member)] = ray.t_max


@inlined
def load_ray(world_rays: Record, member: int) -> Ray:
    origin = load_vector(world_rays.origin, member)
    direction = load_vector(world_rays.direction, member)
    return Ray(origin, direction, world_rays.t_max[unsigned(member)])


@inlined
def init_ray(states: Record, world_rays: Record, member: int, transform: BvhTransform) -> None:
    """Transform a ray to the BVH's local space, and precompute the coefficients of its tests.

    If the ray is invalid or passes far from the tree, its far limit is -inf, so every box test
    fails.
    """
    ray, i = load_ray(world_rays, member), unsigned(member)
    origin_error = point_error(transform.inverse_norm, magnitude(ray.origin))
    error_bound = ray_error(transform.error_bound + origin_error)
    # If the error is as large as the tree, the filters can discard nothing. They then get an
    # arbitrary line that passes every test, and the exact tests see every face.
    usable = error_bound < 1.0
    origin = choose(usable, map_point(transform.to_local, ray.origin), ZERO)
    direction = choose(usable, map_vector(transform.to_local, ray.direction), (1.0, 0.0, 0.0))
    error_bound, z_per_t = choose(usable, error_bound, _ACCEPT_ALL), magnitude(direction)
    slope, major = scaled(direction, 1.0 / z_per_t), _major_axis(direction)
    origin_z = _component(origin, major) * _component(slope, major)  # that slope is 1 or -1
    offset = along(origin, slope, -origin_z)  # the line's point at z = 0
    init_slab(states, member, 0, offset[0], slope[0], error_bound)
    init_slab(states, member, 1, offset[1], slope[1], error_bound)
    init_slab(states, member, 2, offset[2], slope[2], error_bound)
    _init_shear(states, member, 0, major, offset, slope)
    _init_shear(states, member, 1, major, offset, slope)
    states.major[i], states.error_bound[i] = major, error_bound
    world_rays.origin_z[i], world_rays.z_per_t[i] = origin_z, z_per_t
    states.near[i] = origin_z - error_bound
    # A line through the tree, with a slope of at most 1, has an offset of at most 2.
    may_hit = is_castable(ray) & (magnitude(offset) <= 2.0 + 2.0 * error_bound)
    states.far[i] = choose(may_hit, _z_beyond(ray.t_max, origin_z, z_per_t, error_bound), -math.inf)


@inlined
def _major_axis(direction: Vec3) -> int:
    x, y, z = absolute(direction)
    return int(choose(z > greater(x, y), 2, int(y > x)))


@inlined
def _component(vector: Vec3, axis: int) -> float:
    """Return `vector[axis]` by selection. Indexing would stop the loop over rays vectorising."""
    return float(choose(axis == 0, vector[0], choose(axis == 1, vector[1], vector[2])))


@inlined
def _init_shear(
    states: Record, member: int, which: int, major: int, offset: Vec3, slope: Vec3
) -> None:
    """Precompute the leaf filter for the first minor axis (`which` is 0) or the second (1)."""
    i, minor = unsigned(member), which + (major <= which)  # counts the axes, but skips the major
    states.minor[which, i], states.offset[which, i] = minor, _component(offset, minor)
    states.shear[which, i] = -_component(slope, minor) * _component(slope, major)


@inlined
def init_slab(
    states: Record, member: int, axis: int, offset: float, slope: float, error_bound: float
) -> None:
    i, nonzero_slope = unsigned(member), np.float32(slope + math.copysign(_MIN_SLOPE, slope))
    rate = np.float32(1.0) / nonzero_slope
    shift, margin = -np.float32(offset) * rate, np.float32(error_bound) * abs(rate)
    states.rate[axis, i] = rate
    states.near_shift[axis, i], states.far_shift[axis, i] = shift - margin, shift + margin
    states.near_row[axis, i] = axis * AXIS_WORDS + (rate < 0.0) * UPPER


@inlined
def clip_far(states: Record, world_rays: Record, member: int, t: float) -> None:
    """Lower the ray's far limit, so that it skips every box that is certainly beyond `t`."""
    i = unsigned(member)
    states.far[i] = _z_beyond(
        t, world_rays.origin_z[i], world_rays.z_per_t[i], states.error_bound[i]
    )


@inlined
def _z_beyond(t: float, origin_z: float, z_per_t: float, error_bound: float) -> float:
    """Return an upper bound on the z of a hit whose rounded parameter is `t`."""
    return origin_z + z_per_t * t * (1.0 + T_ERROR) + error_bound


@inlined
def visit_node(states: Record, member: int, nodes: Singles, node: int) -> int:
    """Return the ref of the nearest child that the ray enters, or 0, and push the other ones."""
    refs = reinterpret(load(nodes, node * NODE_WORDS + CHILD_REFS))
    entry_z, entered = enter_children(states, member, nodes, node)
    return descend(states, member, Children(refs, entry_z, entered))


@inlined
def enter_children(states: Record, member: int, nodes: Singles, node: int) -> tuple[Lanes, Mask]:
    """Return the z at which the ray enters each child's box, and whether it does."""
    i, first = unsigned(member), node * NODE_WORDS
    enter_0, exit_0 = slab_interval(states, member, nodes, first, 0)
    enter_1, exit_1 = slab_interval(states, member, nodes, first, 1)
    enter_2, exit_2 = slab_interval(states, member, nodes, first, 2)
    entry = maximum(maximum(enter_0, enter_1), maximum(enter_2, states.near[i]))
    return entry, entry <= minimum(minimum(exit_0, exit_1), minimum(exit_2, states.far[i]))


@inlined
def descend(states: Record, member: int, children: Children) -> int:
    return _take_nearest(states, member, states.top[unsigned(member)], children, 0)


@inlined
def slab_interval(
    states: Record, member: int, nodes: Singles, first: int, axis: int
) -> tuple[Lanes, Lanes]:
    """Return the z at which the ray enters and leaves one slab of the node at word `first`."""
    i = unsigned(member)
    near_row, rate = np.int64(states.near_row[axis, i]), states.rate[axis, i]
    far_row = near_row ^ UPPER  # the other of the axis's two rows
    return (
        multiply_add(load(nodes, first + near_row), rate, states.near_shift[axis, i]),
        multiply_add(load(nodes, first + far_row), rate, states.far_shift[axis, i]),
    )


@inlined
def pop(states: Record, member: int) -> int:
    """Take the nearest of the stack's top eight entries, and drop those beyond the far limit.

    Return its child ref. If all eight were dropped, return `POP_AGAIN`, or 0 if the stack is empty.
    Taking the nearest rather than the top one saves a third of the leaves among CAD slivers.
    """
    i = unsigned(member)
    top, bottom = states.top[i], states.bottom[i]
    first = max(top - WIDTH, bottom)
    refs, entry_z = load(states.stacked_refs, first), load(states.stacked_z, first)
    in_range = (lane_numbers() < top - first) & (entry_z <= states.far[i])
    fallback = choose(first > bottom, POP_AGAIN, 0)
    return _take_nearest(states, member, first, Children(refs, entry_z, in_range), fallback)


@inlined
def _take_nearest(states: Record, member: int, top: int, children: Children, fallback: int) -> int:
    """Return the nearest wanted child's ref, or `fallback`. Stack the others from `top` upward."""
    refs, entry_z, wanted = children
    # Positive floats sort as their bits do. The lowest three bits are replaced by the lane's
    # number, so one integer minimum finds both the nearest child and its lane.
    key = select(wanted, (reinterpret(entry_z + _Z_BIAS) & -WIDTH) | lane_numbers(), _NO_KEY)
    nearest = least_lane(key)
    others = wanted & (key != nearest)
    store(states.stacked_z, top, compress(entry_z, others))
    states.top[unsigned(member)] = append(states.stacked_refs, top, refs, others)
    return int(lane(permute(select(wanted, refs, fallback), nearest), 0))


@inlined
def leaf_rows(states: Record, member: int, leaves: Singles, leaf: Leaf) -> LeafRows:
    i = unsigned(member)
    first, second = states.minor[0, i], states.minor[1, i]
    minor = _along_axis(leaves, leaf, first), _along_axis(leaves, leaf, second)
    return LeafRows(_along_axis(leaves, leaf, states.major[i]), minor)


@inlined
def _along_axis(leaves: Singles, leaf: Leaf, axis: int) -> Vectors:
    a, corner_words = row_start(leaf, 0, axis), 3 * leaf.size
    return load(leaves, a), load(leaves, a + corner_words), load(leaves, a + 2 * corner_words)


@inlined
def filter_leaf(states: Record, member: int, rows: LeafRows) -> Mask:
    """Return the lanes of a leaf whose triangles the ray's line may hit. Unused lanes may be set.

    The corners are sheared so that the line becomes the origin of a plane. The line misses a
    triangle if one of its three edge functions is certainly negative and another certainly
    positive. The ray's limits on z are left to the exact test.
    """
    error_bound = splat(states.error_bound[unsigned(member)])
    ax, bx, cx = sheared_corners(states, member, rows, 0)
    ay, by, cy = sheared_corners(states, member, rows, 1)
    u = multiply_add(bx, cy, -(by * cx))
    v = multiply_add(cx, ay, -(cy * ax))
    w = multiply_add(ax, by, -(ay * bx))
    radius = maximum(greater_magnitude(ax, ay), greater_magnitude(bx, by))
    radius = maximum(radius, greater_magnitude(cx, cy))
    disagreement = minimum(-least_of(u, v, w), greatest_of(u, v, w))  # positive if the signs differ
    return disagreement <= edge_function_error(radius, error_bound)


@inlined
def sheared_corners(states: Record, member: int, rows: LeafRows, which: int) -> Vectors:
    """Return the three corners' distances from the line, along the first or second minor axis."""
    i, major, minor = unsigned(member), rows.major, rows.minor[which]
    shear, offset = states.shear[which, i], states.offset[which, i]
    a = multiply_add(major[0], shear, minor[0])
    b = multiply_add(major[1], shear, minor[1])
    c = multiply_add(major[2], shear, minor[2])
    return a - offset, b - offset, c - offset
