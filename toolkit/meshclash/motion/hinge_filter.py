"""A float32 filter for bodies that only turn about one axis relative to each other, as in a hinge.

Such a turn changes neither a point's height along the axis nor its radius from it. Two triangles
whose heights or radii lie in disjoint ranges therefore stay apart for all time. That settles a pin
in its knuckle at once, however narrow the gap, where the swept filters would need short intervals.
"""

from typing import NamedTuple

from meshclash.bvh.distance.pair_space import PairSpace
from meshclash.bvh.distance.triangle_triangle import axis_lengths, select3
from meshclash.bvh.margins.distance import MIN_SQUARED_LENGTH
from meshclash.bvh.sat_filters import projections
from meshclash.geometry.nearest import rejection
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of, splat3
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, bits, lane, maximum, minimum, square_root
from meshclash.kernel.vectors import Vec3, along, length, scaled, sub
from meshclash.motion.margins import hinge_error
from meshclash.motion.relative_motion import Line


class Hinge(NamedTuple):
    """The axis in a pair space."""

    point: Vec3
    direction: Vec3
    cutoff: float  # a pair is clear if its ranges are further apart


class _Annuli(NamedTuple):
    """The ranges of heights and of radii that hold each of eight triangles."""

    bottom: Lanes
    top: Lanes
    inner: Lanes
    outer: Lanes


@inlined
def make_hinge(axis: Line, space: PairSpace, origin: Vec3, distance: float) -> Hinge:
    """Set up a test for a world `distance`, in a pair space whose origin is at `origin`."""
    point = scaled(rejection(sub(axis.point, origin), axis.direction), 1.0 / space.unit)
    cutoff = distance / space.unit + space.error_bound + hinge_error(length(point))
    return Hinge(point, axis.direction, cutoff)


@inlined
def rows_within_reach(hinge: Hinge, a: Triangles, active: Mask, b: Triangles) -> int:
    """Return, as bits, the lanes of `b` that an active lane of `a` may come near at some angle."""
    own, other, rows = _annuli_of(hinge, a), _annuli_of(hinge, b), 0
    for row in range(WIDTH):
        by_height = maximum(lane(other.bottom, row) - own.top, own.bottom - lane(other.top, row))
        by_radius = maximum(lane(other.inner, row) - own.outer, own.inner - lane(other.outer, row))
        rows |= (bits(active & ~(maximum(by_height, by_radius) > hinge.cutoff)) != 0) << row
    return rows


@inlined
def _annuli_of(hinge: Hinge, triangles: Triangles) -> _Annuli:
    direction = splat3(hinge.direction)
    first, second, third = projections(direction, triangles)
    p = sub(along(triangles[0], direction, -first), hinge.point)
    q = sub(along(triangles[1], direction, -second), hinge.point)
    r = sub(along(triangles[2], direction, -third), hinge.point)
    # No point is nearer to the axis than its projection on any unit vector. The bound is tight for
    # the vector to the nearest point of an edge, and not positive if the axis pierces the triangle.
    nearest = _nearest_on_edge(p, q)
    for other in (_nearest_on_edge(q, r), _nearest_on_edge(r, p)):
        nearest = select3(dots(other, other) < dots(nearest, nearest), other, nearest)
    return _Annuli(
        least_of(first, second, third),
        greatest_of(first, second, third),
        least_of(dots(nearest, p), dots(nearest, q), dots(nearest, r)) / axis_lengths(nearest),
        square_root(greatest_of(dots(p, p), dots(q, q), dots(r, r))),
    )


@inlined
def _nearest_on_edge(p: Vectors, q: Vectors) -> Vectors:
    """Return the point of each edge that is nearest to the origin. It only serves as an axis."""
    edge = sub(q, p)
    t = -dots(p, edge) / (dots(edge, edge) + MIN_SQUARED_LENGTH)
    return along(p, edge, minimum(maximum(t, 0.0), 1.0))
