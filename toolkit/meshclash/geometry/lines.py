"""The intersection of two lines, rays, segments or planes.

Whether and how two of them intersect follows from exact determinant signs. The points, parameters
and distances are rounded.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, NamedTuple

from numpy.typing import ArrayLike

from meshclash.geometry.batch import (
    CODE,
    LENGTH,
    NORMAL,
    NUMBER,
    VECTOR,
    Flags,
    Numbers,
    Vectors,
    number,
    run,
    store,
    vector,
)
from meshclash.geometry.nearest import clamped, finish_parameters, projection
from meshclash.geometry.planes import Plane, dot_minus, plane_at, unit_scale
from meshclash.geometry.predicates import ExactVector, determinant, difference, sign
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import compiled, kernel, out_of_line
from meshclash.kernel.results import HitResult, StrOrArray
from meshclash.kernel.vectors import (
    NOWHERE,
    ZERO,
    Vec2,
    Vec3,
    along,
    cross,
    dot,
    length,
    magnitude,
    scaled,
    sub,
    unit,
)

_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class Relation(IntEnum):
    """The values of a result's `kind`. Their lower-case names are public."""

    MEETING = 0  # they cross
    PARALLEL = 1
    COINCIDENT = 2  # collinear; collinear rays and segments need not share a point
    SKEW = 3
    APART = 4  # their infinite lines cross, but past the end of one of them


@dataclass(frozen=True, eq=False)
class LineIntersection(HitResult):
    """How two lines, rays or segments intersect, and a pair of their closest points."""

    hit: Flags
    kind: Annotated[StrOrArray, CODE, Relation]
    t_a: Numbers
    t_b: Numbers
    point_a: Vectors
    point_b: Vectors
    distance: Numbers


@dataclass(frozen=True, eq=False)
class PlaneIntersection(HitResult):
    """How two planes intersect, or two implicit lines in 2D."""

    hit: Flags
    kind: Annotated[StrOrArray, CODE, Relation]  # "meeting", "parallel" or "coincident"
    point: Vectors  # the common point nearest to the origin; NaN on a miss
    direction: Vectors  # the unit direction of the common line in 3D; otherwise zero


class Line(NamedTuple):
    """A line, a ray or a segment."""

    origin: Vec3
    direction: ExactVector
    span: Vec2  # the range of t, from 0 or -inf to 1 or inf
    end: Vec3  # a segment's end point; otherwise NaN


def line_line(
    origin_a: ArrayLike,
    direction_a: ArrayLike,
    origin_b: ArrayLike,
    direction_b: ArrayLike,
    *,
    tolerance: ArrayLike = 0.0,
) -> LineIntersection:
    """Intersect two lines `origin + t * direction`. Each argument is (..., d).

    A line with a zero direction is a point. Lines that pass within `tolerance` of each other count
    as intersecting. That is useful in 3D, where lines with rounded coordinates are nearly always
    skew.
    """
    a = {"origin_a": (VECTOR, origin_a), "direction_a": (VECTOR, direction_a)}
    b = {"origin_b": (VECTOR, origin_b), "direction_b": (VECTOR, direction_b)}
    return run(_lines, LineIntersection, False, False, **a, **b, tolerance=(LENGTH, tolerance))


def ray_ray(
    origin_a: ArrayLike,
    direction_a: ArrayLike,
    origin_b: ArrayLike,
    direction_b: ArrayLike,
    *,
    tolerance: ArrayLike = 0.0,
) -> LineIntersection:
    """Intersect two rays, as `line_line` does, with each t at least 0."""
    a = {"origin_a": (VECTOR, origin_a), "direction_a": (VECTOR, direction_a)}
    b = {"origin_b": (VECTOR, origin_b), "direction_b": (VECTOR, direction_b)}
    return run(_lines, LineIntersection, True, False, **a, **b, tolerance=(LENGTH, tolerance))


def segment_segment(
    start_a: ArrayLike,
    end_a: ArrayLike,
    start_b: ArrayLike,
    end_b: ArrayLike,
    *,
    tolerance: ArrayLike = 0.0,
) -> LineIntersection:
    """Intersect two segments, as `line_line` does, with t from 0 at the start to 1 at the end."""
    a = {"start_a": (VECTOR, start_a), "end_a": (VECTOR, end_a)}
    b = {"start_b": (VECTOR, start_b), "end_b": (VECTOR, end_b)}
    return run(_lines, LineIntersection, True, True, **a, **b, tolerance=(LENGTH, tolerance))


@kernel
def _lines(
    origins_a: Floats,
    others_a: Floats,
    origins_b: Floats,
    others_b: Floats,
    tolerances: Floats,
    has_start: bool,
    has_end: bool,
    out: Records,
) -> None:
    for i in range(len(out)):
        a = _line(vector(origins_a, i), vector(others_a, i), has_start, has_end)
        b = _line(vector(origins_b, i), vector(others_b, i), has_start, has_end)
        normal = _exact_cross(a.direction, b.direction)
        hit, relation = classify_lines(a, b, normal)
        s, t = _closest_parameters(a, b, normal)
        point_a, point_b = _point_at(a, s), _point_at(b, t)
        distance = 0.0 if hit else length(sub(point_a, point_b))
        if not hit and distance <= number(tolerances, i) and number(tolerances, i) > 0.0:
            hit, relation = True, Relation.COINCIDENT if normal == ZERO else Relation.MEETING
        store(out[i], (hit, relation, s, t, point_a, point_b, distance))


