"""The distance between two convex bodies, by GJK (Gilbert, Johnson and Keerthi 1988).

It is the distance from the origin to the Minkowski difference b - a. A simplex inside the
difference bounds it from above, and each support plane bounds it from below (van den Bergen 1999).
Bodies count as apart only when a plane proves it, so a search that rounding cuts short cannot lose
a contact.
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

# A normal taken across a distance d has an error of about GJK_EPSILON / d radians. At this distance
# that is 2**-14, and across a shorter one the normal is not trusted.
MIN_NORMAL_DISTANCE = 2.0**-34

_MAX_STALLED_STEPS = 4  # stop after this many steps in a row that improve neither bound


class DistanceBounds(NamedTuple):
    """Bounds on the distance between a pair's cores, in pair space."""

    lower: float  # negative if no separating plane was found; NaN if a support function failed
    normal: Vec3  # the unit normal, from a to b, of the plane that gives `lower`
    upper: float
    simplex: Simplex  # the simplex that gives `upper`
    steps: int


class GjkResult(NamedTuple):
    hit: bool
    normal: Vec3  # a unit separating axis from a to b; on a hit, the best one tried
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
    """Test whether bodies are within the tolerance. `guess` is a direction from a to b, or zero."""
    pair = make_pair(a, b, tolerance)
    found = search_for_contact(pair, stack_array(MAX_STEPS, VERTEX), guess)
    return GjkResult(not is_apart(pair, found), found.normal, found.steps)


@compiled
def gjk_distance(a: Body, b: Body, tolerance: float, guess: Vec3, bound: float) -> GjkDistance:
    """Return the distance and the witness points. Touching bodies get 0 and a point of both.

    Once the distance is known to exceed `bound`, the search stops and returns infinity.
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
    """Search only until the answer of `is_apart` is certain."""
    contact = pair.margin + pair.tolerance
    return search(pair, vertices, first_direction(pair, guess), contact, contact, 0.0)


@inlined
def search_for_distance(
    pair: Pair, vertices: Records, guess: Vec3, near: float, far: float
) -> DistanceBounds:
    """Search to well below the tolerance.

    On a curved shape, the error of the witness points is about the square root of the distance's.
    """
    precision = greater(1e-5 * pair.tolerance, GJK_EPSILON)
    return search(pair, vertices, first_direction(pair, guess), near, far, precision)


@inlined
def search_moved(pair: Pair, vertices: Records, shift: Vec3, direction: Vec3) -> DistanceBounds:
    """Search as far as rounding allows, with a translated by `shift`."""
    moved = Pair(
        shifted(pair.a, shift), pair.b, pair.origin, pair.unit, pair.margin, pair.tolerance
    )
    return search(moved, vertices, direction, GJK_EPSILON, math.inf, GJK_EPSILON)


@inlined
def is_apart(pair: Pair, found: DistanceBounds) -> bool:
    return found.lower > pair.margin + pair.tolerance


@inlined
def distance_result(pair: Pair, vertices: Records, found: DistanceBounds) -> GjkDistance:
    """Convert a search that found the cores apart. The distance is negative if margins overlap."""
    on_a, on_b = witness_points(vertices, found.simplex, ZERO)
    across = unit(found.simplex.nearest) if found.lower > MIN_NORMAL_DISTANCE else found.normal
    point_a, point_b = surface_points(pair, on_a, on_b, across)
    distance = greater(found.upper, found.lower) - pair.margin  # NaN if `lower` is NaN
    if distance > 0.0 and not is_apart(pair, found):
        distance = 0.0
    converged = found.upper - found.lower <= pair.tolerance
    return GjkDistance(distance * pair.unit, point_a, point_b, found.normal, found.steps, converged)


@inlined
def add_support_point(pair: Pair, vertices: Records, index: int, direction: Vec3) -> Vec3:
    """Store and return the support point of the Minkowski difference along `-direction`."""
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
    """Run GJK until the distance is known to be at most `near` or more than `far`.

    It also stops once the bounds are within `precision` of each other, unless they still lie on
    both sides of the contact distance.
    """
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
        if offset >= lower - GJK_EPSILON:  # in a tie, the later plane is the more accurate
            progress_at = steps if offset > lower else progress_at
            lower, normal = greater(offset, lower), scaled(direction, 1.0 / size)
        if lower > far or upper - lower <= (GJK_EPSILON if lower <= contact < upper else precision):
            break
        simplex = extended(vertices, simplex, steps - 1)
        # With a separating plane known, a tetrahedron is flat and only seems to contain the origin.
        if simplex.size == 4 and lower > GJK_EPSILON:
            break
        direction = simplex.nearest
        size = length(direction)
        if size < upper:
            upper, best, progress_at = size, simplex, steps
        if upper <= near:
            break
    return DistanceBounds(lower, normal, upper, best, steps)
