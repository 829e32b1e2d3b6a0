"""The point of a simplex that is closest to the origin: the distance subalgorithm of GJK.

Voronoi regions are told apart by signed areas and volumes (Montanari, Petrinic and Barbieri 2017).
The point is then built from cross products, not summed from its barycentric coordinates. It is the
next search direction, and must stay perpendicular to its edge or face however short it gets.
"""

from typing import NamedTuple

import numpy as np

from meshclash.convex.bodies import GJK_EPSILON
from meshclash.kernel.arrays import Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import (
    ZERO,
    Vec3,
    add,
    along,
    cross,
    dot,
    greater,
    length,
    scaled,
    sub,
)

# A support point of the Minkowski difference b - a, and the point of a that it came from.
VERTEX = np.dtype([(name, np.float64) for name in ("x", "y", "z", "ax", "ay", "az")])


class Simplex(NamedTuple):
    """Up to four indices into an array of `VERTEX`, of which the first `size` are in use.

    A triangle `i, j, k` is wound so that it looks clockwise from the origin.
    """

    nearest: Vec3
    size: int
    i: int
    j: int
    k: int
    m: int


@inlined
def vertex_at(vertices: Records, index: int) -> Vec3:
    vertex = vertices[np.uint32(index)]
    return vertex.x, vertex.y, vertex.z


@inlined
def extended(vertices: Records, simplex: Simplex, new: int) -> Simplex:
    """Add a vertex, and return the smallest part of the result that holds its closest point."""
    if simplex.size == 0:
        return _vertex(vertices, new)
    if simplex.size == 1:
        return _segment(vertices, new, simplex.i)
    if simplex.size == 2:
        return _triangle(vertices, new, simplex.i, simplex.j)
    return _tetrahedron(vertices, new, simplex.i, simplex.j, simplex.k)


@inlined
def triangle_normal(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """Return the unnormalised normal. A needle's two long edges would cancel, so avoid them."""
    ab, bc, ca = sub(b, a), sub(c, b), sub(a, c)
    return cross(ab, bc if dot(bc, bc) < dot(ca, ca) else sub(c, a))


@compiled
def witness_points(vertices: Records, simplex: Simplex, target: Vec3) -> tuple[Vec3, Vec3]:
    """Return the points of a and b whose difference is the simplex's point closest to `target`."""
    on_a, on_b, residual = _interpolate(vertices, simplex, target)
    if residual > length(simplex.nearest) + GJK_EPSILON:
        # A sliver's barycentric coordinates are ill-conditioned, so try its edges and faces too.
        indices = simplex.i, simplex.j, simplex.k, simplex.m
        for i in range(simplex.size):
            for j in range(i):
                for k in range(j + 1):
                    size = 2 if k == j else 3
                    part = Simplex(ZERO, size, indices[i], indices[j], indices[k], indices[k])
                    from_a, from_b, error = _interpolate(vertices, part, target)
                    if error < residual:
                        on_a, on_b, residual = from_a, from_b, error
    return on_a, on_b


@out_of_line
def _interpolate(vertices: Records, simplex: Simplex, target: Vec3) -> tuple[Vec3, Vec3, float]:
    """Interpolate witness points at `target`. Also return how far their difference is from it."""
    _, size, i, j, k, m = simplex
    a, b = sub(vertex_at(vertices, i), target), sub(vertex_at(vertices, j), target)
    c, d = sub(vertex_at(vertices, k), target), sub(vertex_at(vertices, m), target)
    weights = (1.0, 0.0, 0.0, 0.0)
    if size == 2:
        weights = (dot(b, sub(b, a)), dot(a, sub(a, b)), 0.0, 0.0)
    elif size == 3:
        weights = _areas(a, b, c, triangle_normal(a, b, c)) + (0.0,)
    elif size == 4:
        weights = (_volume(b, c, d), _volume(a, d, c), _volume(a, b, d), _volume(a, c, b))
    total, on_a, difference = 0.0, ZERO, ZERO
    for index in range(4):
        vertex, weight = vertices[(i, j, k, m)[index]], greater(weights[index], 0.0)
        total += weight
        share = weight / total if total > 0.0 else 1.0
        on_a = along(on_a, sub((vertex.ax, vertex.ay, vertex.az), on_a), share)
        difference = along(difference, sub((vertex.x, vertex.y, vertex.z), difference), share)
    return on_a, add(on_a, difference), length(sub(difference, target))


@inlined
def _vertex(vertices: Records, i: int) -> Simplex:
    return Simplex(vertex_at(vertices, i), 1, i, i, i, i)


@inlined
def _segment(vertices: Records, i: int, j: int) -> Simplex:
    a, b = vertex_at(vertices, i), vertex_at(vertices, j)
    ab = sub(b, a)
    if dot(a, ab) >= 0.0:
        return _vertex(vertices, i)
    if dot(b, ab) <= 0.0:
        return _vertex(vertices, j)
    return Simplex(scaled(cross(ab, cross(a, ab)), 1.0 / dot(ab, ab)), 2, i, j, j, j)


@inlined
def _triangle(vertices: Records, i: int, j: int, k: int) -> Simplex:
    """Reduce a triangle. Vertex `i` is the new one, so only rounding can leave it out."""
    a, b, c = vertex_at(vertices, i), vertex_at(vertices, j), vertex_at(vertices, k)
    normal = triangle_normal(a, b, c)
    at_a, at_b, at_c = _areas(a, b, c, normal)
    if (at_a > 0.0) & (at_b > 0.0) & (at_c > 0.0):
        offset = dot(normal, a)
        j, k = (j, k) if offset > 0.0 else (k, j)
        return Simplex(scaled(normal, offset / dot(normal, normal)), 3, i, j, k, k)
    towards_b = (at_c <= 0.0) & ((at_b > 0.0) | (dot(a, sub(b, a)) < 0.0))
    first = j if (at_b > 0.0) & (at_c > 0.0) else i
    return _segment(vertices, first, j if towards_b else k)


@inlined
def _tetrahedron(vertices: Records, new: int, i: int, j: int, k: int) -> Simplex:
    """Return the best of the three new faces that the origin is outside of, or else all four."""
    best, least = Simplex(ZERO, 4, new, i, j, k), np.inf
    apex = vertex_at(vertices, new)
    for _ in range(3):
        if _volume(apex, vertex_at(vertices, i), vertex_at(vertices, j)) >= 0.0:
            face = _triangle(vertices, new, i, j)
            if face.size == 3:
                return face
            if dot(face.nearest, face.nearest) < least:
                best, least = face, dot(face.nearest, face.nearest)
        i, j, k = j, k, i
    return best


@inlined
def _areas(a: Vec3, b: Vec3, c: Vec3, normal: Vec3) -> Vec3:
    """Return the unnormalised barycentric coordinates of the origin's projection on a triangle."""
    return (
        dot(normal, cross(b, sub(c, b))),
        dot(normal, cross(c, sub(a, c))),
        dot(normal, cross(a, sub(b, a))),
    )


@inlined
def _volume(a: Vec3, b: Vec3, c: Vec3) -> float:
    """Return a signed volume that is positive if the origin is behind the triangle."""
    return dot(triangle_normal(a, b, c), a)