@compiled
def _line(origin: Vec3, other: Vec3, has_start: bool, has_end: bool) -> Line:
    """Make a `Line`. `other` is the end point of a segment, and otherwise the direction."""
    if has_end:
        return Line(origin, difference(other, origin), (0.0, 1.0), other)
    return Line(
        origin, ExactVector(other, ZERO), (0.0 if has_start else -math.inf, math.inf), NOWHERE
    )


@compiled
def _point_at(line: Line, t: float) -> Vec3:
    return line.end if t == line.span[1] else along(line.origin, line.direction.head, t)


@compiled
def classify_lines(a: Line, b: Line, normal: Vec3) -> tuple[bool, Relation]:
    """Return whether two lines share a point, and their relation. `normal` is `_exact_cross`."""
    offset = difference(b.origin, a.origin)
    if normal == ZERO:
        if _exact_cross(offset, a.direction) != ZERO or _exact_cross(offset, b.direction) != ZERO:
            return False, Relation.PARALLEL
        return _projections_overlap(a, b), Relation.COINCIDENT
    if determinant(a.direction, b.direction, offset) != 0.0:
        return False, Relation.SKEW
    if _extends_to_line(a, b, normal) and _extends_to_line(b, a, scaled(normal, -1.0)):
        return True, Relation.MEETING
    return False, Relation.APART


@compiled
def _extends_to_line(a: Line, b: Line, normal: Vec3) -> bool:
    """Return whether `a` touches or crosses the infinite line of `b`. They must be coplanar."""
    if a.span[0] == 0.0 and _side(a.origin, b, normal) > 0:
        return False
    return a.span[1] != 1.0 or _side(a.end, b, normal) >= 0


@compiled
def _side(point: Vec3, line: Line, normal: Vec3) -> int:
    """Return a coplanar point's side of `line`: 1 is the side that the other line points to."""
    axis = 0
    while abs(normal[axis]) != magnitude(normal):
        axis += 1
    up = ExactVector(_AXES[axis], ZERO)
    area = determinant(difference(point, line.origin), line.direction, up)
    return sign(area) * sign(normal[axis])


@compiled
def _projections_overlap(a: Line, b: Line) -> bool:
    """Test collinear lines: they share a point if their intervals overlap on all three axes."""
    for axis in range(3):
        (low_a, high_a), (low_b, high_b) = _projection(a, axis), _projection(b, axis)
        if low_a > high_b or low_b > high_a:
            return False
    return True


@compiled
def _projection(line: Line, axis: int) -> Vec2:
    """Return the interval that a line covers on a coordinate axis."""
    origin, step = line.origin[axis], line.direction.head[axis]
    if step == 0.0:
        return origin, origin
    first = origin + step * line.span[0]
    last = line.end[axis] if line.span[1] == 1.0 else step * math.inf
    return min(first, last), max(first, last)


@compiled
def _closest_parameters(a: Line, b: Line, normal: Vec3) -> Vec2:
    """Return the t of each closest point. The exact normal keeps nearly parallel lines accurate."""
    offset, u, v = difference(b.origin, a.origin), a.direction.head, b.direction.head
    s = 0.0
    if normal != ZERO:
        across = scaled(normal, unit_scale(normal))
        s = dot(_exact_cross(offset, b.direction), across) / dot(normal, across)
    elif v == ZERO:
        s = projection(offset.head, u)
    return finish_parameters(clamped(s, a.span), offset.head, u, a.span, v, b.span)


@out_of_line
def _exact_cross(u: ExactVector, v: ExactVector) -> Vec3:
    """Return the cross product, with exact signs and a relative error below 2**-40."""
    x, y, z = ExactVector(_AXES[0], ZERO), ExactVector(_AXES[1], ZERO), ExactVector(_AXES[2], ZERO)
    return determinant(u, v, x), determinant(u, v, y), determinant(u, v, z)


def plane_plane(
    normal_a: ArrayLike, offset_a: ArrayLike, normal_b: ArrayLike, offset_b: ArrayLike
) -> PlaneIntersection:
    """Intersect two planes `normal . p = offset`. In 2D they are lines, which cross in a point."""
    a = {"normal_a": (NORMAL, normal_a), "offset_a": (NUMBER, offset_a)}
    b = {"normal_b": (NORMAL, normal_b), "offset_b": (NUMBER, offset_b)}
    return run(_plane_plane, PlaneIntersection, **a, **b)


@kernel
def _plane_plane(
    normals_a: Floats, offsets_a: Floats, normals_b: Floats, offsets_b: Floats, out: Records
) -> None:
    for i in range(len(out)):
        a, b = plane_at(normals_a, offsets_a, i), plane_at(normals_b, offsets_b, i)
        store(out[i], intersect_planes(a, b))


@compiled
def intersect_planes(a: Plane, b: Plane) -> tuple[bool, Relation, Vec3, Vec3]:
    direction = _exact_cross(ExactVector(a.normal, ZERO), ExactVector(b.normal, ZERO))
    # The moment, offset_a * normal_b - offset_b * normal_a, is zero for coincident planes.
    offsets = a.offset, -b.offset, 0.0
    moment = (
        dot_minus(offsets, (b.normal[0], a.normal[0], 0.0), 0.0),
        dot_minus(offsets, (b.normal[1], a.normal[1], 0.0), 0.0),
        dot_minus(offsets, (b.normal[2], a.normal[2], 0.0), 0.0),
    )
    if direction != ZERO:
        step = scaled(direction, unit_scale(direction))
        (x, y, z), size = cross(moment, step), dot(direction, step)
        return True, Relation.MEETING, (x / size, y / size, z / size), unit(step)
    if moment != ZERO:
        return False, Relation.PARALLEL, NOWHERE, ZERO
    return True, Relation.COINCIDENT, scaled(a.normal, a.offset / dot(a.normal, a.normal)), ZERO
