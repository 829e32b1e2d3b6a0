"""The first contact of a body that moves in a straight line.

GJK finds a plane between the bodies, and the mover advances to it (van den Bergen 2004). The gap
is a convex function of the travel and this is Newton's method on it, so it never overshoots.

The tolerance decides whether there is a hit, but not where. A grazing body comes within 1e-9 of a
unit ball 4e-5 before it touches, so the cast goes on for as long as the gap shrinks.
"""

import math
from typing import NamedTuple

from meshclash.convex.bodies import (
    GJK_EPSILON,
    Body,
    Pair,
    make_pair,
    shared_point,
    surface_points,
)
from meshclash.convex.gjk import (
    MAX_STEPS,
    MIN_NORMAL_DISTANCE,
    DistanceBounds,
    is_apart,
    search_for_contact,
    search_moved,
)
from meshclash.convex.simplex import VERTEX, witness_points
from meshclash.convex.support import normalised
from meshclash.kernel.arrays import Records
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Vec3,
    along,
    dot,
    greater,
    lesser,
    negated,
    scaled,
)

_MAX_ADVANCES = 100  # a grazing cast halves what is left with each
_MAX_TRAVEL = 4.0  # in a pair's units, no two of its points are this far apart


class TimeOfImpact(NamedTuple):
    distance: float  # travelled, in world units; infinite on a miss
    point: Vec3  # on b
    normal: Vec3  # b's; zero if the bodies touch from the start


@compiled
def cast(a: Body, b: Body, displacement: Vec3, tolerance: float, bound: float) -> TimeOfImpact:
    """Move a by `displacement`, but no farther than `bound`, until it touches b."""
    pair = make_pair(a, b, tolerance)
    vertices = stack_array(MAX_STEPS, VERTEX)
    found = search_for_contact(pair, vertices, ZERO)
    if not is_apart(pair, found):
        on_a, on_b = witness_points(vertices, found.simplex, ZERO)
        failed = math.isnan(found.lower)
        return TimeOfImpact(math.nan if failed else 0.0, shared_point(pair, on_a, on_b), ZERO)
    direction = normalised(displacement)
    limit = lesser(lesser(dot(displacement, direction), bound) / pair.unit, _MAX_TRAVEL)
    travel, normal = 0.0, found.normal
    for _ in range(_MAX_ADVANCES):
        clearance = found.lower - pair.margin - pair.tolerance
        closing = dot(found.normal, direction)
        if clearance > greater(closing, 0.0) * (limit - travel):
            return TimeOfImpact(math.inf, NOWHERE, NOWHERE)
        travel = lesser(travel + (clearance + GJK_EPSILON) / closing, limit)
        normal = found.normal
        found = search_moved(pair, vertices, scaled(direction, travel), normal)
        if not is_apart(pair, found):
            break
    return _refine_contact(pair, vertices, found, normal, direction, travel, limit)


@inlined
def _refine_contact(
    pair: Pair,
    vertices: Records,
    found: DistanceBounds,
    normal: Vec3,
    direction: Vec3,
    travel: float,
    limit: float,
) -> TimeOfImpact:
    """From within the tolerance, go on to where the bodies touch or come closest."""
    curvature = 0.0  # of the gap, as a function of the travel
    stride = 1.0  # the share of the gap that a step tries to close
    on_a, on_b = witness_points(vertices, found.simplex, ZERO)
    for _ in range(_MAX_ADVANCES):
        normal = found.normal if found.lower > MIN_NORMAL_DISTANCE else normal
        clearance, closing = stride * (found.lower - pair.margin), dot(found.normal, direction)
        # At a tangent, the gap drowns in rounding long before its slope does: follow that to zero.
        grazing = (
            found.lower > MIN_NORMAL_DISTANCE and closing * closing < 8.0 * GJK_EPSILON * curvature
        )
        if not ((grazing or clearance > GJK_EPSILON) and closing > GJK_EPSILON and travel < limit):
            break
        farther = lesser(travel + (closing / curvature if grazing else clearance / closing), limit)
        closer = search_moved(pair, vertices, scaled(direction, farther), found.normal)
        if grazing and closer.upper > found.upper + GJK_EPSILON:
            break
        receding = (
            closer.lower > MIN_NORMAL_DISTANCE and dot(closer.normal, direction) < -GJK_EPSILON
        )
        if not grazing and (receding or closer.upper > found.upper - 0.5 * GJK_EPSILON):
            stride *= 0.5  # it went past
            continue
        on_a, on_b = witness_points(vertices, closer.simplex, ZERO)
        curvature = (
            0.0 if grazing else (closing - dot(closer.normal, direction)) / (farther - travel)
        )
        found, travel = closer, farther
    distance = math.nan if math.isnan(found.lower) else travel * pair.unit
    point_a, point = surface_points(pair, on_a, on_b, normal)
    if pair.a.size < pair.b.size:  # the smaller body places the contact more sharply
        point = along(point_a, normal, greater(found.lower - pair.margin, 0.0) * pair.unit)
    return TimeOfImpact(distance, point, negated(normal))
