"""Triangulate closed polygons in 3D, which may be concave and far from planar.

The method is the dynamic programme of Barequet and Sharir (1995), with the angles between faces in
its cost, as in Liepa, "Filling Holes in Meshes" (2003). Unlike ear clipping, it needs no plane to
project on, and it continues the creases of the surface round the polygon. A polygon of n corners
takes n**3 steps, so callers limit n.
"""

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.faces import unit_normals
from meshclash.repairs.degenerate import is_thinner_than

# The costs are relative to that of a crease, which is 0.7 for a right angle.
_FOLD = 10.0  # two faces that lie on each other
_SLIVER = 100.0  # a face that only rounding gives an area
_LENGTH = 0.1  # a diagonal as long as the perimeter; it decides between equally flat answers


def span(
    points: Floats, beyond: Floats, is_taken: Bools, rounding: float, *, bending: float
) -> tuple[Ints, Bools]:
    """Return (k, n - 2, 3) corner numbers for (k, n, 3) polygons, and which polygons have any.

    `beyond` has the unit normal of the face across the edge from each corner to the next.
    `is_taken` (k, n, n) marks the diagonals that must not be used. With a `bending` of 0 instead
    of 1, the angles are disregarded and the diagonals are as short as they can be.
    """
    count, size, _ = points.shape
    perimeter = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=2).sum(axis=1)
    # Entry (i, j) describes the best triangulation of the corners from i to j: its cost, and the
    # third corner and the normal of its triangle on the edge ij.
    cost, apex = np.zeros((count, size, size)), np.zeros((count, size, size), np.int64)
    normal = np.zeros((count, size, size, 3))
    normal[:, np.arange(size - 1), np.arange(1, size)] = beyond[:, :-1]
    for gap in range(2, size):
        first = np.arange(size - gap)
        last = first + gap
        i, m, j = np.broadcast_arrays(first[:, None], first[:, None] + range(1, gap), last[:, None])
        triangles = points[:, np.stack([i, m, j], axis=-1)]
        own = unit_normals(triangles.reshape(-1, 3, 3)).reshape(triangles.shape[:-1])
        creases = _crease(own, normal[:, i, m]) + _crease(own, normal[:, m, j])
        if gap == size - 1:
            creases += _crease(own, beyond[:, -1, None, None])
        total = cost[:, i, m] + cost[:, m, j] + bending * creases
        total += _SLIVER * is_thinner_than(triangles, rounding)
        best = total.argmin(axis=2)
        length = np.linalg.norm(points[:, first] - points[:, last], axis=2) / perimeter[:, None]
        is_barred = is_taken[:, first, last] & (gap < size - 1)
        cost[:, first, last] = np.where(is_barred, np.inf, total.min(axis=2) + _LENGTH * length)
        apex[:, first, last] = first + 1 + best
        normal[:, first, last] = own[np.arange(count)[:, None], first, best]
    return np.array([_triangles(each) for each in apex]), np.isfinite(cost[:, 0, -1])


def _crease(a: Floats, b: Floats) -> Floats:
    """Return the cost of the angle between unit normals.

    The square root prefers one sharp crease to several blunt ones, which keeps a CAD model's edge.
    """
    share = np.arccos((a * b).sum(axis=-1).clip(-1, 1)) / np.pi
    costs: Floats = np.sqrt(share) + _FOLD * share**8
    return costs


def _triangles(apex: Ints) -> list[tuple[int, int, int]]:
    triangles, edges = [], [(0, len(apex) - 1)]
    while edges:
        first, last = edges.pop()
        if last - first > 1:
            middle = int(apex[first, last])
            triangles.append((first, middle, last))
            edges += [(first, middle), (middle, last)]
    return triangles
