"""Polygons as triangles: trimesh's triangles in its order, except where those would be wrong.

Polygons are given as their `sizes` and one array of `corners`, the first polygon's first.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from meshclash.files.ear_clipping import clip_ears
from meshclash.files.patches import Array
from meshclash.kernel.arrays import Floats, Ints

Order = Literal["by size", "in turn", "fans"]
"""How trimesh lists the triangles of polygons.

by size: triangles, the first halves of quads, their second halves, then the rest (PLY and OFF).
in turn: each polygon's together (OBJ). In both, a quad's second half is its corners 2, 3, 0.
fans: in turn, and every triangle starts at corner 0 (DAE).
"""


# A polygon's area over that of its shadow. Past a right-angled fold, no triangles are right.
_MOST_WARP = 2**0.5


class Triangles(NamedTuple):
    corners: Ints
    """(n, 3) places in the array of corners."""
    polygon: Ints


def fans(sizes: Ints, order: Order) -> Triangles:
    """Each polygon as a fan around its first corner."""
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    turn = np.arange(len(polygon)) - starts(sizes - 2)[polygon]
    first = starts(sizes)[polygon]
    corners = np.column_stack([first, first + turn + 1, first + turn + 2])
    size = sizes[polygon]
    if order != "fans":
        second_half = (size == 4) & (turn == 1)
        corners[second_half] = np.roll(corners[second_half], -1, axis=1)
    if order == "by size":
        rank = np.argsort(np.where(size > 4, 6, size + turn), kind="stable")
        return Triangles(corners[rank], polygon[rank])
    return Triangles(corners, polygon)


def triangulate(vertices: Array, corners: Array, sizes: Ints, order: Order) -> Triangles:
    """As `fans`, but a polygon that its fan would not cover exactly gets other triangles."""
    if len(corners) == 3 * len(sizes):
        return Triangles(np.arange(len(corners)).reshape(-1, 3), np.arange(len(sizes)))
    triangles = fans(sizes, order)
    points = vertices[corners].astype(np.float64)
    misfit, normals = _misfits(points, triangles, len(sizes))
    misfit &= sizes > 3
    if misfit.any():
        places = np.flatnonzero(np.repeat(misfit, sizes))
        flat = _flattened(points[places], np.repeat(normals[misfit], sizes[misfit], axis=0))
        rows = np.flatnonzero(misfit[triangles.polygon])
        rows = rows[np.argsort(triangles.polygon[rows], kind="stable")]
        clipped, polygon = places[clip_ears(flat, sizes[misfit])], triangles.polygon[rows]
        areas = np.bincount(polygon, np.linalg.norm(_areas(points, clipped), axis=1), len(sizes))
        better = (areas <= _MOST_WARP * np.linalg.norm(normals, axis=1))[polygon]
        triangles.corners[rows[better]] = clipped[better]
    return triangles


def starts(sizes: Ints) -> Ints:
    """Where each of some runs starts, if they lie end to end."""
    return np.cumsum(sizes) - sizes


def groups(kinds: Array) -> list[Ints]:
    """The places of each kind, in order."""
    if not len(kinds) or np.all(kinds == kinds[0]):
        return [np.arange(len(kinds))]
    order = np.argsort(kinds, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)


def interleave(places: Sequence[Ints], tables: Sequence[Array]) -> tuple[Array, Ints]:
    """The corners and sizes of polygons that were read in `groups`, a row of a table each."""
    sizes = np.empty(sum(map(len, places)), np.int64)
    for rows, table in zip(places, tables):
        sizes[rows] = table.shape[1]
    if len(tables) == 1:
        return tables[0].ravel(), sizes
    corners, first = np.empty(sizes.sum(), tables[0].dtype), starts(sizes)
    for rows, table in zip(places, tables):
        corners[first[rows, None] + np.arange(table.shape[1])] = table
    return corners, sizes


def _misfits(points: Floats, triangles: Triangles, count: int) -> tuple[Array, Floats]:
    """Which polygons have a triangle that is reversed or needlessly flat, and each one's normal."""
    areas = _areas(points, triangles.corners)
    normals = np.zeros((count, 3))
    np.add.at(normals, triangles.polygon, areas)
    agreement = np.einsum("ij,ij->i", areas, normals[triangles.polygon])
    doubtful = np.flatnonzero(agreement <= 0)
    a, b, c = points[triangles.corners[doubtful].T]
    distinct = (a != b).any(axis=1) & (b != c).any(axis=1) & (c != a).any(axis=1)
    misfit = np.zeros(count, bool)
    misfit[triangles.polygon[doubtful[distinct]]] = True
    return misfit & normals.any(axis=1), normals


def _areas(points: Floats, corners: Ints) -> Floats:
    """Normals as long as twice the triangles' areas."""
    a, b, c = points[corners.T]
    return np.cross(b - a, c - a)


def _flattened(points: Floats, normals: Floats) -> Floats:
    """Seen along the axis nearest to the normal, from the side where they run anticlockwise."""
    rows, axis = np.arange(len(points)), np.abs(normals).argmax(axis=1)
    x, y = points[rows, (axis + 1) % 3], points[rows, (axis + 2) % 3]
    return np.column_stack([x, y * np.sign(normals[rows, axis])])
