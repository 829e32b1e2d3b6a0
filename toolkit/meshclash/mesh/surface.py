"""A welded view of a mesh, in which duplicate vertices and tiny cracks do not split the surface."""

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arguments import MAX_MAGNITUDE, as_length
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.kernel.lazy import lazy
from meshclash.mesh.measures import Pieces, measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.mesh.welding import weld_within

RELATIVE_TOLERANCE = 1e-7


class Surface:
    """A welded view of a mesh, with its topology. The mesh itself stays as it is.

    Equal vertices are always welded. Vertices within `tolerance` of each other are welded only
    where that closes a boundary edge, so a closed mesh never changes. Faces that this collapses,
    and faces with a non-finite corner, are left out. The default tolerance is 1e-7 of the diagonal,
    and at least twice the mesh's precision, since rounding can move both sides of a crack.

    `faces` (m, 3) index `vertices`, and `face_index` (m,) leads back to the mesh's faces. All other
    face numbers here index the view's `faces`. An edge is given as one of its half-edges: half-edge
    `3 * f + k` runs from corner `k` of face `f` to the next. Do not write to the arrays, since the
    mesh shares them.
    """

    def __init__(self, mesh: Mesh, tolerance: float | None = None) -> None:
        self._source = mesh
        self._tolerance = None if tolerance is None else as_length(tolerance, "tolerance")
        self.vertices: Floats = mesh._vertices
        self._topology = mesh._topology
        self.faces: Indices = self._topology.faces
        self.face_index: Indices = np.arange(len(self.faces), dtype=np.int32)
        self.non_finite_vertices: Ints = _out_of_range(self.vertices)
        """The mesh's vertices with a NaN, an infinity, or a coordinate past 1e90."""
        if len(self.non_finite_vertices):
            self._keep_faces(np.isin(self.faces, self.non_finite_vertices).sum(axis=1) == 0)
        self.cracks: Ints = np.zeros(0, np.int64)
        """The half-edges that were boundary edges until the tolerance closed them."""
        self.crack_width = 0.0
        """The furthest that the tolerance moved a vertex."""
        if tolerance != 0:
            self._close_cracks()

    @lazy
    def mesh(self) -> Mesh:
        """The view as a mesh, for queries. If nothing moved, it is the original, with its BVH."""
        if len(self.cracks) or len(self.non_finite_vertices):
            return self.subset(np.arange(len(self.faces)))
        return self._source

    def subset(self, faces: ArrayLike) -> Mesh:
        """Make a mesh of some faces, chosen by indices or by a mask."""
        chosen = self.faces[np.asarray(faces)]
        used = np.zeros(len(self.vertices), bool)
        used[chosen] = True
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[chosen]
        return Mesh(self.vertices[used], renumbered, precision=self._source.precision)

    @lazy
    def diagonal(self) -> float:
        """The length of the diagonal of the faces' bounding box; 0 if there are no faces."""
        whole = measure(self.vertices, self.faces, np.zeros(len(self.faces), np.int32))
        return float(whole.diagonal.sum())

    @property
    def tolerance(self) -> float:
        if self._tolerance is not None:
            return self._tolerance
        return max(RELATIVE_TOLERANCE * self.diagonal, 2 * self._source.precision)

    @lazy
    def triangles(self) -> Floats:
        """Each face's corners, (m, 3, 3)."""
        return self.vertices[self.faces]

    @property
    def open_edges(self) -> Ints:
        """The boundary edges, which have one face. A face that repeats a vertex has no edges."""
        return self._topology.half_edges(EdgeKind.OPEN)

    @property
    def inconsistent_edges(self) -> Ints:
        """The edges whose two faces run along them in the same direction."""
        return self._topology.edges(EdgeKind.INCONSISTENT)

    @property
    def nonmanifold_edges(self) -> Ints:
        """The edges that have three faces or more."""
        return self._topology.edges(EdgeKind.NONMANIFOLD)

    def endpoints(self, half_edges: Ints) -> Indices:
        """Return the start and end vertex of each half-edge, (k, 2)."""
        return self._topology.ends(half_edges)

    def ends(self, sides: Ints) -> Indices:
        """An alias of `endpoints`."""
        return self.endpoints(sides)

    def faces_on(self, edges: Ints) -> Ints:
        """Return all the faces on these edges, grouped by edge."""
        edge = self._topology.edge
        wanted = np.zeros(len(edge), bool)
        wanted[edge[edges]] = True
        half_edges = np.flatnonzero(wanted[edge])
        return half_edges[np.argsort(edge[half_edges], kind="stable")] // 3

    @property
    def first_copy(self) -> Indices:
        """For each face, the lowest face with the same three vertices in any order."""
        return self._topology.first_copy

    @lazy
    def distinct(self) -> Ints:
        """The faces that are not a copy of an earlier one."""
        return np.flatnonzero(self.first_copy == np.arange(len(self.faces), dtype=np.int32))

    @lazy
    def distinct_mesh(self) -> Mesh:
        """A mesh of the `distinct` faces. Many copies of a face make a pair search quadratic."""
        return self.mesh if len(self.distinct) == len(self.faces) else self.subset(self.distinct)

    @lazy
    def shells(self) -> Pieces:
        """The groups of faces that are joined by edges."""
        return measure(self.vertices, self.faces, self._topology.shell)

    @property
    def shell_is_closed(self) -> Bools:
        """For each shell, whether every edge has two faces, and they agree on the outside."""
        return self._topology.shell_is_closed

    @lazy
    def components(self) -> Pieces:
        """The groups of faces that are joined by vertices."""
        return measure(self.vertices, self.faces, self._topology.component)

    @lazy
    def fan_count(self) -> Ints:
        """For each vertex, its number of fans: groups of faces round it that edges connect."""
        on_edge = self._topology.kind != EdgeKind.COLLAPSED.value
        vertex_of_fan = np.full(self.faces.size, -1, np.int32)
        vertex_of_fan[self._topology.fan[on_edge]] = self.faces.ravel()[on_edge]
        return np.bincount(vertex_of_fan[vertex_of_fan >= 0], minlength=len(self.vertices))

    def _keep_faces(self, faces: Bools) -> None:
        if not faces.all():
            self.faces, self.face_index = self.faces[faces], self.face_index[faces]
            self._topology = Topology(self.faces, len(self.vertices))

    def _close_cracks(self) -> None:
        """Weld close vertices of boundary and non-manifold edges, where that closes a crack."""
        before = self._topology.kind.reshape(-1, 3)
        was_open = before == EdgeKind.OPEN.value
        if not was_open.any():
            return
        candidate = self._vertices_on(self.faces, was_open | (before == EdgeKind.NONMANIFOLD.value))
        candidates = np.flatnonzero(candidate)
        targets = candidates[weld_within(self.vertices[candidate], self.tolerance)]
        moving = targets != candidates
        moved, targets = candidates[moving], targets[moving]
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
        self._keep_faces(kept)
        self.cracks = np.flatnonzero(closed[kept])

    def _try_weld(self, moved: Ints, targets: Ints, was_open: Bools) -> tuple[Topology, Bools]:
        """Weld `moved` to `targets`. Return the topology, and which (m, 3) half-edges it closes."""
        renumbered = np.arange(len(self.vertices), dtype=np.int32)
        renumbered[moved] = targets
        welded = Topology(renumbered[self.faces], len(self.vertices))
        kind = welded.kind.reshape(-1, 3)
        return welded, was_open & (kind != EdgeKind.OPEN.value) & (kind != EdgeKind.COLLAPSED.value)

    def _vertices_on(self, faces: Indices, half_edges: Bools) -> Bools:
        """Mark the vertices at both ends of the half-edges in an (m, 3) mask."""
        found = np.zeros(len(self.vertices), bool)
        found[faces[half_edges | half_edges[:, [2, 0, 1]]]] = True
        return found


def _out_of_range(vertices: Floats) -> Ints:
    if vertices.min(initial=0) >= -MAX_MAGNITUDE and vertices.max(initial=0) <= MAX_MAGNITUDE:
        return np.zeros(0, np.int64)
    return np.flatnonzero(~(np.abs(vertices) <= MAX_MAGNITUDE).all(axis=1))
