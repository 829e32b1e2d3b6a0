"""The separating axis test: convex shapes are apart exactly if their shadows on some axis are.

An axis counts only if its gap exceeds what rounding could have made. A miss is therefore proven,
however poor the axis (the cross product of nearly parallel edges, say), and touching always hits.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import ArrayLike

from meshclash.geometry.batch import (
    EXTENTS,
    POSE,
    TRIANGLE,
    VECTOR,
    HitResult,
    Numbers,
    Vectors,
    run,
    store,
    triangle_at,
    vector,
)
from meshclash.geometry.nearest import nearest_between_segments, rejection
from meshclash.geometry.planes import unit_scale
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import compiled, kernel, out_of_line
from meshclash.kernel.vectors import (
    ZERO,
    Triangle,
    Vec2,
    Vec3,
    absolute,
    along,
    cross,
    dot,
    highest,
    length,
    row_of,
    scaled,
    sub,
    unit,
)

_GAP_ERROR = 16 * EPSILON  # of a gap, against the sum of its terms' sizes


@dataclass(frozen=True, eq=False)
class Interval:
    low: Numbers
    high: Numbers


@dataclass(frozen=True, eq=False)
class SeparatingAxis(HitResult):
    """`hit` means that no axis tried separates the shapes."""

    axis: Vectors  # the one with the widest gap: unit, from a to b; zero on a hit
    gap: Numbers  # along it, so at most the distance; 0 on a hit


class Candidate(NamedTuple):
    axis: Vec3
    gap: float


class OrientedBox(NamedTuple):
    center: Vec3
    axes: tuple[Vec3, Vec3, Vec3]  # of any length, at any angles
    half_extents: Vec3


def interval_on_axis(triangle: ArrayLike, axis: ArrayLike) -> Interval:
    """The least and greatest `corner . axis` of a (..., 3, d) triangle."""
    return run(_interval_on_axis, Interval, triangle=(TRIANGLE, triangle), axis=(VECTOR, axis))


@kernel
def _interval_on_axis(triangles: Floats, axes: Floats, out: Records) -> None:
    for i in range(len(out)):
        store(out[i], interval(triangle_at(triangles, i), vector(axes, i)))


def overlap_on_axis(a: ArrayLike, b: ArrayLike, axis: ArrayLike) -> SeparatingAxis:
    """Test two (..., 3, d) triangles on one axis. A zero axis separates nothing."""
    return run(
        _overlap_on_axis, SeparatingAxis, a=(TRIANGLE, a), b=(TRIANGLE, b), axis=(VECTOR, axis)
    )


@kernel
def _overlap_on_axis(a: Floats, b: Floats, axes: Floats, out: Records) -> None:
    for i in range(len(out)):
        best = _try_triangles(
            triangle_at(a, i), triangle_at(b, i), vector(axes, i), Candidate(ZERO, 0.0)
        )
        store(out[i], (best.gap == 0.0, best.axis, best.gap))


def separating_axis(a: ArrayLike, b: ArrayLike, *, textbook: bool = False) -> SeparatingAxis:
    """An axis that separates two (..., 3, d) triangles, which may have no area.

    `textbook` tries only the two normals and the nine cross products of edges, and so wrongly
    reports a hit for triangles that are apart in one plane. For an exact verdict on triangles
    within rounding of each other, ask `triangles_intersect`.
    """
    return run(_separating_axis, SeparatingAxis, bool(textbook), a=(TRIANGLE, a), b=(TRIANGLE, b))


@kernel
def _separating_axis(a: Floats, b: Floats, textbook: bool, out: Records) -> None:
    for i in range(len(out)):
        best = separate_triangles(triangle_at(a, i), triangle_at(b, i), textbook)
        store(out[i], (best.gap == 0.0, best.axis, best.gap))


@compiled
def interval(triangle: Triangle, axis: Vec3) -> Vec2:
    a, b, c = dot(triangle[0], axis), dot(triangle[1], axis), dot(triangle[2], axis)
    return min(a, b, c), max(a, b, c)


@compiled
def separate_triangles(a: Triangle, b: Triangle, textbook: bool) -> Candidate:
    best, edges_a, edges_b = Candidate(ZERO, 0.0), _edges(a), _edges(b)
    for edges in (edges_a, edges_b):
        normal = cross(edges[0], edges[1])
        best = _try_triangles(a, b, normal, best)
        for edge in edges:
            if not textbook:
                best = _try_triangles(a, b, cross(normal, edge), best)
    for i in range(3):
        for j in range(3):
            best = _try_triangles(a, b, cross(edges_a[i], edges_b[j]), best)
    if textbook or best.gap > 0.0:
        return best
    # A triangle of no area has no normal. The way from edge to edge stands in for its axes.
    for i in range(3):
        for j in range(3):
            on_a, on_b = nearest_between_segments(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3])
            between = sub(on_b, on_a)
            for edge in (
                ZERO,
                edges_a[i],
                edges_b[j],
            ):  # squared to it, as rounding tilts `between`
                best = _try_triangles(a, b, rejection(between, edge), best)
    return best


@compiled
def _edges(triangle: Triangle) -> Triangle:
    a, b, c = triangle
    return sub(b, a), sub(c, b), sub(a, c)


@out_of_line
def _try_triangles(a: Triangle, b: Triangle, axis: Vec3, best: Candidate) -> Candidate:
    axis = _in_range(axis)
    first, second = _relative_to(a[0], a), _relative_to(a[0], b)
    (low_a, high_a), (low_b, high_b) = interval(first, axis), interval(second, axis)
    magnitudes = ZERO
    for corner in first + second:
        magnitudes = highest(magnitudes, absolute(corner))
    if low_a - high_b > low_b - high_a:
        return _better_axis(best, scaled(axis, -1.0), low_a - high_b, magnitudes)
    return _better_axis(best, axis, low_b - high_a, magnitudes)


@compiled
def _relative_to(origin: Vec3, triangle: Triangle) -> Triangle:
    return sub(triangle[0], origin), sub(triangle[1], origin), sub(triangle[2], origin)


@compiled
def _in_range(axis: Vec3) -> Vec3:
    return axis if 1e-30 < dot(axis, axis) < 1e30 else scaled(axis, unit_scale(axis))


@compiled
def _better_axis(best: Candidate, axis: Vec3, gap: float, magnitudes: Vec3) -> Candidate:
    """`gap` is in units of `axis`; `magnitudes` bounds the coordinates that it was computed from."""
    if gap > _GAP_ERROR * dot(absolute(axis), magnitudes) and gap / length(axis) > best.gap:
        return Candidate(unit(axis), gap / length(axis))
    return best


def obb_obb(
    half_extents_a: ArrayLike,
    half_extents_b: ArrayLike,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
) -> SeparatingAxis:
    """Two solid boxes, each of (..., d) half extents about the origin of its pose.

    A pose is (..., 4, 4), or (..., 3, 3) in 2D, and may scale, shear or mirror. `None` is
    the identity.
    """
    sizes = {
        "half_extents_a": (EXTENTS, half_extents_a),
        "half_extents_b": (EXTENTS, half_extents_b),
    }
    return run(_obb_obb, SeparatingAxis, **sizes, pose_a=(POSE, pose_a), pose_b=(POSE, pose_b))


@kernel
def _obb_obb(a: Floats, b: Floats, poses_a: Floats, poses_b: Floats, out: Records) -> None:
    for i in range(len(out)):
        best = separate_boxes(_box_at(a, poses_a, i), _box_at(b, poses_b, i))
        store(out[i], (best.gap == 0.0, best.axis, best.gap))


@compiled
def _box_at(half_extents: Floats, poses: Floats, index: int) -> OrientedBox:
    pose = poses[row_of(poses, index)]
    z = _column(pose, 2) if len(pose) == 4 else (0.0, 0.0, 1.0)
    axes = _column(pose, 0), _column(pose, 1), z
    return OrientedBox(_column(pose, len(pose) - 1), axes, vector(half_extents, index))


@compiled
def _column(pose: Floats, column: int) -> Vec3:
    return pose[0, column], pose[1, column], pose[2, column] if len(pose) == 4 else 0.0


@compiled
def separate_boxes(a: OrientedBox, b: OrientedBox) -> Candidate:
    """The 15 axes are the cross products of each two of the six edge directions."""
    best, offset = Candidate(ZERO, 0.0), sub(b.center, a.center)
    edges, sizes = a.axes + b.axes, a.half_extents + b.half_extents
    magnitudes = absolute(offset)
    for i in range(6):
        magnitudes = along(magnitudes, absolute(edges[i]), sizes[i])
    for i in range(6):
        for j in range(i):
            axis = _in_range(cross(edges[i], edges[j]))
            gap = abs(dot(offset, axis))
            for k in range(6):
                gap -= abs(dot(edges[k], axis)) * sizes[k]
            best = _better_axis(
                best, scaled(axis, math.copysign(1.0, dot(offset, axis))), gap, magnitudes
            )
    return best
