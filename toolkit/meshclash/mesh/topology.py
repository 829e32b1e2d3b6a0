"""How faces are joined: edges, shells and fans, each found in linear time.

Side `3 * f + k` of face `f` runs from its corner `k` to the next one. An edge is the sides that
join the same two vertices. Corners are numbered as the sides that start at them.
"""

from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints, Records
from meshclash.kernel.jit import inlined, kernel
from meshclash.mesh.welding import weld_exactly

_EDGE = np.dtype([("first", np.int32), ("uses", np.int32), ("rising", np.int32)])


class EdgeKind(IntEnum):
    """How the faces on an edge use it."""

    MANIFOLD = 0  # two, in opposite directions
    OPEN = 1  # one
    INCONSISTENT = 2  # two, in the same direction
    NONMANIFOLD = 3  # three or more
    COLLAPSED = 4  # not an edge: a side of a face that repeats a vertex


class Topology:
    """The edges of (m, 3) int32 `faces`, whose indices are below `vertex_count`.

    For each side, `edge` is the lowest side on the same edge, and `kind` is that edge's kind.
    """

    def __init__(self, faces: Indices, vertex_count: int) -> None:
        self.faces = faces
        self.vertex_count = vertex_count
        self.edge: Indices = np.arange(faces.size, dtype=np.int32)
        self.kind: NDArray[np.uint8] = np.full(faces.size, EdgeKind.COLLAPSED, np.uint8)
        starts = np.zeros(vertex_count + 2, np.int32)
        sides, far_ends = np.empty_like(self.edge), np.empty_like(self.edge)
        _sort_sides(faces, starts, sides, far_ends)
        _match_sides(starts, sides, far_ends, np.zeros(vertex_count, _EDGE), self.edge, self.kind)

    def sides(self, kind: EdgeKind) -> Ints:
        """All the sides on edges of a kind, in order."""
        return np.flatnonzero(self.kind == kind.value)

    def edges(self, kind: EdgeKind) -> Ints:
        """One side of each edge of a kind, in order."""
        sides = self.sides(kind)
        first: Bools = self.edge[sides] == sides
        return sides[first]

    def ends(self, sides: Ints) -> Indices:
        """The two vertices of each side, (k, 2)."""
        corners = self.faces.ravel()
        return np.stack([corners[sides], corners[_following(sides)]], axis=1)

    @cached_property
    def first_copy(self) -> Indices:
        """For each face, the lowest one with the same three vertices in any order."""
        a, b, c = self.faces.T
        low, high = np.minimum(a, b), np.maximum(a, b)
        ordered = np.empty(self.faces.shape)
        ordered[:, 0], ordered[:, 2] = np.minimum(low, c), np.maximum(high, c)
        ordered[:, 1] = np.minimum(np.maximum(low, c), high)
        return weld_exactly(ordered)

    @cached_property
    def shell(self) -> Indices:
        """For each face, the number of its shell: the faces that it reaches across edges."""
        return connected_groups((self.edge // 3).reshape(-1, 3))

    @cached_property
    def shell_is_closed(self) -> Bools:
        """For each shell, whether all its edges are manifold, so that it bounds a volume."""
        closed = np.ones(self.shell.max(initial=-1) + 1, bool)
        closed[self.shell[np.flatnonzero(self.kind != EdgeKind.MANIFOLD.value) // 3]] = False
        return closed

    @cached_property
    def component(self) -> Indices:
        """For each face, the number of its component: the faces that it reaches across vertices."""
        face_at = np.empty(self.vertex_count, np.int32)
        face_at[self.faces] = np.arange(len(self.faces), dtype=np.int32)[:, None]
        return connected_groups(face_at[self.faces])

    @cached_property
    def fan(self) -> Indices:
        """For each corner, the number of its fan: the corners that it reaches round its vertex."""
        corners = self.faces.ravel()
        arriving = np.roll(self.edge.reshape(-1, 3), 1, axis=1).ravel()
        links = np.empty((len(corners), 2), np.int32)
        for column, side in enumerate((self.edge, arriving)):
            links[:, column] = np.where(corners[side] == corners, side, _following(side))
        return connected_groups(links)


def welded_topology(vertices: Floats, faces: Indices) -> Topology:
    """How faces are joined when vertices with equal coordinates are one."""
    return Topology(weld_exactly(vertices)[faces], len(vertices))


def connected_groups(links: Indices) -> Indices:
    """Number the groups of n items from 0, in order, where item `i` is joined to `links[i, :]`."""
    groups = np.arange(len(links), dtype=np.int32)
    _join(links, groups)
    return groups


def _following(sides: Ints | Indices) -> Ints | Indices:
    return np.where(sides % 3 == 2, sides - 2, sides + 1)


@inlined
def _is_collapsed(faces: Indices, face: int) -> bool:
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    return bool(a == b or b == c or c == a)


@inlined
def _side_ends(faces: Indices, face: int, corner: int) -> tuple[int, int]:
    return faces[face, corner], faces[face, 0 if corner == 2 else corner + 1]


@kernel
def _sort_sides(faces: Indices, starts: Indices, sides: Indices, far_ends: Indices) -> None:
    """A counting sort by lower vertex: those of vertex `v` go to `starts[v]:starts[v + 1]`.

    `far_ends` gets each side's higher vertex, complemented if the side runs down from it.
    """
    for face in range(len(faces)):
        if not _is_collapsed(faces, face):
            for corner in range(3):
                start, end = _side_ends(faces, face, corner)
                starts[(start if start < end else end) + 2] += 1
    for vertex in range(2, len(starts)):
        starts[vertex] += starts[vertex - 1]
    for face in range(len(faces)):
        if not _is_collapsed(faces, face):
            for corner in range(3):
                start, end = _side_ends(faces, face, corner)
                cursor = (start if start < end else end) + 1
                sides[starts[cursor]] = 3 * face + corner
                far_ends[starts[cursor]] = end if start < end else ~start
                starts[cursor] += 1


@inlined
def _vertex_of(far_end: int) -> int:
    return far_end if far_end >= 0 else ~far_end


@inlined
def _kind_of(uses: int, rising: int) -> int:
    if uses == 2:
        return EdgeKind.MANIFOLD.value if rising == 1 else EdgeKind.INCONSISTENT.value
    return EdgeKind.OPEN.value if uses == 1 else EdgeKind.NONMANIFOLD.value


@kernel
def _match_sides(
    starts: Indices,
    sides: Indices,
    far_ends: Indices,
    edge_to: Records,
    edge: Indices,
    kind: NDArray[np.uint8],
) -> None:
    """Tally each vertex's edges in a table by far end, which is linear however many it has."""
    for vertex in range(len(edge_to)):
        begin, end = starts[vertex], starts[vertex + 1]
        for index in range(begin, end):
            tally = edge_to[_vertex_of(far_ends[index])]
            tally.first = sides[index] if tally.uses == 0 else tally.first
            tally.uses += 1
            tally.rising += far_ends[index] >= 0
        for index in range(begin, end):
            tally = edge_to[_vertex_of(far_ends[index])]
            edge[sides[index]] = tally.first
            kind[sides[index]] = _kind_of(tally.uses, tally.rising)
        for index in range(begin, end):
            tally = edge_to[_vertex_of(far_ends[index])]
            tally.uses = tally.rising = 0


@inlined
def _root(parent: Indices, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def _join(links: Indices, parent: Indices) -> None:
    """Union-find with path halving. A parent precedes its children, so one pass numbers them."""
    for item in range(len(links)):
        for column in range(links.shape[1]):
            a, b = _root(parent, item), _root(parent, int(links[item, column]))
            parent[a if a > b else b] = b if a > b else a
    groups = 0
    for item in range(len(parent)):
        if parent[item] == item:
            parent[item] = groups
            groups += 1
        else:
            parent[item] = parent[parent[item]]
