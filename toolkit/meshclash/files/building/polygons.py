"""Triangulation of polygons in 3D.

Each polygon becomes a fan around its first corner, as in trimesh. Where the fan has a reversed or
flat triangle, as in most concave polygons, the polygon is projected to 2D and ear-clipped instead.
A polygon of n corners always gives n - 2 triangles, so a reader can map each back to its polygon.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.files.building.ear_clipping import clip_ears
from meshclash.files.building.patches import Array, check_indices
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints

Order = Literal["fan", "by-polygon", "by-size"]

# The largest ratio of the ear-clipped triangles' area to the polygon's projected area. A fold of a
# right angle has this ratio. A polygon that is folded further has no usable projection, and keeps
# its fan.
_MAX_AREA_RATIO = 2**0.5


class Triangulation(NamedTuple):
    """The triangles of some polygons, with a row for each triangle."""

    faces: Indices
    """(n, 3) vertex indices."""
    corners: Ints
    """(n, 3) positions in `indices`, for looking up data that is stored per corner."""
    source_face: Ints
    """The polygon that each triangle came from."""


def triangulate(
    vertices: ArrayLike, indices: ArrayLike, sizes: ArrayLike, *, order: Order = "fan"
) -> Triangulation:
    """Split polygons, convex or not, into triangles. Raises `ValueError` for a bad index or size.

    `indices` lists the vertex indices of all polygons end to end, and `sizes` has the number of
    corners of each. The values of `order` give the orders that trimesh has for different formats:

    - "fan": polygon after polygon, and each triangle of a fan starts at corner 0 (COLLADA).
    - "by-polygon": the same, but a quad's second triangle has the corners 2, 3, 0 (OBJ).
    - "by-size": triangles, then all first and all second halves of quads, then the rest (PLY).
    """
    vertices, sizes = np.asarray(vertices), np.asarray(sizes, np.int64)
    indices = _checked_indices(vertices, np.asarray(indices), sizes)
    if order not in get_args(Order):
        raise ArgumentError(f"order must be one of {', '.join(get_args(Order))}, not {order!r}")
    if len(indices) == 3 * len(sizes):
        corners = np.arange(len(indices)).reshape(-1, 3)
        return Triangulation(indices.reshape(-1, 3), corners, np.arange(len(sizes)))
    corners, polygon = _fans(sizes, order)
    _replace_bad_fans(vertices[indices].astype(np.float64), sizes, corners, polygon)
    return Triangulation(indices[corners], corners, polygon)


def _checked_indices(vertices: Array, indices: Array, sizes: Ints) -> Indices:
    if vertices.shape[1:] != (3,):
        raise ArgumentError(f"vertices must have shape (n, 3), not {vertices.shape}")
    if sizes.ndim != 1 or indices.shape != (sizes.sum(),):
        raise ArgumentError("indices and sizes must be flat, with an index for each corner")
    if sizes.min(initial=3) < 3:
        raise ValueError(f"face {sizes.argmin()} has {sizes.min()} corners, and needs 3")
    if indices.dtype.kind == "f" and np.any(indices != np.rint(indices)):
        raise ValueError("a vertex index is not a whole number")
    check_indices(indices, len(vertices))
    return indices.astype(np.int32, copy=False)


def _fans(sizes: Ints, order: Order) -> tuple[Ints, Ints]:
    """Return the corners of each triangle of the polygons' fans, and its polygon."""
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    first = (np.cumsum(sizes) - sizes)[polygon]
    # Each earlier polygon has two more corners than triangles.
    step = np.arange(len(polygon)) - (first - 2 * polygon)
    corners = np.column_stack([first, first + step + 1, first + step + 2])
    size = sizes[polygon]
    if order != "fan":
        second_half = (size == 4) & (step == 1)
        corners[second_half] = np.roll(corners[second_half], -1, axis=1)
    if order == "by-size":
        # The key is 3 for a triangle, 4 and 5 for the halves of a quad, and 6 for the rest.
        rows = np.argsort(np.where(size > 4, 6, size + step), kind="stable")
        return corners[rows], polygon[rows]
    return corners, polygon


def _replace_bad_fans(points: Floats, sizes: Ints, corners: Ints, polygon: Ints) -> None:
    """Overwrite the rows of `corners` whose fan does not tile its polygon with ear-clipped ones."""
    bad, normals = _find_bad_fans(points, corners, polygon, len(sizes))
    bad &= sizes > 3
    if not bad.any():
        return
    bad_corners = np.flatnonzero(np.repeat(bad, sizes))
    projected = _project(points[bad_corners], np.repeat(normals[bad], sizes[bad], axis=0))
    clipped = bad_corners[clip_ears(projected, sizes[bad])]
    rows = np.flatnonzero(bad[polygon])
    rows = rows[np.argsort(polygon[rows], kind="stable")]
    triangle_areas = np.linalg.norm(_area_vectors(points, clipped), axis=1)
    areas = np.bincount(polygon[rows], triangle_areas, len(sizes))
    usable = (areas <= _MAX_AREA_RATIO * np.linalg.norm(normals, axis=1))[polygon[rows]]
    corners[rows[usable]] = clipped[usable]


def _find_bad_fans(
    points: Floats, corners: Ints, polygon: Ints, count: int
) -> tuple[Bools, Floats]:
    """Return which of the `count` fans have a reversed or flat triangle, and each one's normal.

    A triangle with a repeated corner does not count, since no triangulation avoids it. A polygon's
    normal is the sum of its triangles' area vectors (Newell's method).
    """
    areas = _area_vectors(points, corners)
    normals = np.zeros((count, 3))
    np.add.at(normals, polygon, areas)
    reversed_or_flat = np.flatnonzero(np.einsum("ij,ij->i", areas, normals[polygon]) <= 0)
    a, b, c = points[corners[reversed_or_flat].T]
    distinct = (a != b).any(axis=1) & (b != c).any(axis=1) & (c != a).any(axis=1)
    bad = np.zeros(count, bool)
    bad[polygon[reversed_or_flat[distinct]]] = True
    return bad & normals.any(axis=1), normals


def _area_vectors(points: Floats, corners: Ints) -> Floats:
    """Return each triangle's normal, with a length of twice its area."""
    a, b, c = points[corners.T]
    return np.cross(b - a, c - a)


def _project(points: Floats, normals: Floats) -> Floats:
    """Drop each point's coordinate on its normal's largest axis, so that it runs anticlockwise."""
    rows, axis = np.arange(len(points)), np.abs(normals).argmax(axis=1)
    x, y = points[rows, (axis + 1) % 3], points[rows, (axis + 2) % 3]
    return np.column_stack([x, y * np.sign(normals[rows, axis])])
