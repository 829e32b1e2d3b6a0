"""Posed convex shapes and pairs of them, in compiled code.

Other kernels use GJK through this file. Make a `Body` of each operand: `shape_body` takes
`Convex._address` and a pose, and `triangle_body` takes three world points. Pass the two to
`gjk.gjk_intersect`, `gjk.gjk_distance`, `epa.signed_distance` or `casts.cast`. Those need no
scratch arrays, and work in world units. Whoever passes an address must keep the shape alive.

For a mesh, compute `default_tolerance` once from its whole size, and use that for every triangle.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.convex.support import TRIANGLE, local_support, shape_at
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.poses import Pose, map_point, map_transposed, map_vector
from meshclash.kernel.vectors import (
    Vec3,
    absolute,
    add,
    along,
    dot,
    greater,
    lesser,
    magnitude,
    negated,
    scaled,
    sub,
)

DEFAULT_TOLERANCE = -1.0  # pass this for a tolerance that suits the pair

# The rounding error that GJK allows for, in pair space, where coordinates are below 2. Posing two
# support points, subtracting them and projecting the result takes about a dozen roundings of
# 2**-53 each, so 32 * 2**-53 covers them on values of that size. This is an estimate and not a
# proven bound: the convex queries are accurate to a tolerance, and are not exact.
GJK_EPSILON = 2.0**-48

# The default tolerance is the greater of these fractions of the two bodies' sizes.
_FRACTION_OF_SMALLER, _FRACTION_OF_LARGER = 1e-9, 1e-12

# A pose counts as a scaled rotation if its rows' dot products are within this relative error of
# one. That admits a product of several rounded rotations. It misplaces a ball's surface by about
# as much, which is 50 times less than the least default tolerance.
_SIMILARITY_TOLERANCE = 2e-14

_EXPONENT_BITS = 0x7FF << 52


class Body(NamedTuple):
    """A posed shape, which is a core grown by a ball.

    If the pose keeps the ball round, its radius becomes the collision `margin`. The algorithms then
    work on the core, where they converge in a few steps, and add the margin afterwards.
    """

    kind: int
    address: int
    ball_radius: float  # the ball that the support function adds; 0 if it became the margin
    pose: Pose
    margin: float
    centre: Vec3  # the centre of its bounds, relative to the pose's translation
    size: float  # the longest side of its bounds
    max_coordinate: float  # a bound on its coordinates, relative to the pose's translation


class Pair(NamedTuple):
    """Two bodies in pair space, where all coordinates are below 2.

    The origin is a's translation and the unit is a power of two, so neither the bodies' position in
    the world nor their scale costs precision.
    """

    a: Body
    b: Body
    origin: Vec3
    unit: float  # the length of one unit of pair space, in world units
    margin: float  # the sum of both margins
    tolerance: float


@compiled
def shape_body(address: int, pose: Pose) -> Body:
    shape = shape_at(address)
    centre = shape.centre[0], shape.centre[1], shape.centre[2]
    extents = shape.extents[0], shape.extents[1], shape.extents[2]
    magnitudes = Pose(absolute(pose.x), absolute(pose.y), absolute(pose.z), pose.shift)
    size = magnitude(map_vector(magnitudes, extents))
    max_coordinate = magnitude(map_vector(magnitudes, along(absolute(centre), extents, 0.5)))
    margin = shape.ball_radius * _uniform_scale(pose) if shape.ball_radius else 0.0
    ball_radius = 0.0 if margin else shape.ball_radius
    centre = map_vector(pose, centre)
    return Body(shape.kind, address, ball_radius, pose, margin, centre, size, max_coordinate)


@compiled
def triangle_body(a: Vec3, b: Vec3, c: Vec3) -> Body:
    """Make a body of a triangle in world space. It may be a segment or a point."""
    u, v = sub(b, a), sub(c, a)
    pose = Pose((u[0], v[0], 0.0), (u[1], v[1], 0.0), (u[2], v[2], 0.0), a)
    size = greater(magnitude(u), magnitude(v))
    return Body(TRIANGLE, 0, 0.0, pose, 0.0, scaled(add(u, v), 1 / 3), size, size)


@inlined
def default_tolerance(size_a: float, size_b: float) -> float:
    return greater(
        _FRACTION_OF_SMALLER * lesser(size_a, size_b), _FRACTION_OF_LARGER * greater(size_a, size_b)
    )


@inlined
def make_pair(a: Body, b: Body, tolerance: float) -> Pair:
    origin = a.pose.shift
    if tolerance < 0.0:
        tolerance = default_tolerance(a.size, b.size)
    span = greater(
        a.max_coordinate + b.max_coordinate + magnitude(sub(b.pose.shift, origin)), 1e-200
    )
    unit = np.int64(np.float64(span).view(np.int64) & _EXPONENT_BITS).view(np.float64)
    factor = 1.0 / float(unit)
    a, b = _in_pair_space(a, origin, factor), _in_pair_space(b, origin, factor)
    tolerance = greater(tolerance * factor, 2.0 * GJK_EPSILON)
    return Pair(a, b, origin, float(unit), a.margin + b.margin, tolerance)


@inlined
def core_support(body: Body, direction: Vec3) -> Vec3:
    """Return a support point of the posed core. The body extends `margin` beyond it."""
    local = map_transposed(body.pose, direction)
    return map_point(body.pose, local_support(body.kind, body.address, body.ball_radius, local))


@inlined
def first_direction(pair: Pair, guess: Vec3) -> Vec3:
    """Return the guess, or else the vector from centre to centre, scaled to a length near 1."""
    if magnitude(guess) < 1e-300:
        guess = sub(add(pair.b.centre, pair.b.pose.shift), pair.a.centre)
    size = magnitude(guess)
    return scaled(guess, 1.0 / size) if size >= 1e-300 else (1.0, 0.0, 0.0)


@inlined
def surface_points(pair: Pair, on_a: Vec3, on_b: Vec3, normal: Vec3) -> tuple[Vec3, Vec3]:
    """Move points of the cores out by the margins, and transform them to world space."""
    on_a, on_b = along(on_a, normal, pair.a.margin), along(on_b, negated(normal), pair.b.margin)
    return along(pair.origin, on_a, pair.unit), along(pair.origin, on_b, pair.unit)


@inlined
def shared_point(pair: Pair, on_a: Vec3, on_b: Vec3) -> Vec3:
    """Return a world point in both bodies, given core points no farther apart than the margins."""
    fraction = pair.a.margin / pair.margin if pair.margin else 0.0
    return along(pair.origin, along(on_a, sub(on_b, on_a), fraction), pair.unit)


@inlined
def shifted(body: Body, shift: Vec3) -> Body:
    """Return the body with another translation."""
    pose = Pose(body.pose.x, body.pose.y, body.pose.z, shift)
    kind, address, ball_radius, _, margin, centre, size, max_coordinate = body
    return Body(kind, address, ball_radius, pose, margin, centre, size, max_coordinate)


@inlined
def _in_pair_space(body: Body, origin: Vec3, factor: float) -> Body:
    x, y, z, shift = body.pose
    shift = scaled(sub(shift, origin), factor)
    return Body(
        body.kind,
        body.address,
        body.ball_radius,
        Pose(scaled(x, factor), scaled(y, factor), scaled(z, factor), shift),
        body.margin * factor,
        scaled(body.centre, factor),
        body.size * factor,
        body.max_coordinate * factor,
    )


@compiled
def _uniform_scale(pose: Pose) -> float:
    """Return the factor by which the pose scales every length, or 0 if it is not uniform."""
    x, y, z, _ = pose
    square = dot(x, x)
    stretch = abs(dot(y, y) - square) + abs(dot(z, z) - square)
    shear = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    return math.sqrt(square) if stretch + shear < _SIMILARITY_TOLERANCE * square else 0.0
