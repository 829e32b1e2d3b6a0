"""The public exact predicates, for one item or a stack.

The algorithms are in `predicates.py`, `triangle_triangle.py`, `shared_region.py` and `ray_hits.py`.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.geometry import predicates
from meshclash.geometry.batch import (
    LIMIT,
    RAY,
    SPATIAL,
    TRIANGLE,
    VECTOR,
    Flags,
    Integers,
    Numbers,
    Vectors,
    Weights,
    number,
    run,
    store,
    triangle_at,
    vector,
)
from meshclash.geometry.ray_hits import Ray, is_castable, no_hit, ray_hit
from meshclash.geometry.shared_region import MOST_CORNERS, shared_region
from meshclash.geometry.triangle_triangle import (
    APART,
    classify_intersection,
    orientation,
    project_triangle,
)
from meshclash.kernel.arguments import as_floats
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import kernel
from meshclash.kernel.results import BoolOrArray, Frozen, HitResult, IntOrArray
from meshclash.kernel.vectors import add, scaled


@dataclass(frozen=True, eq=False)
class _Sign(Frozen):
    sign: Integers


@dataclass(frozen=True, eq=False)
class _Flag(Frozen):
    hit: Flags


@dataclass(frozen=True, eq=False)
class TriangleIntersection(HitResult):
    """The intersection of two triangles.

    `count` is 0 on a miss, 1 for a point, 2 for a segment, and 3 to 6 for a polygon. `corners` has
    six rows. The first `count` are in order around the polygon, and the others are NaN.
    """

    hit: Flags
    count: Integers
    corners: Annotated[Floats, np.dtype((np.float64, (MOST_CORNERS, 3))), SPATIAL]


@dataclass(frozen=True, eq=False)
class TriangleHit(HitResult):
    """A ray's hit on a triangle. On a miss `t` is infinite; `point` and `barycentric` are NaN."""

    hit: Flags
    t: Numbers
    point: Vectors
    barycentric: Weights
    front: Flags


def orient2d(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> IntOrArray:
    """Return exactly 1 if 2D points turn anticlockwise, -1 if clockwise, and 0 if collinear."""
    return run(
        _orient2d, _Sign, a=(VECTOR, _with_dimensions(2, a)), b=(VECTOR, b), c=(VECTOR, c)
    ).sign


def orient3d(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> IntOrArray:
    """Return exactly 1 if `abc` is anticlockwise seen from `d`, -1 if clockwise, 0 if coplanar."""
    others = {"b": (VECTOR, b), "c": (VECTOR, c), "d": (VECTOR, d)}
    return run(_orient3d, _Sign, a=(VECTOR, _with_dimensions(3, a)), **others).sign


def triangles_intersect(a: ArrayLike, b: ArrayLike) -> BoolOrArray:
    """Test exactly whether triangles, (..., 3, 3) or (..., 3, 2), share a point.

    A triangle of zero area is treated as a segment or a point.
    """
    return run(_intersect, _Flag, a=(TRIANGLE, a), b=(TRIANGLE, b)).hit


def triangle_intersection(a: ArrayLike, b: ArrayLike) -> TriangleIntersection:
    """Find the point, segment or polygon that triangles share. Only coordinates are rounded."""
    return run(_intersection, TriangleIntersection, a=(TRIANGLE, a), b=(TRIANGLE, b))


def ray_triangle(
    origin: ArrayLike,
    direction: ArrayLike,
    triangle: ArrayLike,
    *,
    t_max: ArrayLike = math.inf,
    cull_backfaces: bool = False,
) -> TriangleHit:
    """Test exactly whether a 3D ray hits a triangle. Edges count; a ray in its plane misses."""
    return run(
        _ray_triangle,
        TriangleHit,
        bool(cull_backfaces),
        origin=(RAY, _with_dimensions(3, origin, "origin")),
        direction=(RAY, direction),
        triangle=(TRIANGLE, triangle),
        t_max=(LIMIT, t_max),
    )


def _with_dimensions(dimensions: int, points: ArrayLike, name: str = "a") -> Floats:
    array = as_floats(points, name)
    if array.shape[-1:] not in ((dimensions,), (0,)):
        raise ArgumentError(f"{name} must be {dimensions}D in its last axis, not {array.shape}")
    return array


@kernel
def _orient2d(a: Floats, b: Floats, c: Floats, out: Records) -> None:
    for i in range(len(out)):
        p, q, r = project_triangle((vector(a, i), vector(b, i), vector(c, i)), 2)
        out[i].sign = orientation(p, q, r)


@kernel
def _orient3d(a: Floats, b: Floats, c: Floats, d: Floats, out: Records) -> None:
    for i in range(len(out)):
        volume = predicates.orient3d(vector(a, i), vector(b, i), vector(c, i), vector(d, i))
        out[i].sign = predicates.sign(volume)


@kernel
def _intersect(a: Floats, b: Floats, out: Records) -> None:
    for i in range(len(out)):
        out[i].hit = classify_intersection(triangle_at(a, i), triangle_at(b, i)) != APART


@kernel
def _intersection(a: Floats, b: Floats, out: Records) -> None:
    for i in range(len(out)):
        first, second, row = triangle_at(a, i), triangle_at(b, i), out[i]
        row.hit = classify_intersection(first, second) != APART
        row.count = shared_region(first, second, row.corners) if row.hit else 0
        for corner in range(row.count, MOST_CORNERS):
            for axis in range(3):
                row.corners[corner, axis] = math.nan


@kernel
def _ray_triangle(
    origins: Floats, directions: Floats, triangles: Floats, limits: Floats, cull: bool, out: Records
) -> None:
    for i in range(len(out)):
        ray = Ray(vector(origins, i), vector(directions, i), number(limits, i))
        a, b, c = triangle = triangle_at(triangles, i)
        hit = ray_hit(ray, triangle) if is_castable(ray) else no_hit()
        if cull and not hit.front:
            hit = no_hit()
        first = max(1.0 - hit.u - hit.v, 0.0) if hit.t < math.inf else math.nan
        point = add(add(scaled(a, first), scaled(b, hit.u)), scaled(c, hit.v))
        store(out[i], (hit.t < math.inf, hit.t, point, (first, hit.u, hit.v), hit.front))
