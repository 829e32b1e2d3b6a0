"""GJK: how far apart two bodies are (Gilbert, Johnson and Keerthi 1988; van den Bergen 1999).

The gap is the distance from the origin to the difference b - a. A simplex inside the difference
bounds it from above, and each support plane from below. Bodies are called apart only when a plane
proves it, so a search that rounding cuts short cannot lose a contact.
"""

import math
from typing import NamedTuple

from meshclash.convex.bodies import (
    GJK_EPSILON,
    Body,
    Pair,
    core_support,
    first_direction,
    make_pair,
    shared_point,
    shifted,
    surface_points,
)
from meshclash.convex.simplex import VERTEX, Simplex, extended, witness_points
from meshclash.kernel.arrays import Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Vec3,
    dot,
    greater,
    length,
    negated,
    scaled,
    sub,
    unit,
)

MAX_STEPS = 128
MIN_NORMAL_DISTANCE = 2.0**-34  # across a narrower one, the normal is mostly rounding
_MAX_STALLED_STEPS = 4  # steps in a row that may improve neither bound, before rounding is blamed


class DistanceBounds(NamedTuple):
    """What is known of the gap between a pair's cores, in the pair's units."""

    lower: float  # negative if no plane between them was found; NaN if a support function failed
    normal: Vec3  # of the plane that gives `lower`: unit, from a to b
    upper: float
    simplex: Simplex  # that gives `upper`
    steps: int


class GjkResult(NamedTuple):
    hit: bool
    normal: Vec3  # unit, from a to b: of a plane between them, or the best that was tried
    steps: int


class GjkDistance(NamedTuple):
    distance: float
    point_a: Vec3
    point_b: Vec3
    normal: Vec3  # unit, from a to b
    steps: int
    converged: bool


@compiled
def gjk_intersect(a: Body, b: Body, tolerance: float, guess: Vec3) -> GjkResult:
    """Whether the gap is within the tolerance. `guess` is a direction from a to b, or zero."""
    pair = make_pair(a, b, tolerance)
    found = search_for_contact(pair, stack_array(MAX_STEPS, VERTEX), guess)
    return GjkResult(not is_apart(pair, found), found.normal, found.steps)


@compiled
def gjk_distance(a: Body, b: Body, tolerance: float, guess: Vec3, bound: float) -> GjkDistance:
    """The distance and the closest points; 0 and a point of both if the bodies touch.

    Once the distance is known to exceed `bound`, this gives up and returns infinity.
    """
    pair = make_pair(a, b, tolerance)
    vertices = stack_array(MAX_STEPS, VERTEX)
    near = pair.margin + pair.tolerance
    far = greater(pair.margin + bound / pair.unit + GJK_EPSILON, near)
    found = search_for_distance(pair, vertices, guess, near, far)
    if found.lower > far:
        return GjkDistance(math.inf, NOWHERE, NOWHERE, found.normal, found.steps, True)
    if is_apart(pair, found):
        return distance_result(pair, vertices, found)
    on_a, on_b = witness_points(vertices, found.simplex, ZERO)
    point = shared_point(pair, on_a, on_b)
    return GjkDistance(0.0, point, point, found.normal, found.steps, True)


@inlined
def search_for_contact(pair: Pair, vertices: Records, guess: Vec3) -> DistanceBounds:
    """Search just until `is_apart` is settled."""
    contact = pair.margin + pair.tolerance
    return search(pair, vertices, first_direction(pair, guess), contact, contact, 0.0)


@inlined
def search_for_distance(
    pair: Pair, vertices: Records, guess: Vec3, near: float, far: float
) -> DistanceBounds:
    """Search well past the tolerance: where a shape is curved, the closest points are only as
    accurate as the square root of the gap's error."""
    precision = greater(1e-5 * pair.tolerance, GJK_EPSILON)
    return search(pair, vertices, first_direction(pair, guess), near, far, precision)


@inlined
def search_moved(pair: Pair, vertices: Records, shift: Vec3, direction: Vec3) -> DistanceBounds:
    """Search as far as rounding allows, with a moved by `shift`."""
    moved = Pair(
        shifted(pair.a, shift), pair.b, pair.origin, pair.unit, pair.margin, pair.tolerance
    )
    return search(moved, vertices, direction, GJK_EPSILON, math.inf, GJK_EPSILON)


@inlined
def is_apart(pair: Pair, found: DistanceBounds) -> bool:
    return found.lower > pair.margin + pair.tolerance


@inlined
def distance_result(pair: Pair, vertices: Records, found: DistanceBounds) -> GjkDistance:
    """The result of a search that left the cores apart. It is negative if the margins overlap."""
    on_a, on_b = witness_points(vertices, found.simplex, ZERO)
    across = unit(found.simplex.nearest) if found.lower > MIN_NORMAL_DISTANCE else found.normal
    point_a, point_b = surface_points(pair, on_a, on_b, across)
    distance = greater(found.upper, found.lower) - pair.margin  # which passes a NaN on
    if distance > 0.0 and not is_apart(pair, found):
        distance = 0.0
    converged = found.upper - found.lower <= pair.tolerance
    return GjkDistance(distance * pair.unit, point_a, point_b, found.normal, found.steps, converged)


@inlined
def add_support_point(pair: Pair, vertices: Records, index: int, direction: Vec3) -> Vec3:
    """Store and return the point of the difference that is least far along `direction`."""
    on_a = core_support(pair.a, direction)
    point = sub(core_support(pair.b, negated(direction)), on_a)
    vertex = vertices[index]
    vertex.x, vertex.y, vertex.z = point
    vertex.ax, vertex.ay, vertex.az = on_a
    return point


@out_of_line
def search(
    pair: Pair, vertices: Records, direction: Vec3, near: float, far: float, precision: float
) -> DistanceBounds:
    """Close in on the gap until it is known to be at most `near` or more than `far`, or it is
    known to within `precision` and so is the verdict."""
    contact = pair.margin + pair.tolerance
    simplex = best = Simplex(ZERO, 0, 0, 0, 0, 0)
    lower, upper, normal, size = -math.inf, math.inf, ZERO, length(direction)
    steps = progress_at = 0
    while steps < MAX_STEPS and steps - progress_at < _MAX_STALLED_STEPS:
        point = add_support_point(pair, vertices, steps, direction)
        steps += 1
        offset = dot(point, direction) / size
        if math.isnan(offset):
            return DistanceBounds(offset, NOWHERE, offset, best, steps)
        if offset >= lower - GJK_EPSILON:  # of two planes that tie, the later is the more accurate
            progress_at = steps if offset > lower else progress_at
            lower, normal = greater(offset, lower), scaled(direction, 1.0 / size)
        if lower > far or upper - lower <= (GJK_EPSILON if lower <= contact < upper else precision):
            break
        simplex = extended(vertices, simplex, steps - 1)
        if (
            simplex.size == 4 and lower > GJK_EPSILON
        ):  # it is flat, and only seems to hold the origin
            break
        direction = simplex.nearest
        size = length(direction)
        if size < upper:
            upper, best, progress_at = size, simplex, steps
        if upper <= near:
            break
    return DistanceBounds(lower, normal, upper, best, steps)
