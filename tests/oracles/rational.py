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
    """The t and barycentric coordinates by Cramer's rule, or `None`."""
    o, d, (a, b, c) = exact(origin), exact(direction), exact(triangle)
    slope = cross(b - a, c - a) @ d
    if slope == 0:
        return None
    t = cross(b - a, c - a) @ (a - o) / slope
    u, v = cross(o - a, c - a) @ d / slope, cross(b - a, o - a) @ d / slope
    return (t, (1 - u - v, u, v)) if min(t, u, v, 1 - u - v) >= 0 else None


def ray_hits(origin, direction, triangles):
    """Sorted (t, face) for every face that a ray hits."""
    hits = ((ray_hit(origin, direction, corners), face) for face, corners in enumerate(triangles))
    return sorted((hit[0], face) for hit, face in hits if hit)


def _clip(polygon, normal, point):
    heights = [normal @ (corner - point) for corner in polygon]
    kept = []
    for i, (p, height) in enumerate(zip(polygon, heights)):
        q, next_height = polygon[(i + 1) % len(polygon)], heights[(i + 1) % len(polygon)]
        if height >= 0:
            kept.append(p)
        if height * next_height < 0:
            kept.append(p + (q - p) * height / (height - next_height))
    return kept


def shared_points(a, b):
    """A set whose hull is what `a` shares with `b`, which must have an area: `a` clipped by `b`."""
    polygon, b = list(exact(a)), exact(b)
    normal = normal_of(b)
    walls = [(cross(normal, b[(i + 1) % 3] - b[i]), b[i]) for i in range(3)]
    for wall in [(normal, b[0]), (-normal, b[0]), *walls]:
        polygon = _clip(polygon, *wall)
    return {tuple(point) for point in polygon}


def has_area(triangle):
    return any(normal_of(exact(triangle)))


def kind_of_meeting(a, b):
    """Of triangles with area: "crossing", "overlapping", "touching" or `None`."""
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
    """{(i, j): kind} for faces with area that meet beyond the corners that they share."""
    low, high, found = triangles.min(axis=1), triangles.max(axis=1), {}
    usable = np.array([has_area(triangle) for triangle in triangles])
    near = (low[:, None] <= high).all(axis=2) & usable
    for i, j in np.argwhere(np.triu(near & near.T, 1)).tolist():
        common = {*map(tuple, exact(triangles[i]))} & {*map(tuple, exact(triangles[j]))}
        if len(common) < 3 and not shared_points(triangles[i], triangles[j]) <= common:
            found[i, j] = kind_of_meeting(triangles[i], triangles[j])
    return found
