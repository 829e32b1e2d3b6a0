"""A convex polytope that grows a corner at a time, for EPA.

Face f has the half-edges 4f, 4f + 1 and 4f + 2, anticlockwise from outside.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.convex.bodies import GJK_EPSILON
from meshclash.convex.simplex import Simplex, corner_at, triangle_normal
from meshclash.kernel.arrays import Floats, Indices, Records
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.vectors import ZERO, Vec3, dot, length, lesser, scaled

MAX_CORNERS = 384
MAX_FACES = 2 * MAX_CORNERS
MAX_EDGES = 4 * MAX_FACES

NORMAL = np.dtype([(name, np.float64) for name in "xyz"])
EDGE = np.dtype([("start", np.int64), ("twin", np.int64)])

_REMOVED = math.inf


class Polytope(NamedTuple):
    corners: Records
    edges: Records
    normals: Records  # unit, outward
    heights: Floats  # of each face's plane over the origin; infinite for a face that was removed
    pending: Indices  # scratch, as are the next two
    horizon: Indices
    vacant: Indices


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
def lowest_face(polytope: Polytope, faces: int) -> int:
    best, least = 0, math.inf
    for face in range(faces):
        height = polytope.heights[face]
        best = face if height < least else best
        least = lesser(height, least)
    return best


@compiled
def start_polytope(polytope: Polytope, simplex: Simplex) -> int:
    """Make a tetrahedron whose triangle `j, k, m` faces away from `i`. Returns the face count."""
    _, _, apex, j, k, m = simplex
    sound = _set_face(polytope, 0, j, k, m)
    for side in range(3):
        sound &= _set_face(polytope, side + 1, k, j, apex)
        _join(polytope, 4 * (side + 1), side)
        _join(polytope, 4 * (side + 1) + 2, 4 * ((side + 1) % 3 + 1) + 1)
        j, k, m = k, m, j
    return 4 if sound else 0


@inlined
def grow(polytope: Polytope, faces: int, face: int, apex: int) -> int:
    """Replace the faces that the corner `apex` sees, starting at `face`, by a fan around it.

    Returns how many face slots are now in use, or 0 if rounding has made a mess of the fan.
    """
    edges, horizon, slots = polytope.edges, polytope.horizon, polytope.vacant
    removed, rim = _carve(polytope, face, corner_at(polytope.corners, apex))
    if rim < 3 or faces + rim - removed > MAX_FACES:
        return 0
    for index in range(removed, rim):
        slots[index] = faces
        faces += 1
    previous = rim - 1
    for index in range(rim):
        outer, slot = horizon[index], slots[index]
        start = edges[_next(outer)].start
        if start != edges[horizon[previous]].start:
            return 0
        if not _set_face(polytope, slot, start, edges[outer].start, apex):
            return 0
        _join(polytope, 4 * slot, outer)
        _join(polytope, 4 * slot + 2, 4 * slots[previous] + 1)
        previous = index
    return faces


@inlined
def _carve(polytope: Polytope, face: int, point: Vec3) -> tuple[int, int]:
    """Remove the patch of faces that `point` sees; count them, and the edges around the hole.

    Going depth first meets those edges in order.
    """
    edges, heights, pending = polytope.edges, polytope.heights, polytope.pending
    heights[face], polytope.vacant[0] = _REMOVED, face
    pending[0], pending[1], pending[2] = 4 * face + 2, 4 * face + 1, 4 * face
    waiting, removed, rim = 3, 1, 0
    while waiting:
        waiting -= 1
        edge = edges[pending[waiting]].twin
        face = edge >> 2
        if heights[face] == _REMOVED:
            continue
        if dot(normal_of(polytope, face), point) > heights[face] - 0.25 * GJK_EPSILON:
            heights[face], polytope.vacant[removed] = _REMOVED, face
            pending[waiting], pending[waiting + 1] = _next(_next(edge)), _next(edge)
            waiting, removed = waiting + 2, removed + 1
        else:
            polytope.horizon[rim] = edge
            rim += 1
    return removed, rim


@inlined
def _set_face(polytope: Polytope, face: int, i: int, j: int, k: int) -> bool:
    """False if it has no area."""
    corners, edges = polytope.corners, polytope.edges
    edges[4 * face].start, edges[4 * face + 1].start, edges[4 * face + 2].start = i, j, k
    a = corner_at(corners, i)
    normal = triangle_normal(a, corner_at(corners, j), corner_at(corners, k))
    size = length(normal)
    normal = scaled(normal, 1.0 / size)
    stored = polytope.normals[face]
    stored.x, stored.y, stored.z = normal
    polytope.heights[face] = dot(normal, a) if size > 0.0 else _REMOVED
    return size > 0.0


@inlined
def _join(polytope: Polytope, edge: int, twin: int) -> None:
    polytope.edges[edge].twin, polytope.edges[twin].twin = twin, edge


@inlined
def _next(edge: int) -> int:
    return edge - 2 if edge & 2 else edge + 1
