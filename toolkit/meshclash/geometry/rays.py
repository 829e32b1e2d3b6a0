"""A ray against a plane, a sphere or an axis-aligned box.

The parameter t is in units of the direction, from 0 to `t_max` inclusive. A ray with a NaN, an
infinity or no direction misses everything. Planes use exact signs, spheres use the quadratic
formula in a stable form, and boxes use the slab test of `slabs.py`.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

from numpy.typing import ArrayLike

from meshclash.geometry.batch import (
    BOX,
    CODE,
    LENGTH,
    LIMIT,
    NORMAL,
    NUMBER,
    RAY,
    VECTOR,
    Flags,
    Form,
    Numbers,
    Vectors,
    corners,
    number,
    run,
    store,
    vector,
)
from meshclash.geometry.closest import nearest_in_box
from meshclash.geometry.planes import Plane, dot_minus, plane_at, plane_value, unit_scale
from meshclash.geometry.ray_hits import Ray, is_castable
from meshclash.geometry.slabs import box_entry, box_span, slab_span
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.results import HitResult, StrOrArray
from meshclash.kernel.vectors import NOWHERE, ZERO, Vec3, along, cross, dot, scaled, sub, unit


class Outcome(IntEnum):
    """The values of `PlaneHit.kind`. Their lower-case names are public."""

    HIT = 0
    PARALLEL = 1  # also a ray that lies in the plane
    BEHIND = 2
    BEYOND = 3  # past t_max
    CULLED = 4
    INVALID = 5


@dataclass(frozen=True, eq=False)
class PlaneHit(HitResult):
    """A ray's hit on a plane."""

    hit: Flags
    t: Numbers  # inf on a miss
    point: Vectors  # NaN on a miss
    front: Flags  # the ray hits the side that the normal points to
    kind: Annotated[StrOrArray, CODE, Outcome]  # "hit", or why not


@dataclass(frozen=True, eq=False)
class SolidHit(HitResult):
    """Where a ray enters and leaves a solid sphere or box."""

    hit: Flags
    t: Numbers  # where the ray enters: 0 from inside, inf on a miss
    t_exit: Numbers  # where the ray leaves, even if that is past t_max
    inside: Flags  # the ray starts in or on the solid
    point: Vectors  # at t; NaN on a miss
    normal: Vectors  # unit and outward, at the entry; zero from inside, NaN on a miss


_SolidHit = tuple[bool, float, float, bool, Vec3, Vec3]


def _ray(
    origin: ArrayLike, direction: ArrayLike, t_max: ArrayLike
) -> dict[str, tuple[Form, ArrayLike]]:
    return {"origin": (RAY, origin), "direction": (RAY, direction), "t_max": (LIMIT, t_max)}


@compiled
def _ray_at(origins: Floats, directions: Floats, limits: Floats, index: int) -> Ray:
    return Ray(vector(origins, index), vector(directions, index), number(limits, index))


@compiled
def _miss() -> _SolidHit:
    return False, math.inf, math.inf, False, NOWHERE, NOWHERE


def ray_plane(
    origin: ArrayLike,
    direction: ArrayLike,
    normal: ArrayLike,
    offset: ArrayLike,
    *,
    t_max: ArrayLike = math.inf,
    cull_backfaces: bool = False,
) -> PlaneHit:
    """Intersect a ray with the plane `normal . p = offset`.

    The tests for a parallel ray, a plane behind the origin and a front face are exact.
    """
    plane = {"normal": (NORMAL, normal), "offset": (NUMBER, offset)}
    return run(
        _ray_plane, PlaneHit, bool(cull_backfaces), **_ray(origin, direction, t_max), **plane
    )


@kernel
def _ray_plane(
    origins: Floats,
    directions: Floats,
    limits: Floats,
    normals: Floats,
    offsets: Floats,
    cull: bool,
    out: Records,
) -> None:
    for i in range(len(out)):
        ray = _ray_at(origins, directions, limits, i)
        outcome, t, front = intersect_plane(ray, plane_at(normals, offsets, i), cull)
        hit = outcome == Outcome.HIT
        point = along(ray.origin, ray.direction, t) if hit else NOWHERE
        store(out[i], (hit, t, point, front, outcome))


