"""The time of impact of a body that moves in a straight line, by conservative advancement.

GJK finds a separating plane, and the moving body advances to it (van den Bergen 2004). The distance
between the bodies is a convex function of the travel. Advancing is Newton's method on that
function, so it never overshoots.

The tolerance determines whether there is a hit, but not where. A grazing body comes within 1e-9 of
a unit ball 4e-5 before it touches, so the cast continues for as long as the distance shrinks.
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

_MAX_ADVANCES = 100  # each advance of a grazing cast halves the remaining travel
_MAX_TRAVEL = 4.0  # in pair space, no two points are more than 2 * sqrt(3) apart


class TimeOfImpact(NamedTuple):
    distance: float  # the length travelled, in world units; infinite on a miss
    point: Vec3  # on b
    normal: Vec3  # b's outward normal; zero if the bodies touch from the start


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
    """Advance from within the tolerance to where the bodies touch or come closest."""
    curvature = 0.0  # the second derivative of the distance with respect to the travel
    stride = 1.0  # the fraction of the distance that a step tries to close
    on_a, on_b = witness_points(vertices, found.simplex, ZERO)
    for _ in range(_MAX_ADVANCES):
        normal = found.normal if found.lower > MIN_NORMAL_DISTANCE else normal
        clearance, closing = stride * (found.lower - pair.margin), dot(found.normal, direction)
        # Near a tangent contact the distance is a parabola, with closing² / (2 * curvature) left to
        # fall. Below 4 * GJK_EPSILON that is lost in rounding. The slope is still accurate, so the
        # step then goes to where the slope is zero.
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
            stride *= 0.5  # the step passed the closest approach
            continue
        on_a, on_b = witness_points(vertices, closer.simplex, ZERO)
        curvature = (
            0.0 if grazing else (closing - dot(closer.normal, direction)) / (farther - travel)
        )
        found, travel = closer, farther
    distance = math.nan if math.isnan(found.lower) else travel * pair.unit
    point_a, point = surface_points(pair, on_a, on_b, normal)
    if pair.a.size < pair.b.size:  # the smaller body's witness point is the more accurate
        point = along(point_a, normal, greater(found.lower - pair.margin, 0.0) * pair.unit)
    return TimeOfImpact(distance, point, negated(normal))
