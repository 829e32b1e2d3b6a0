"""Properties of single faces: their normals, and an exact test for zero area."""

import numpy as np

from meshclash.bvh.layout import face_corners
from meshclash.geometry.triangle_triangle import is_degenerate
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Bools, Floats, Indices
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Vec3

_CHUNK = 1 << 17
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # axes


def degenerate_faces(vertices: Floats, faces: Indices) -> Bools:
    """Mark the faces whose area is exactly zero. A face with a non-finite vertex is not marked."""
    found = np.empty(len(faces), np.bool_)
    run_chunks(lambda a, b: _find_degenerate(vertices, faces[a:b], found[a:b]), len(faces), _CHUNK)
    return found


def unit_normals(triangles: Floats) -> Floats:
    """Return the unit normals of (n, 3, 3) triangles, or zero for a triangle without area."""
    with np.errstate(invalid="ignore", over="ignore"):
        first, second = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
        return normalised(crossed(first, second))


def crossed(a: Floats, b: Floats) -> Floats:
    """Return `np.cross(a, b)`, which takes five times as long for a few vectors."""
    products: Floats = a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)
    return products


def normalised(vectors: Floats) -> Floats:
    """Scale (n, 3) vectors to length 1. A zero vector stays zero."""
    x, y, z = vectors.T
    lengths = np.hypot(np.hypot(x, y), z)[:, None]
    units: Floats = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths != 0)
    return units


@kernel
def _find_degenerate(vertices: Floats, faces: Indices, found: Bools) -> None:
    for face in range(len(faces)):
        a, b, c = corners = face_corners(vertices, faces, face)
        found[face] = _in_range(a) and _in_range(b) and _in_range(c) and is_degenerate(corners)


@inlined
def _in_range(point: Vec3) -> bool:
    """Test whether a point is finite and small enough for the exact predicates."""
    return abs(point[0]) + abs(point[1]) + abs(point[2]) <= 3 * MAX_MAGNITUDE
