"""The point of a primitive that is closest to a given point.

The methods are those of Ericson, Real-Time Collision Detection, section 5.1, except for triangles,
which `nearest.py` describes. All arithmetic is plain float64, but a plane's side is exact.
"""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from meshclash.geometry import nearest
from meshclash.geometry.batch import (
    BOX,
    LENGTH,
    LIMIT,
    NORMAL,
    NUMBER,
    TRIANGLE,
    VECTOR,
    Numbers,
    Vectors,
    Weights,
    corners,
    number,
    run,
    store,
    triangle_at,
    vector,
)
from meshclash.geometry.planes import Plane, plane_at, plane_value, unit_scale
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.results import FloatOrArray, Frozen
from meshclash.kernel.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    dot,
    highest,
    length,
    lowest,
    scaled,
    sub,
)


@dataclass(frozen=True, eq=False)
class Closest(Frozen):
    """The closest point of a primitive, and its distance from the query point."""

    point: Vectors
    distance: Numbers


@dataclass(frozen=True, eq=False)
class ClosestOnLine(Closest):
    """The closest point of a line, a ray or a segment."""

    t: Numbers  # in units of the direction; on a segment, from 0 to 1


@dataclass(frozen=True, eq=False)
class ClosestOnSurface(Closest):
    """The closest point of a plane, or of a sphere's surface."""

    signed_distance: Numbers  # negative behind a plane, and inside a sphere


@dataclass(frozen=True, eq=False)
class ClosestOnTriangle(Closest):
    """The closest point of a triangle."""

    barycentric: Weights  # the weights of the triangle's three vertices


@dataclass(frozen=True, eq=False)
class _Number(Frozen):
    value: Numbers


def distance_squared(a: ArrayLike, b: ArrayLike) -> FloatOrArray:
    """Return the squared distance between (..., d) points."""
    return run(_distance_squared, _Number, a=(VECTOR, a), b=(VECTOR, b)).value


@kernel
def _distance_squared(a: Floats, b: Floats, out: Records) -> None:
    for i in range(len(out)):
        out[i].value = nearest.distance_squared(vector(a, i), vector(b, i))


def closest_on_line(point: ArrayLike, origin: ArrayLike, direction: ArrayLike) -> ClosestOnLine:
    """Find the closest point of the line `origin + t * direction`. Each argument is (..., d).

    A line with a zero direction is the single point `origin`.
    """
    line = {
        "origin": (VECTOR, origin),
        "direction": (VECTOR, direction),
        "t_max": (LIMIT, math.inf),
    }
    return run(_on_line, ClosestOnLine, True, point=(VECTOR, point), **line)


def closest_on_ray(
    point: ArrayLike, origin: ArrayLike, direction: ArrayLike, *, t_max: ArrayLike = math.inf
) -> ClosestOnLine:
    """Find the closest point of a ray, as `closest_on_line` does, with t from 0 to `t_max`."""
    ray = {"origin": (VECTOR, origin), "direction": (VECTOR, direction), "t_max": (LIMIT, t_max)}
    return run(_on_line, ClosestOnLine, False, point=(VECTOR, point), **ray)


@kernel
def _on_line(
    points: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    both_ways: bool,
    out: Records,
) -> None:
    for i in range(len(out)):
        point, span = vector(points, i), (-math.inf if both_ways else 0.0, number(limits, i))
        found, t = nearest_on_line(point, vector(origins, i), vector(directions, i), span)
        store(out[i], (found, _distance(point, found), t))


@compiled
def nearest_on_line(point: Vec3, origin: Vec3, direction: Vec3, span: Vec2) -> tuple[Vec3, float]:
    factor = unit_scale(direction)
    unclamped = nearest.projection(sub(point, origin), scaled(direction, factor)) * factor
    t = nearest.clamped(unclamped, span)
    return along(origin, direction, t), t


def closest_on_segment(point: ArrayLike, start: ArrayLike, end: ArrayLike) -> ClosestOnLine:
    """Find the closest point of a segment, which may have no length. Each argument is (..., d)."""
    ends = {"start": (VECTOR, start), "end": (VECTOR, end)}
    return run(_on_segment, ClosestOnLine, point=(VECTOR, point), **ends)


