"""The connectivity of a mesh's faces: edges, shells, components and fans, each in linear time.

Half-edge `3 * f + k` runs from corner `k` of face `f` to the next corner, and a corner has the
number of the half-edge that starts at it. An edge is all the half-edges between two vertices,
however many, so the mesh need not be manifold. Half-edges are matched by a counting sort, and
groups are found by union-find. The kernels assume that every index is in range.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints, Records
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.lazy import lazy
from meshclash.mesh.welding import weld_exactly

# For one edge: its lowest half-edge, how many it has, and how many start at its lower vertex.
_TALLY = np.dtype([("first", np.int32), ("uses", np.int32), ("ascending", np.int32)])


class EdgeKind(IntEnum):
    """The number and the directions of an edge's half-edges."""

    MANIFOLD = 0  # two, in opposite directions
    OPEN = 1  # one: a boundary edge
    INCONSISTENT = 2  # two, in the same direction
    NONMANIFOLD = 3  # three or more
    COLLAPSED = 4  # not an edge: the half-edge's face repeats a vertex


class Topology:
    """The edges of (m, 3) int32 `faces`, whose indices are below `vertex_count`.

    `edge` and `kind` have an entry for each half-edge. `edge` is the lowest half-edge on the same
    edge, which stands for that edge, and `kind` is the edge's `EdgeKind`. A mesh shares one
    topology among all its users, so they must not write to its arrays.
    """

    def __init__(self, faces: Indices, vertex_count: int) -> None:
        self.faces = faces
        self.vertex_count = vertex_count
        self.edge: Indices = np.arange(faces.size, dtype=np.int32)
        self.kind: NDArray[np.uint8] = np.full(faces.size, EdgeKind.COLLAPSED, np.uint8)
        starts, tallies = np.zeros(vertex_count + 2, np.int32), np.zeros(vertex_count, _TALLY)
        half_edges, upper_ends = np.empty_like(self.edge), np.empty_like(self.edge)
        _sort_half_edges(faces, starts, half_edges, upper_ends)
        _match_half_edges(starts, half_edges, upper_ends, tallies, self.edge, self.kind)

    def half_edges(self, kind: EdgeKind) -> Ints:
        """Return all the half-edges on edges of one kind, in ascending order."""
        return np.flatnonzero(self.kind == kind.value)

    def edges(self, kind: EdgeKind) -> Ints:
        """Return the lowest half-edge of each edge of one kind, in ascending order."""
        half_edges = self.half_edges(kind)
        first: Bools = self.edge[half_edges] == half_edges
        return half_edges[first]

    def ends(self, half_edges: Ints) -> Indices:
        """Return the start and end vertex of each half-edge, (k, 2)."""
        corners = self.faces.ravel()
        return np.stack([corners[half_edges], corners[_next_in_face(half_edges)]], axis=1)

    @lazy
    def is_manifold(self) -> bool:
        """Whether every edge has two faces that agree on the outside, and no face is collapsed."""
        return not np.count_nonzero(self.kind)

    @lazy
    def first_copy(self) -> Indices:
        """For each face, the lowest face with the same three vertices in any order."""
        a, b, c = self.faces.T
        low, high = np.minimum(a, b), np.maximum(a, b)
        ordered = np.empty(self.faces.shape)
        ordered[:, 0], ordered[:, 2] = np.minimum(low, c), np.maximum(high, c)
        ordered[:, 1] = np.minimum(np.maximum(low, c), high)
        return weld_exactly(ordered)

    @lazy
    def shell(self) -> Indices:
        """For each face, the number of its shell: a group of faces connected by edges."""
        return connected_groups((self.edge // 3).reshape(-1, 3))

    @lazy
    def shell_is_closed(self) -> Bools:
        """For each shell, whether all its edges are manifold, so that it bounds a volume."""
        closed = np.ones(self.shell.max(initial=-1) + 1, bool)
        closed[self.shell[np.flatnonzero(self.kind != EdgeKind.MANIFOLD.value) // 3]] = False
        return closed

    @lazy
    def component(self) -> Indices:
        """For each face, the number of its component: a group of faces connected by vertices."""
        face_at = np.empty(self.vertex_count, np.int32)
        face_at[self.faces] = np.arange(len(self.faces), dtype=np.int32)[:, None]
        return connected_groups(face_at[self.faces])

    @lazy
    def fan(self) -> Indices:
        """For each corner, the number of its fan: the corners at one vertex that edges connect."""
        corners = self.faces.ravel()
        incoming = np.roll(self.edge.reshape(-1, 3), 1, axis=1).ravel()
        neighbours = np.empty((len(corners), 2), np.int32)
        for column, edge in enumerate((self.edge, incoming)):
            neighbours[:, column] = np.where(corners[edge] == corners, edge, _next_in_face(edge))
        return connected_groups(neighbours)


def welded_topology(vertices: Floats, faces: Indices) -> Topology:
    """Build the topology in which vertices with equal coordinates count as one vertex."""
    return Topology(weld_exactly(vertices)[faces], len(vertices))


def connected_groups(neighbours: Indices) -> Indices:
    """Number the connected groups of a graph in which item `i` is joined to `neighbours[i, :]`.

    The groups are numbered from 0, in the order of their lowest items.
    """
    groups = np.arange(len(neighbours), dtype=np.int32)
    _union_find(neighbours, groups)
    return groups


def _next_in_face(half_edges: Ints | Indices) -> Ints | Indices:
    return np.where(half_edges % 3 == 2, half_edges - 2, half_edges + 1)


@inlined
def _is_collapsed(faces: Indices, face: int) -> bool:
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    return bool(a == b or b == c or c == a)


@inlined
def _half_edge_ends(faces: Indices, face: int, corner: int) -> tuple[int, int]:
    return faces[face, corner], faces[face, 0 if corner == 2 else corner + 1]


@kernel
def _sort_half_edges(
    faces: Indices, starts: Indices, half_edges: Indices, upper_ends: Indices
) -> None:
    """Sort the half-edges by lower vertex. Those of vertex `v` go to `starts[v]:starts[v + 1]`.

    `upper_ends` gets each half-edge's higher vertex `w`, or `~w` if the half-edge starts there.
    The counts are stored two entries late, so that `starts[v + 1]` can serve as the cursor of `v`
    and ends as the start of `v + 1`.
    """
    for face in range(len(faces)):
        if not _is_collapsed(faces, face):
            for corner in range(3):
                start, end = _half_edge_ends(faces, face, corner)
                starts[(start if start < end else end) + 2] += 1
    for vertex in range(2, len(starts)):
        starts[vertex] += starts[vertex - 1]
    for face in range(len(faces)):
        if not _is_collapsed(faces, face):
            for corner in range(3):
                start, end = _half_edge_ends(faces, face, corner)
                cursor = (start if start < end else end) + 1
                half_edges[starts[cursor]] = 3 * face + corner
                upper_ends[starts[cursor]] = end if start < end else ~start
                starts[cursor] += 1


@inlined
def _vertex_of(upper_end: int) -> int:
    return upper_end if upper_end >= 0 else ~upper_end


@inlined
def _kind_of(uses: int, ascending: int) -> int:
    if uses == 2:
        return EdgeKind.MANIFOLD.value if ascending == 1 else EdgeKind.INCONSISTENT.value
    return EdgeKind.OPEN.value if uses == 1 else EdgeKind.NONMANIFOLD.value


@kernel
def _match_half_edges(
    starts: Indices,
    half_edges: Indices,
    upper_ends: Indices,
    tallies: Records,
    edge: Indices,
    kind: NDArray[np.uint8],
) -> None:
    """Fill `edge` and `kind` from the sorted half-edges.

    For each vertex, count its half-edges in `tallies` by their upper vertex, read the counts back,
    and clear them. That takes linear time even at a vertex with very many edges.
    """
    for vertex in range(len(tallies)):
        begin, end = starts[vertex], starts[vertex + 1]
        for index in range(begin, end):
            tally = tallies[_vertex_of(upper_ends[index])]
            tally.first = half_edges[index] if tally.uses == 0 else tally.first
            tally.uses += 1
            tally.ascending += upper_ends[index] >= 0
        for index in range(begin, end):
            tally = tallies[_vertex_of(upper_ends[index])]
            edge[half_edges[index]] = tally.first
            kind[half_edges[index]] = _kind_of(tally.uses, tally.ascending)
        for index in range(begin, end):
            tally = tallies[_vertex_of(upper_ends[index])]
            tally.uses = tally.ascending = 0


@inlined
def _root(parent: Indices, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]  # path halving
        item = parent[item]
    return item


@kernel
def _union_find(neighbours: Indices, parent: Indices) -> None:
    """Turn `parent`, which starts as 0, 1, 2 and so on, into each item's group number."""
    for item in range(len(neighbours)):
        for column in range(neighbours.shape[1]):
            a, b = _root(parent, item), _root(parent, int(neighbours[item, column]))
            parent[a if a > b else b] = b if a > b else a
    # A parent has a lower index than its children, so it has its number before they read it.
    groups = 0
    for item in range(len(parent)):
        if parent[item] == item:
            parent[item] = groups
            groups += 1
        else:
            parent[item] = parent[parent[item]]