@compiled
def intersect_plane(ray: Ray, plane: Plane, cull: bool) -> tuple[Outcome, float, bool]:
    """Return the outcome, t, and whether the ray hits the front."""
    if not is_castable(ray):
        return Outcome.INVALID, math.inf, False
    rate, start = dot_minus(plane.normal, ray.direction, 0.0), plane_value(plane, ray.origin)
    if rate == 0.0:
        return Outcome.PARALLEL, math.inf, False
    if start != 0.0 and (start > 0.0) == (rate > 0.0):
        return Outcome.BEHIND, math.inf, False
    if cull and rate > 0.0:
        return Outcome.CULLED, math.inf, False
    if abs(start / rate) > ray.t_max:
        return Outcome.BEYOND, math.inf, False
    return Outcome.HIT, abs(start / rate), rate < 0.0


def ray_sphere(
    origin: ArrayLike,
    direction: ArrayLike,
    center: ArrayLike,
    radius: ArrayLike,
    *,
    t_max: ArrayLike = math.inf,
) -> SolidHit:
    """Intersect a ray with a solid sphere or a disc. A tangent ray hits."""
    sphere = {"center": (VECTOR, center), "radius": (LENGTH, radius)}
    return run(_ray_sphere, SolidHit, **_ray(origin, direction, t_max), **sphere)


@kernel
def _ray_sphere(
    origins: Floats,
    directions: Floats,
    limits: Floats,
    centers: Floats,
    radii: Floats,
    out: Records,
) -> None:
    for i in range(len(out)):
        ray = _ray_at(origins, directions, limits, i)
        store(out[i], intersect_sphere(ray, vector(centers, i), number(radii, i)))


@compiled
def intersect_sphere(ray: Ray, center: Vec3, radius: float) -> _SolidHit:
    """Solve the quadratic, with the discriminant from the line's distance to the centre.

    That form follows from Lagrange's identity. The usual `b * b - a * c` loses all its digits for a
    small sphere far away.
    """
    factor = unit_scale(ray.direction)
    step, offset = scaled(ray.direction, factor), sub(center, ray.origin)
    moment, approach = cross(offset, step), dot(offset, step)
    clearance = dot(offset, offset) - radius * radius
    discriminant = dot(step, step) * (radius * radius) - dot(moment, moment)
    if not is_castable(ray) or (clearance > 0.0 and (approach <= 0.0 or discriminant < 0.0)):
        return _miss()
    root = math.sqrt(max(discriminant, 0.0))
    t_exit = max(approach + root, 0.0) / dot(step, step) * factor
    if clearance <= 0.0:
        return True, 0.0, t_exit, True, ray.origin, ZERO
    t = min(clearance / (approach + root) * factor, t_exit)
    if t > ray.t_max:
        return _miss()
    outward = along(cross(moment, step), step, -root)  # from the centre to the line, then back
    normal = unit(outward if outward != ZERO else scaled(step, -1.0))
    return True, t, t_exit, False, along(center, normal, radius), normal


def ray_aabb(
    origin: ArrayLike, direction: ArrayLike, bounds: ArrayLike, *, t_max: ArrayLike = math.inf
) -> SolidHit:
    """Intersect a ray with a solid box of (..., 2, d) bounds. Rounding never causes a miss."""
    return run(_ray_aabb, SolidHit, **_ray(origin, direction, t_max), bounds=(BOX, bounds))


@kernel
def _ray_aabb(
    origins: Floats, directions: Floats, limits: Floats, boxes: Floats, out: Records
) -> None:
    for i in range(len(out)):
        store(out[i], intersect_box(_ray_at(origins, directions, limits, i), corners(boxes, i)))


@compiled
def intersect_box(ray: Ray, box: tuple[Vec3, Vec3]) -> _SolidHit:
    (low, high), (origin, direction, t_max) = box, ray
    if not is_castable(ray) or box_entry(low, high, origin, direction, t_max) == math.inf:
        return _miss()
    t, t_exit = box_span(low, high, origin, direction)
    if nearest_in_box(origin, box) == origin:
        return True, 0.0, abs(t_exit), True, origin, ZERO
    x = slab_span(low[0], high[0], origin[0], direction[0])[0] == t
    y = slab_span(low[1], high[1], origin[1], direction[1])[0] == t and not x
    normal = (
        _normal_component(direction[0], x),
        _normal_component(direction[1], y),
        _normal_component(direction[2], not (x or y)),
    )
    point = nearest_in_box(along(origin, direction, t), box)
    return True, min(t, t_max), max(t, t_exit), False, point, normal


@compiled
def _normal_component(step: float, entered: bool) -> float:
    return -math.copysign(1.0, step) if entered else 0.0