@kernel
def _on_segment(points: Floats, starts: Floats, ends: Floats, out: Records) -> None:
    for i in range(len(out)):
        found, t = nearest.nearest_on_segment(vector(points, i), vector(starts, i), vector(ends, i))
        store(out[i], (found, _distance(vector(points, i), found), t))


def closest_on_plane(point: ArrayLike, normal: ArrayLike, offset: ArrayLike) -> ClosestOnSurface:
    """Find the closest point of the plane `normal . p = offset`, which in 2D is a line.

    The normal may have any length but 0.
    """
    plane = {"normal": (NORMAL, normal), "offset": (NUMBER, offset)}
    return run(_on_plane, ClosestOnSurface, point=(VECTOR, point), **plane)


@kernel
def _on_plane(points: Floats, normals: Floats, offsets: Floats, out: Records) -> None:
    for i in range(len(out)):
        found, signed = nearest_on_plane(vector(points, i), plane_at(normals, offsets, i))
        store(out[i], (found, abs(signed), signed))


@compiled
def nearest_on_plane(point: Vec3, plane: Plane) -> tuple[Vec3, float]:
    """Return the closest point and the signed distance."""
    normal, value = plane.normal, plane_value(plane, point)
    return along(point, normal, -value / dot(normal, normal)), value / length(normal)


def closest_on_sphere(point: ArrayLike, center: ArrayLike, radius: ArrayLike) -> ClosestOnSurface:
    """Find the closest point of a sphere's surface or of a circle, from outside or inside.

    For the centre itself, the answer is the point in the +x direction.
    """
    sphere = {"center": (VECTOR, center), "radius": (LENGTH, radius)}
    return run(_on_sphere, ClosestOnSurface, point=(VECTOR, point), **sphere)


@kernel
def _on_sphere(points: Floats, centers: Floats, radii: Floats, out: Records) -> None:
    for i in range(len(out)):
        found, signed = nearest_on_sphere(vector(points, i), vector(centers, i), number(radii, i))
        store(out[i], (found, abs(signed), signed))


@compiled
def nearest_on_sphere(point: Vec3, center: Vec3, radius: float) -> tuple[Vec3, float]:
    """Return the closest point of the surface and the signed distance."""
    offset = sub(point, center)
    x, y, z = (1.0, 0.0, 0.0) if offset == ZERO else scaled(offset, unit_scale(offset))
    size = length((x, y, z))
    return along(center, (x / size, y / size, z / size), radius), length(offset) - radius


def closest_on_aabb(point: ArrayLike, bounds: ArrayLike) -> Closest:
    """Find the closest point of a solid box of (..., 2, d) bounds. A point inside gets itself."""
    return run(_on_aabb, Closest, point=(VECTOR, point), bounds=(BOX, bounds))


@kernel
def _on_aabb(points: Floats, boxes: Floats, out: Records) -> None:
    for i in range(len(out)):
        found = nearest_in_box(vector(points, i), corners(boxes, i))
        store(out[i], (found, _distance(vector(points, i), found)))


@inlined
def nearest_in_box(point: Vec3, box: tuple[Vec3, Vec3]) -> Vec3:
    return lowest(highest(point, box[0]), box[1])


def closest_on_triangle(point: ArrayLike, triangle: ArrayLike) -> ClosestOnTriangle:
    """Find the closest point of a filled (..., 3, d) triangle.

    A triangle of zero area is treated as a segment or a point.
    """
    return run(
        _on_triangle, ClosestOnTriangle, point=(VECTOR, point), triangle=(TRIANGLE, triangle)
    )


@kernel
def _on_triangle(points: Floats, triangles: Floats, out: Records) -> None:
    for i in range(len(out)):
        a, b, c = triangle_at(triangles, i)
        found, weights = nearest.nearest_on_triangle(vector(points, i), a, b, c)
        store(out[i], (found, _distance(vector(points, i), found), weights))


@inlined
def _distance(a: Vec3, b: Vec3) -> float:
    return length(sub(a, b))
