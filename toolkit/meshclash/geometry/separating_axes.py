"""The separating axis test (SAT) for triangles and for oriented boxes (Gottschalk et al. 1996).

Two convex shapes are disjoint exactly if their projections on some axis are. Here an axis counts
only if the gap between the projections exceeds its error bound. A miss is therefore proven, even on
a poor axis such as the cross product of nearly parallel edges, and touching shapes always hit.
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
    Flags,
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
from meshclash.kernel.results import Frozen, HitResult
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

# The float64 error of the gap between two projections, relative to S = |axis| . magnitudes, which
# bounds each projection. Below, u is EPSILON. The axis has no error, since any axis is valid.
# - Triangles: a vertex is rounded once when it is translated and 3 times in the dot product. The
#   gap is a difference of two such projections, which makes 8uS.
# - Boxes: the gap has seven terms whose magnitudes sum to at most S, each with 4 roundings. The
#   6 subtractions add at most uS each, which makes 10uS.
# The rest of the 16u covers second-order errors and the rounding of S.
_GAP_ERROR = 16 * EPSILON


@dataclass(frozen=True, eq=False)
class Interval(Frozen):
    """The projection of a shape on an axis."""

    low: Numbers
    high: Numbers


@dataclass(frozen=True, eq=False)
class SeparatingAxis(HitResult):
    """The result of a separating axis test. `hit` means that no axis tried separates the shapes."""

    hit: Flags
    axis: Vectors  # the unit axis with the widest gap, from a to b; zero on a hit
    gap: Numbers  # between the projections, so at most the distance; 0 on a hit


class Candidate(NamedTuple):
    """The best separating axis so far, as a unit vector. Both fields are zero if there is none."""

    axis: Vec3
    gap: float


class OrientedBox(NamedTuple):
    center: Vec3
    axes: tuple[Vec3, Vec3, Vec3]  # they need not be unit or perpendicular
    half_extents: Vec3


def interval_on_axis(triangle: ArrayLike, axis: ArrayLike) -> Interval:
    """Return the least and greatest `vertex . axis` of a (..., 3, d) triangle."""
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
    """Find an axis that separates two (..., 3, d) triangles, which may have no area.

    `textbook` tries only the two normals and the nine cross products of edges, so it wrongly
    reports a hit for disjoint coplanar triangles. For an exact answer on triangles within rounding
    of each other, call `triangles_intersect`.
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
    # A triangle of zero area has no normal, so try the shortest vectors between the edges too.
    # Rounding tilts such a vector, so it is also tried after making it perpendicular to each edge.
    for i in range(3):
        for j in range(3):
            on_a, on_b = nearest_between_segments(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3])
            between = sub(on_b, on_a)
            for edge in (
                ZERO,
                edges_a[i],
                edges_b[j],
            ):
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
    """Rescale a very long or short axis by a power of two, so that its products stay in range."""
    return axis if 1e-30 < dot(axis, axis) < 1e30 else scaled(axis, unit_scale(axis))


@compiled
def _better_axis(best: Candidate, axis: Vec3, gap: float, magnitudes: Vec3) -> Candidate:
    """Return `axis` if it provably separates by a wider gap than `best`, and otherwise `best`.

    `gap` is in units of the axis. `magnitudes` bounds the coordinates that it was computed from.
    """
    if gap > _GAP_ERROR * dot(absolute(axis), magnitudes) and gap / length(axis) > best.gap:
        return Candidate(unit(axis), gap / length(axis))
    return best


def obb_obb(
    half_extents_a: ArrayLike,
    half_extents_b: ArrayLike,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
) -> SeparatingAxis:
    """Test two solid oriented boxes, each with (..., d) half extents about its pose's origin.

    A pose is (..., 4, 4), or (..., 3, 3) in 2D, and may scale, shear or mirror. `None` is the
    identity.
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
    """Try the 15 axes, which are the cross products of all pairs of the six edge directions."""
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
