"""The convex polytope of EPA, which grows one vertex at a time, as in an incremental convex hull.

Face f has the half-edges 4f, 4f + 1 and 4f + 2, anticlockwise as seen from outside. A stride of
four makes a half-edge's face a bit shift.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.convex.bodies import GJK_EPSILON
from meshclash.convex.simplex import Simplex, triangle_normal, vertex_at
from meshclash.kernel.arrays import Floats, Indices, Records
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import ZERO, Vec3, dot, length, lesser, scaled

MAX_VERTICES = 384
MAX_FACES = 2 * MAX_VERTICES
MAX_EDGES = 4 * MAX_FACES

NORMAL = np.dtype([(name, np.float64) for name in "xyz"])
EDGE = np.dtype([("start", np.int64), ("twin", np.int64)])

_REMOVED = math.inf


class Polytope(NamedTuple):
    vertices: Records
    edges: Records
    normals: Records  # unit, outward
    offsets: Floats  # the distance of each face's plane from the origin; infinite if removed
    pending: Indices  # this and the next two are scratch arrays for `grow`
    horizon: Indices
    free_faces: Indices


@inlined
def normal_of(polytope: Polytope, face: int) -> Vec3:
    normal = polytope.normals[np.uint32(face)]
    return normal.x, normal.y, normal.z


@inlined
def simplex_of(polytope: Polytope, face: int) -> Simplex:
    edges, first = polytope.edges, 4 * face
    i, j, k = edges[first].start, edges[first + 1].start, edges[first + 2].start
    return Simplex(ZERO, 3, i, j, k, k)


@inlined
def closest_face(polytope: Polytope, faces: int) -> int:
    best, least = 0, math.inf
    for face in range(faces):
        offset = polytope.offsets[face]
        best = face if offset < least else best
        least = lesser(offset, least)
    return best


@compiled
def start_polytope(polytope: Polytope, simplex: Simplex) -> int:
    """Make a tetrahedron whose triangle `j, k, m` faces away from `i`. Return 4, or 0 if flat."""
    _, _, apex, j, k, m = simplex
    valid = _set_face(polytope, 0, j, k, m)
    for edge in range(3):
        valid &= _set_face(polytope, edge + 1, k, j, apex)
        _join(polytope, 4 * (edge + 1), edge)
        _join(polytope, 4 * (edge + 1) + 2, 4 * ((edge + 1) % 3 + 1) + 1)
        j, k, m = k, m, j
    return 4 if valid else 0


@inlined
def grow(polytope: Polytope, faces: int, face: int, apex: int) -> int:
    """Replace the faces that the vertex `apex` sees, starting at `face`, by a fan around it.

    Return the new number of faces. It is 0 if the polytope is full, or if rounding has made the
    horizon something other than one loop or a new face degenerate.
    """
    edges, horizon, free_faces = polytope.edges, polytope.horizon, polytope.free_faces
    removed, horizon_size = _remove_visible(polytope, face, vertex_at(polytope.vertices, apex))
    if horizon_size < 3 or faces + horizon_size - removed > MAX_FACES:
        return 0
    for index in range(removed, horizon_size):
        free_faces[index] = faces
        faces += 1
    previous = horizon_size - 1
    for index in range(horizon_size):
        outer, new_face = horizon[index], free_faces[index]
        start = edges[_next(outer)].start
        if start != edges[horizon[previous]].start:
            return 0
        if not _set_face(polytope, new_face, start, edges[outer].start, apex):
            return 0
        _join(polytope, 4 * new_face, outer)
        _join(polytope, 4 * new_face + 2, 4 * free_faces[previous] + 1)
        previous = index
    return faces


@inlined
def _remove_visible(polytope: Polytope, face: int, point: Vec3) -> tuple[int, int]:
    """Remove the connected faces that `point` sees. Return their number and the horizon's size.

    The horizon is the loop of edges around the hole. A depth-first search finds them in order.
    """
    edges, offsets, pending = polytope.edges, polytope.offsets, polytope.pending
    offsets[face], polytope.free_faces[0] = _REMOVED, face
    pending[0], pending[1], pending[2] = 4 * face + 2, 4 * face + 1, 4 * face
    waiting, removed, horizon_size = 3, 1, 0
    while waiting:
        waiting -= 1
        edge = edges[pending[waiting]].twin
        face = edge >> 2
        if offsets[face] == _REMOVED:
            continue
        if dot(normal_of(polytope, face), point) > offsets[face] - 0.25 * GJK_EPSILON:
            offsets[face], polytope.free_faces[removed] = _REMOVED, face
            pending[waiting], pending[waiting + 1] = _next(_next(edge)), _next(edge)
            waiting, removed = waiting + 2, removed + 1
        else:
            polytope.horizon[horizon_size] = edge
            horizon_size += 1
    return removed, horizon_size


@inlined
def _set_face(polytope: Polytope, face: int, i: int, j: int, k: int) -> bool:
    """Set a face's vertices and plane. Return false if it has no area."""
    vertices, edges = polytope.vertices, polytope.edges
    edges[4 * face].start, edges[4 * face + 1].start, edges[4 * face + 2].start = i, j, k
    a = vertex_at(vertices, i)
    normal = triangle_normal(a, vertex_at(vertices, j), vertex_at(vertices, k))
    size = length(normal)
    normal = scaled(normal, 1.0 / size)
    stored = polytope.normals[face]
    stored.x, stored.y, stored.z = normal
    polytope.offsets[face] = dot(normal, a) if size > 0.0 else _REMOVED
    return size > 0.0


@inlined
def _join(polytope: Polytope, edge: int, twin: int) -> None:
    polytope.edges[edge].twin, polytope.edges[twin].twin = twin, edge


@inlined
def _next(edge: int) -> int:
    return edge - 2 if edge & 2 else edge + 1
