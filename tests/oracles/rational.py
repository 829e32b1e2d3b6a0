"""Rays and triangles in exact rational arithmetic, by other methods than the product's."""

from fractions import Fraction

import numpy as np


def exact(array):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(array, float))


def cross(a, b):
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def normal_of(triangle):
    return cross(triangle[1] - triangle[0], triangle[2] - triangle[0])


def ray_hit(origin, direction, triangle):
    """Return t and the barycentric coordinates by Cramer's rule, or `None` for a miss."""
    o, d, (a, b, c) = exact(origin), exact(direction), exact(triangle)
    determinant = cross(b - a, c - a) @ d
    if determinant == 0:
        return None
    t = cross(b - a, c - a) @ (a - o) / determinant
    u, v = cross(o - a, c - a) @ d / determinant, cross(b - a, o - a) @ d / determinant
    return (t, (1 - u - v, u, v)) if min(t, u, v, 1 - u - v) >= 0 else None


def ray_hits(origin, direction, triangles):
    """Return the sorted (t, face) for every face that a ray hits."""
    hits = ((ray_hit(origin, direction, corners), face) for face, corners in enumerate(triangles))
    return sorted((hit[0], face) for hit, face in hits if hit)


def _clip(polygon, normal, point):
    """Keep the part of a polygon in front of a plane (Sutherland and Hodgman)."""
    distances = [normal @ (corner - point) for corner in polygon]
    kept = []
    for i, (p, distance) in enumerate(zip(polygon, distances)):
        q, next_distance = polygon[(i + 1) % len(polygon)], distances[(i + 1) % len(polygon)]
        if distance >= 0:
            kept.append(p)
        if distance * next_distance < 0:
            kept.append(p + (q - p) * distance / (distance - next_distance))
    return kept


def shared_points(a, b):
    """Return points whose convex hull is the intersection. `b` must have a non-zero area."""
    polygon, b = list(exact(a)), exact(b)
    normal = normal_of(b)
    edge_planes = [(cross(normal, b[(i + 1) % 3] - b[i]), b[i]) for i in range(3)]
    for plane in [(normal, b[0]), (-normal, b[0]), *edge_planes]:
        polygon = _clip(polygon, *plane)
    return {tuple(point) for point in polygon}


def has_area(triangle):
    return any(normal_of(exact(triangle)))


def classify_intersection(a, b):
    """Return "crossing", "overlapping", "touching" or `None`, for triangles of non-zero area."""
    points = [np.array(point) for point in shared_points(a, b)]
    if not points:
        return None
    middle = sum(points) / len(points)
    if not (_is_interior(middle, exact(a)) and _is_interior(middle, exact(b))):
        return "touching"
    return "crossing" if any(cross(normal_of(exact(a)), normal_of(exact(b)))) else "overlapping"


def _is_interior(point, triangle):
    return all(any(normal_of([point, triangle[i - 1], triangle[i]])) for i in range(3))


def self_intersections(triangles):
    """Return {(i, j): kind} for faces that intersect outside their shared vertex or edge."""
    low, high, found = triangles.min(axis=1), triangles.max(axis=1), {}
    usable = np.array([has_area(triangle) for triangle in triangles])
    near = (low[:, None] <= high).all(axis=2) & usable
    for i, j in np.argwhere(np.triu(near & near.T, 1)).tolist():
        common = {*map(tuple, exact(triangles[i]))} & {*map(tuple, exact(triangles[j]))}
        if len(common) < 3 and not shared_points(triangles[i], triangles[j]) <= common:
            found[i, j] = classify_intersection(triangles[i], triangles[j])
    return found
