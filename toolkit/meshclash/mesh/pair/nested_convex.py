"""The gap between the surfaces of two convex shapes that overlap as solids.

It is zero unless one lies within the other. Then it is the least depth of a point of the inner
one, which is a concave function: least at a corner, or found by descent where the shape is curved.
"""

import numpy as np

from meshclash.convex import queries
from meshclash.convex.bodies import default_tolerance
from meshclash.convex.results import Separation
from meshclash.convex.shapes import Convex, Sphere
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.mesh.pair.operands import mapped

_POINT = Sphere(0.0)
_STARTS = 8  # the shallowest vertices, from which the descent sets out
_MOST_STEPS = 200
_HALVINGS = 50
_SETTLED = 1e-13  # of the inner shape's size

Placed = tuple[Convex, Floats]


def surface_gap(a: Placed, b: Placed, tolerance: float) -> tuple[float, Floats, Floats]:
    """The distance, and the closest points of a and of b. A negative tolerance is the default."""
    if tolerance < 0:
        tolerance = default_tolerance(*(np.ptp(_corners(side), axis=0).max() for side in (a, b)))
    depth, on_a, on_b = _shallowest(a, b, tolerance)
    if depth > 0:
        return depth, on_a, on_b
    other_depth, on_inner, on_outer = _shallowest(b, a, tolerance)
    if other_depth > 0:
        return other_depth, on_outer, on_inner
    if depth == 0 or other_depth == 0:
        point = on_a if depth == 0 else on_inner
    else:
        point = _common_point(a, b, on_a, on_inner, tolerance)
    return 0.0, point, point


def _shallowest(inner: Placed, outer: Placed, tolerance: float) -> tuple[float, Floats, Floats]:
    """The inner shape's point of least depth, or one outside; and the outer surface's nearest."""
    shape, pose = inner
    points = _corners(inner)
    settled, last = _SETTLED * np.ptp(points, axis=0).max(), np.inf
    for _ in range(_MOST_STEPS):
        found = _locate(points, outer, tolerance)
        best = np.argsort(-found.signed_distance, kind="stable")[:_STARTS]
        depth, point = -found.signed_distance[best[0]], points[best[0]]
        if depth <= 0 or last - depth <= settled:
            break
        farthest = shape.support(-found.normal[best] @ pose[:3, :3])
        points, last = np.vstack([point, transformed(pose, farthest)]), depth
    return 0.0 if abs(depth) <= tolerance else depth, point, found.point_b[best[0]]


def _common_point(a: Placed, b: Placed, only_a: Floats, only_b: Floats, tolerance: float) -> Floats:
    """A point of both surfaces, given a point of each that is outside the other shape.

    Bisect on a's surface, between `only_a` and a point that lies in b.
    """
    shared = queries.shapecast(a[0], b[0], np.zeros(3), a[1], b[1], tolerance=tolerance).point
    inside = queries.raycast(only_b, shared - only_b, *a, tolerance=tolerance).point
    outside, corners = only_a, _corners(a)
    centre, reach = corners.mean(axis=0), 2 * np.linalg.norm(np.ptp(corners, axis=0))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        if _locate(middle[None], a, tolerance).depth[0] > _SETTLED * reach:
            ray = reach * _between(inside - centre, outside - centre)
            middle = queries.raycast(centre + ray, -ray, *a, tolerance=tolerance).point
        in_b = _locate(middle[None], b, tolerance).signed_distance[0] <= 0
        inside, outside = (middle, outside) if in_b else (inside, middle)
    return inside


def _between(u: Floats, v: Floats) -> Floats:
    """The direction halfway between two."""
    middle: Floats = u / np.linalg.norm(u) + v / np.linalg.norm(v)
    if np.linalg.norm(middle) < 1e-6:
        middle = np.cross(u, np.eye(3)[np.abs(u).argmin()])
    return middle / float(np.linalg.norm(middle))


def _corners(placed: Placed) -> Floats:
    corners: Floats = mapped(placed[1][None], placed[0].vertices[None])[0]
    return corners


def _locate(points: Floats, placed: Placed, tolerance: float) -> Separation:
    poses = np.tile(np.eye(4), (len(points), 1, 1))
    poses[:, :3, 3] = points
    return queries.distance(_POINT, placed[0], poses, placed[1], tolerance=tolerance)
