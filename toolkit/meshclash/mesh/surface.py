"""A mesh as its author meant it: one surface, whatever copies of vertices the file holds."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arguments import MAX_MAGNITUDE, as_length
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.measures import Pieces, measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.mesh.welding import weld_within

RELATIVE_TOLERANCE = 1e-7


class Surface:
    """A welded view of a mesh, with its topology. The mesh itself stays as it is.

    Equal vertices are always welded. Vertices within `tolerance` of each other, by default 1e-7
    of the diagonal, are welded only where that closes an open edge, so a closed mesh never changes.
    Faces that this flattens, and faces with a non-finite corner, are left out.

    `faces` (m, 3) index `vertices`, and `face_index` (m,) leads back to the mesh's faces. All other
    face numbers here count the view's `faces`. An edge is given as a side that lies on it: side
    `3 * f + k` runs from corner `k` of face `f` to the next. Treat the arrays as read-only.
    """

    def __init__(self, mesh: Mesh, tolerance: float | None = None) -> None:
        self._source = mesh
        self._tolerance = None if tolerance is None else as_length(tolerance, "tolerance")
        self.vertices: Floats = mesh._vertices
        self._topology = mesh._topology
        self.faces: Indices = self._topology.faces
        self.face_index: Indices = np.arange(len(self.faces), dtype=np.int32)
        self.non_finite_vertices: Ints = _beyond_arithmetic(self.vertices)
        """The mesh's vertices with a NaN, an infinity, or a coordinate past 1e90."""
        if len(self.non_finite_vertices):
            self._keep(np.isin(self.faces, self.non_finite_vertices).sum(axis=1) == 0)
        self.cracks: Ints = np.zeros(0, np.int64)
        """The sides that were open edges until the tolerance closed them."""
        self.crack_width = 0.0
        """The furthest that the tolerance moved a vertex."""
        if tolerance != 0:
            self._close_cracks()

    @cached_property
    def mesh(self) -> Mesh:
        """The view's faces, for queries: the mesh itself, and so its tree, where nothing moved."""
        if len(self.cracks) or len(self.non_finite_vertices):
            return self.subset(np.arange(len(self.faces)))
        return self._source

    def subset(self, faces: ArrayLike) -> Mesh:
        """A mesh of some faces, chosen by indices or by a mask."""
        chosen = self.faces[np.asarray(faces)]
        used = np.zeros(len(self.vertices), bool)
        used[chosen] = True
        return Mesh(self.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[chosen])

    @cached_property
    def diagonal(self) -> float:
        """Of the box round the faces; 0 if there are none."""
        whole = measure(self.vertices, self.faces, np.zeros(len(self.faces), np.int32))
        return float(whole.diagonal.sum())

    @property
    def tolerance(self) -> float:
        return RELATIVE_TOLERANCE * self.diagonal if self._tolerance is None else self._tolerance

    @cached_property
    def triangles(self) -> Floats:
        """Each face's corners, (m, 3, 3)."""
        return self.vertices[self.faces]

    @property
    def open_edges(self) -> Ints:
        """Edges of one face. Faces that repeat a vertex have no edges."""
        return self._topology.half_edges(EdgeKind.OPEN)

    @property
    def inconsistent_edges(self) -> Ints:
        """Edges of two faces that run along them the same way."""
        return self._topology.edges(EdgeKind.INCONSISTENT)

    @property
    def nonmanifold_edges(self) -> Ints:
        """Edges of three faces or more."""
        return self._topology.edges(EdgeKind.NONMANIFOLD)

    def ends(self, sides: Ints) -> Indices:
        """The two vertices of each side, (k, 2)."""
        return self._topology.ends(sides)

    def faces_on(self, edges: Ints) -> Ints:
        """All the faces on these edges, edge by edge."""
        edge = self._topology.edge
        wanted = np.zeros(len(edge), bool)
        wanted[edge[edges]] = True
        sides = np.flatnonzero(wanted[edge])
        return sides[np.argsort(edge[sides], kind="stable")] // 3

    @property
    def first_copy(self) -> Indices:
        """For each face, the lowest one with the same three vertices in any order."""
        return self._topology.first_copy

    @cached_property
    def distinct(self) -> Ints:
        """The faces that are no copy of an earlier one."""
        return np.flatnonzero(self.first_copy == np.arange(len(self.faces), dtype=np.int32))

    @cached_property
    def distinct_mesh(self) -> Mesh:
        """A mesh of the `distinct` faces. A pile of copies would make a search quadratic."""
        return self.mesh if len(self.distinct) == len(self.faces) else self.subset(self.distinct)

    @cached_property
    def shells(self) -> Pieces:
        """The groups of faces that are joined by edges."""
        return measure(self.vertices, self.faces, self._topology.shell)

    @property
    def shell_is_closed(self) -> Bools:
        """For each shell, whether every edge has two faces, and they agree on the outside."""
        return self._topology.shell_is_closed

    @cached_property
    def components(self) -> Pieces:
        """The groups of faces that are joined by vertices."""
        return measure(self.vertices, self.faces, self._topology.component)

    @cached_property
    def fan_count(self) -> Ints:
        """For each vertex, how many groups of faces meet there with no edge to join them."""
        whole = self._topology.kind != EdgeKind.COLLAPSED.value
        vertex_of_fan = np.full(self.faces.size, -1, np.int32)
        vertex_of_fan[self._topology.fan[whole]] = self.faces.ravel()[whole]
        return np.bincount(vertex_of_fan[vertex_of_fan >= 0], minlength=len(self.vertices))

    def _keep(self, faces: Bools) -> None:
        if not faces.all():
            self.faces, self.face_index = self.faces[faces], self.face_index[faces]
            self._topology = Topology(self.faces, len(self.vertices))

    def _close_cracks(self) -> None:
        before = self._topology.kind.reshape(-1, 3)
        was_open = before == EdgeKind.OPEN.value
        if not was_open.any():
            return
        loose = self._vertices_on(self.faces, was_open | (before == EdgeKind.NONMANIFOLD.value))
        loose_index = np.flatnonzero(loose)
        targets = loose_index[weld_within(self.vertices[loose], self.tolerance)]
        moving = targets != loose_index
        moved, targets = loose_index[moving], targets[moving]
        if not len(moved):
            return
        welded, closed = self._try_weld(moved, targets, was_open)
        if not (useful := self._vertices_on(welded.faces, closed)[targets]).all():
            moved, targets = moved[useful], targets[useful]
            welded, closed = self._try_weld(moved, targets, was_open)
        if not closed.any():
            return
        self.crack_width = float(
            np.linalg.norm(self.vertices[moved] - self.vertices[targets], axis=1).max()
        )
        self.faces, self._topology = welded.faces, welded
        collapsed = EdgeKind.COLLAPSED.value
        kept = (welded.kind[::3] != collapsed) | (before[:, 0] == collapsed)
        self._keep(kept)
        self.cracks = np.flatnonzero(closed[kept])

    def _try_weld(self, moved: Ints, targets: Ints, was_open: Bools) -> tuple[Topology, Bools]:
        """The topology with some vertices moved, and which sides that closes, (m, 3)."""
        renumbered = np.arange(len(self.vertices), dtype=np.int32)
        renumbered[moved] = targets
        welded = Topology(renumbered[self.faces], len(self.vertices))
        kind = welded.kind.reshape(-1, 3)
        return welded, was_open & (kind != EdgeKind.OPEN.value) & (kind != EdgeKind.COLLAPSED.value)

    def _vertices_on(self, faces: Indices, sides: Bools) -> Bools:
        """Which vertices end one of the sides in an (m, 3) mask."""
        found = np.zeros(len(self.vertices), bool)
        found[faces[sides | sides[:, [2, 0, 1]]]] = True
        return found


def _beyond_arithmetic(vertices: Floats) -> Ints:
    if vertices.min(initial=0) >= -MAX_MAGNITUDE and vertices.max(initial=0) <= MAX_MAGNITUDE:
        return np.zeros(0, np.int64)
    return np.flatnonzero(~(np.abs(vertices) <= MAX_MAGNITUDE).all(axis=1))
