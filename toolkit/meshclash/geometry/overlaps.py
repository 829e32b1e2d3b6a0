"""Overlap tests among points, spheres, planes and axis-aligned boxes. Touching counts.

The methods are those of Ericson, Real-Time Collision Detection, chapters 4 and 5. The tests with a
sphere are plain float64, and the others are exact.
"""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from meshclash.geometry import nearest
from meshclash.geometry.batch import (
    BOX,
    LENGTH,
    NORMAL,
    NUMBER,
    VECTOR,
    Bounds,
    Flags,
    Integers,
    Numbers,
    corners,
    number,
    run,
    store,
    vector,
)
from meshclash.geometry.closest import nearest_in_box
from meshclash.geometry.planes import Plane, plane_at, plane_value
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.results import HitResult
from meshclash.kernel.vectors import NOWHERE, Vec3, highest, length, lowest

Corners = tuple[Vec3, Vec3]


@dataclass(frozen=True, eq=False)
class Overlap(HitResult):
    """Whether two shapes overlap, and otherwise how far apart they are."""

    hit: Flags
    distance: Numbers  # 0 on a hit


@dataclass(frozen=True, eq=False)
class PlaneOverlap(Overlap):
    """Whether a plane cuts a box, and otherwise where the box lies."""

    side: Integers  # 1 if the box is in front of the plane, -1 if behind it, 0 on a hit


@dataclass(frozen=True, eq=False)
class BoxOverlap(HitResult):
    """Whether two boxes overlap, and where."""

    hit: Flags
    bounds: Bounds  # the common region; NaN on a miss


def point_sphere(point: ArrayLike, center: ArrayLike, radius: ArrayLike) -> Overlap:
    """Test whether a (..., d) point is in or on a sphere or a circle."""
    sphere = {"center": (VECTOR, center), "radius": (LENGTH, radius)}
    return run(_sphere_sphere, Overlap, point=(VECTOR, point), size=(LENGTH, 0.0), **sphere)


def sphere_sphere(
    center_a: ArrayLike, radius_a: ArrayLike, center_b: ArrayLike, radius_b: ArrayLike
) -> Overlap:
    """Test two solid spheres or discs, with (..., d) centres and (...) radii."""
    a = {"center_a": (VECTOR, center_a), "radius_a": (LENGTH, radius_a)}
    b = {"center_b": (VECTOR, center_b), "radius_b": (LENGTH, radius_b)}
    return run(_sphere_sphere, Overlap, **a, **b)


@kernel
def _sphere_sphere(a: Floats, radii_a: Floats, b: Floats, radii_b: Floats, out: Records) -> None:
    for i in range(len(out)):
        store(out[i], within(vector(a, i), vector(b, i), number(radii_a, i) + number(radii_b, i)))


def sphere_aabb(center: ArrayLike, radius: ArrayLike, bounds: ArrayLike) -> Overlap:
    """Test a solid sphere or disc against a solid box of (..., 2, d) bounds."""
    sphere = {"center": (VECTOR, center), "radius": (LENGTH, radius)}
    return run(_sphere_aabb, Overlap, **sphere, bounds=(BOX, bounds))


@kernel
def _sphere_aabb(centers: Floats, radii: Floats, boxes: Floats, out: Records) -> None:
    for i in range(len(out)):
        center = vector(centers, i)
        store(out[i], within(center, nearest_in_box(center, corners(boxes, i)), number(radii, i)))


@compiled
def within(a: Vec3, b: Vec3, radius: float) -> tuple[bool, float]:
    """Return whether two points are at most `radius` apart, and by how much they exceed that."""
    squared = nearest.distance_squared(a, b)
    return (True, 0.0) if squared <= radius * radius else (False, math.sqrt(squared) - radius)


def plane_aabb(normal: ArrayLike, offset: ArrayLike, bounds: ArrayLike) -> PlaneOverlap:
    """Test the plane `normal . p = offset` against a box of (..., 2, d) bounds, exactly."""
    plane = {"normal": (NORMAL, normal), "offset": (NUMBER, offset)}
    return run(_plane_aabb, PlaneOverlap, **plane, bounds=(BOX, bounds))


@kernel
def _plane_aabb(normals: Floats, offsets: Floats, boxes: Floats, out: Records) -> None:
    for i in range(len(out)):
        side, distance = box_side(plane_at(normals, offsets, i), corners(boxes, i))
        store(out[i], (side == 0, distance, side))


@compiled
def box_side(plane: Plane, box: Corners) -> tuple[int, float]:
    """Return a box's side of a plane and its distance, from its two extreme corners."""
    bottom = plane_value(plane, _corner_towards(plane.normal, box[1], box[0]))
    top = plane_value(plane, _corner_towards(plane.normal, box[0], box[1]))
    return int(bottom > 0.0) - int(top < 0.0), max(0.0, bottom, -top) / length(plane.normal)


@compiled
def _corner_towards(direction: Vec3, low: Vec3, high: Vec3) -> Vec3:
    return (
        high[0] if direction[0] > 0.0 else low[0],
        high[1] if direction[1] > 0.0 else low[1],
        high[2] if direction[2] > 0.0 else low[2],
    )


def aabb_aabb(a: ArrayLike, b: ArrayLike, *, strict: bool = False) -> BoxOverlap:
    """Test two boxes of (..., 2, d) bounds. With `strict`, boxes that only touch miss."""
    return run(_aabb_aabb, BoxOverlap, bool(strict), a=(BOX, a), b=(BOX, b))


@kernel
def _aabb_aabb(a: Floats, b: Floats, strict: bool, out: Records) -> None:
    for i in range(len(out)):
        store(out[i], box_overlap(corners(a, i), corners(b, i), a.shape[2], strict))


@compiled
def box_overlap(a: Corners, b: Corners, dimensions: int, strict: bool) -> tuple[bool, Corners]:
    for axis in range(dimensions):
        separation = max(a[0][axis] - b[1][axis], b[0][axis] - a[1][axis])
        if separation > 0.0 or (strict and separation == 0.0):
            return False, (NOWHERE, NOWHERE)
    return True, (highest(a[0], b[0]), lowest(a[1], b[1]))
