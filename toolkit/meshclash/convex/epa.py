"""The penetration depth of two bodies, by the expanding polytope algorithm (van den Bergen 2001).

A polytope grows inside the Minkowski difference b - a, always at its face closest to the origin.
That face's distance is a lower bound on the depth, and each support plane gives an upper bound.
Unlike the paper, we report the best upper bound. Moving b by it always separates the bodies, and it
is accurate long before a polytope could approximate a round Minkowski difference.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.convex.bodies import GJK_EPSILON, Body, Pair, make_pair, surface_points
from meshclash.convex.gjk import (
    MAX_STEPS,
    DistanceBounds,
    GjkDistance,
    add_support_point,
    distance_result,
    search_for_distance,
    search_moved,
)
from meshclash.convex.polytope import (
    EDGE,
    MAX_EDGES,
    MAX_FACES,
    MAX_VERTICES,
    NORMAL,
    Polytope,
    closest_face,
    grow,
    normal_of,
    simplex_of,
    start_polytope,
)
from meshclash.convex.simplex import VERTEX, Simplex, triangle_normal, vertex_at, witness_points
from meshclash.kernel.arrays import Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import (
    ZERO,
    Vec3,
    cross,
    dot,
    greater,
    length,
    lesser,
    negated,
    scaled,
    sub,
    unit,
)

_CAPACITY = MAX_STEPS + MAX_VERTICES
_MAX_DESCENTS = 16
_OVERSHOOT = 1e-3  # a descent step leaves the bodies apart by this fraction of the depth


class Penetration(NamedTuple):
    """A translation that separates two cores, and the points at which they then touch."""

    depth: float
    normal: Vec3
    on_a: Vec3
    on_b: Vec3


@inlined
def signed_distance(a: Body, b: Body, tolerance: float, guess: Vec3) -> GjkDistance:
    """Return the distance, or minus the penetration depth, and the witness points."""
    pair = make_pair(a, b, tolerance)
    vertices = stack_array(_CAPACITY, VERTEX)
    found = search_for_distance(pair, vertices, guess, GJK_EPSILON, math.inf)
    if found.lower <= 0.0 and found.upper - found.lower > pair.tolerance:
        found = _enclose(pair, vertices, found)
        if found.simplex.size == 4:
            return _expand(pair, vertices, found)
    return distance_result(pair, vertices, found)


@out_of_line
def _enclose(pair: Pair, vertices: Records, found: DistanceBounds) -> DistanceBounds:
    """Grow a simplex that passes through the origin into a tetrahedron.

    If the Minkowski difference is too thin for one, the cores only touch. The simplex is then
    returned unchanged, with the plane that shows this.
    """
    _, size, i, j, k, m = found.simplex
    steps = found.steps
    while size < 4:
        a, b, c = vertex_at(vertices, i), vertex_at(vertices, j), vertex_at(vertices, k)
        normal = found.normal
        if size == 2:
            edge = sub(b, a)
            axis = (1.0, 0.0, 0.0) if abs(edge[0]) < abs(edge[1]) else (0.0, 1.0, 0.0)
            normal = unit(cross(edge, axis))
        elif size == 3:
            normal = unit(triangle_normal(a, b, c))
        point = add_support_point(pair, vertices, steps, normal)
        if not dot(sub(a, point), normal) > 0.5 * pair.tolerance:
            return DistanceBounds(dot(point, normal), normal, found.upper, found.simplex, steps + 1)
        size, i, j, k, m, steps = size + 1, steps, i, j, k, steps + 1
    return DistanceBounds(found.lower, found.normal, 0.0, Simplex(ZERO, size, i, j, k, m), steps)


@out_of_line
def _expand(pair: Pair, vertices: Records, found: DistanceBounds) -> GjkDistance:
    """Run EPA from the tetrahedron in `found`, which contains the origin."""
    polytope = Polytope(
        vertices,
        stack_array(MAX_EDGES, EDGE),
        stack_array(MAX_FACES, NORMAL),
        stack_array(MAX_FACES, np.float64),
        stack_array(MAX_EDGES, np.int32),
        stack_array(MAX_EDGES, np.int32),
        stack_array(MAX_EDGES, np.int32),
    )
    depth, normal, steps = -found.lower, found.normal, found.steps
    faces = in_use = start_polytope(polytope, found.simplex)
    simplex, lower_bound = found.simplex, -math.inf
    while in_use and steps < found.steps + MAX_VERTICES - 4:
        faces = in_use
        face = closest_face(polytope, faces)
        if polytope.offsets[face] < lower_bound - pair.tolerance:  # rounding has broken convexity
            break
        simplex, lower_bound = (
            simplex_of(polytope, face),
            greater(polytope.offsets[face], lower_bound),
        )
        inward = negated(normal_of(polytope, face))
        offset = -dot(add_support_point(pair, vertices, steps, inward), inward)
        steps += 1
        if not offset > depth + GJK_EPSILON:
            depth, normal = offset, inward
        if not depth - lower_bound > pair.tolerance:
            break
        in_use = grow(polytope, faces, face, steps - 1)
    on_a, on_b = _deepest_points(polytope, faces, simplex, scaled(normal, -depth))
    if depth - lower_bound > pair.tolerance:
        (depth, normal, on_a, on_b), more = _descend(
            pair, vertices, Penetration(depth, normal, on_a, on_b)
        )
        steps += more
    point_a, point_b = surface_points(pair, on_a, on_b, normal)
    distance = -(depth + pair.margin) * pair.unit
    converged = depth - lower_bound <= pair.tolerance
    return GjkDistance(lesser(0.0, distance), point_a, point_b, normal, steps, converged)


@compiled
def _descend(pair: Pair, vertices: Records, best: Penetration) -> tuple[Penetration, int]:
    """Reduce the depth by local descent, when the polytope has not converged.

    Each step pulls the bodies just apart along the best normal, and takes GJK's normal between them
    as the next one. Also return the number of support calls.
    """
    steps = 0
    for _ in range(_MAX_DESCENTS):
        shift = scaled(best.normal, -best.depth * (1.0 + _OVERSHOOT))
        found = search_moved(pair, vertices, shift, best.normal)
        steps += found.steps
        depth = -dot(shift, found.normal) - found.lower
        improvement = best.depth - depth
        if improvement > -GJK_EPSILON:
            on_a, on_b = witness_points(vertices, found.simplex, ZERO)
            best = Penetration(depth, found.normal, sub(on_a, shift), on_b)
        if not improvement > pair.tolerance:
            break
    return best, steps


@compiled
def _deepest_points(
    polytope: Polytope, faces: int, simplex: Simplex, target: Vec3
) -> tuple[Vec3, Vec3]:
    """Return the points of a and b whose difference is closest to `target`.

    They usually come from the last closest face, `simplex`, but a coplanar face may contain them.
    """
    on_a, on_b = witness_points(polytope.vertices, simplex, target)
    least = length(sub(sub(on_b, on_a), target))
    for face in range(faces):
        if least <= 16.0 * GJK_EPSILON:
            break
        if abs(polytope.offsets[face] - dot(normal_of(polytope, face), target)) < least:
            from_a, from_b = witness_points(polytope.vertices, simplex_of(polytope, face), target)
            error = length(sub(sub(from_b, from_a), target))
            if error < least:
                on_a, on_b, least = from_a, from_b, error
    return on_a, on_b
