"""The distance between the surfaces of two convex shapes that overlap as solids.

It is zero unless one shape contains the other. Then it is the least depth of any point of the inner
shape below the outer surface. Depth is a concave function, so a polytope's minimum is at a vertex.
A curved shape needs a local descent, which steps to the support point along the outer surface's
normal (the Frank-Wolfe method), and may stop slightly above the minimum.
"""

import numpy as np

from meshclash.convex import queries
from meshclash.convex.bodies import default_tolerance
from meshclash.convex.results import Separation
from meshclash.convex.shapes import Convex, Sphere
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.mesh.pair.operands import to_world

_POINT = Sphere(0.0)
_STARTS = 8  # the descent continues from this many of the shallowest points
_MAX_STEPS = 200
_BISECTIONS = 50
_CONVERGENCE = 1e-13  # the least progress of a step, as a fraction of the shape's size

PosedConvex = tuple[Convex, Floats]


def surface_distance(
    a: PosedConvex, b: PosedConvex, tolerance: float
) -> tuple[float, Floats, Floats]:
    """Return the distance and both closest points. A negative tolerance selects the default."""
    if tolerance < 0:
        tolerance = default_tolerance(
            *(np.ptp(_world_vertices(each), axis=0).max() for each in (a, b))
        )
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


def _shallowest(
    inner: PosedConvex, outer: PosedConvex, tolerance: float
) -> tuple[float, Floats, Floats]:
    """Return the least depth of `inner` in `outer`, that point, and the closest on `outer`.

    The search ends early, with a negative depth, at any point that is outside.
    """
    shape, pose = inner
    points = _world_vertices(inner)
    min_progress, last = _CONVERGENCE * np.ptp(points, axis=0).max(), np.inf
    for _ in range(_MAX_STEPS):
        found = _locate(points, outer, tolerance)
        best = np.argsort(-found.signed_distance, kind="stable")[:_STARTS]
        depth, point = -found.signed_distance[best[0]], points[best[0]]
        if depth <= 0 or last - depth <= min_progress:
            break
        farthest = shape.support(-found.normal[best] @ pose[:3, :3])
        points, last = np.vstack([point, transformed(pose, farthest)]), depth
    return 0.0 if abs(depth) <= tolerance else depth, point, found.point_b[best[0]]


def _common_point(
    a: PosedConvex, b: PosedConvex, only_a: Floats, only_b: Floats, tolerance: float
) -> Floats:
    """Find a point on both surfaces, given a point of each that is outside the other shape.

    Bisect on a's surface, between `only_a` and a point that lies in b.
    """
    shared = queries.shapecast(a[0], b[0], np.zeros(3), a[1], b[1], tolerance=tolerance).point
    inside = queries.raycast(only_b, shared - only_b, *a, tolerance=tolerance).point
    outside, vertices = only_a, _world_vertices(a)
    centre, ray_length = vertices.mean(axis=0), 2 * np.linalg.norm(np.ptp(vertices, axis=0))
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        if _locate(middle[None], a, tolerance).depth[0] > _CONVERGENCE * ray_length:
            ray = ray_length * _bisector(inside - centre, outside - centre)
            middle = queries.raycast(centre + ray, -ray, *a, tolerance=tolerance).point
        in_b = _locate(middle[None], b, tolerance).signed_distance[0] <= 0
        inside, outside = (middle, outside) if in_b else (inside, middle)
    return inside


def _bisector(u: Floats, v: Floats) -> Floats:
    """Return the unit vector halfway between two directions, or any normal to opposite ones."""
    middle: Floats = u / np.linalg.norm(u) + v / np.linalg.norm(v)
    if np.linalg.norm(middle) < 1e-6:
        middle = np.cross(u, np.eye(3)[np.abs(u).argmin()])
    return middle / float(np.linalg.norm(middle))


def _world_vertices(posed: PosedConvex) -> Floats:
    vertices: Floats = to_world(posed[1][None], posed[0].vertices[None])[0]
    return vertices


def _locate(points: Floats, posed: PosedConvex, tolerance: float) -> Separation:
    """Find the signed distance and the closest surface point for each of (n, 3) points."""
    poses = np.tile(np.eye(4), (len(points), 1, 1))
    poses[:, :3, 3] = points
    return queries.distance(_POINT, posed[0], poses, posed[1], tolerance=tolerance)
