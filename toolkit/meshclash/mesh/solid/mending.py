"""Close hairline cracks and T-junctions, and merge the copies of each face."""

from typing import NamedTuple

import numpy as np

from meshclash.broadphase.tree import AABBTree
from meshclash.kernel.arrays import Floats, Indices, Ints
from meshclash.mesh.faces import crossed, normalised
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.mesh.welding import weld_within


class Mended(NamedTuple):
    """Distinct faces that index the mesh's vertices. No face repeats a vertex."""

    topology: Topology
    copies: Ints  # how many of the mesh's faces each one stands for
    net: Ints  # the copies that are wound like it, less those that are wound against it
    displacement: float = 0.0  # the furthest that a point of the surface moved

    @property
    def faces(self) -> Indices:
        return self.topology.faces


def mend(mesh: Mesh, crack: float) -> Mended:
    """Close the gaps up to `crack` wide. Only edges that do not have two faces are changed."""
    ones = np.ones(len(mesh.faces), np.int64)
    mended = _merged(Mended(mesh._topology, ones, ones))
    if mended.topology.is_manifold:
        return mended
    return _stitched(mesh._vertices, _welded(mesh._vertices, mended, crack), crack)


def _merged(given: Mended) -> Mended:
    """Merge the faces that have the same corners, and drop those that repeat a vertex."""
    faces, first = given.faces, given.topology.first_copy
    a, b, c = faces.T
    parity = np.sign(b - a) * np.sign(c - b) * np.sign(c - a)  # of the corners' order; 0 if equal
    kept = (first == np.arange(len(faces))) & (parity != 0)
    if kept.all():
        return given
    copies = np.bincount(first, given.copies, len(faces))[kept]
    net = np.bincount(first, given.net * parity * parity[first], len(faces))[kept]
    topology = Topology(faces[kept], given.topology.vertex_count)
    return Mended(topology, copies.astype(np.int64), net.astype(np.int64), given.displacement)


def _loose_edges(topology: Topology) -> Indices:
    """Return the two vertices of each edge that does not have two faces, the lower first."""
    edges = np.concatenate([topology.edges(EdgeKind.OPEN), topology.edges(EdgeKind.NONMANIFOLD)])
    return np.sort(topology.ends(edges), axis=1)


def _welded(vertices: Floats, given: Mended, crack: float) -> Mended:
    loose = np.unique(_loose_edges(given.topology))
    targets = loose[weld_within(vertices[loose], crack)]
    if np.array_equal(targets, loose):
        return given
    renumbered = np.arange(len(vertices), dtype=np.int32)
    renumbered[loose] = targets
    moved = float(np.hypot.reduce(vertices[targets] - vertices[loose], axis=1).max())
    return _merged(
        Mended(Topology(renumbered[given.faces], len(vertices)), given.copies, given.net, moved)
    )


class Junctions(NamedTuple):
    """Vertices that lie on edges, sorted by edge and then from the edge's lower vertex."""

    edge_keys: Ints
    vertices: Indices
    distance: float  # the greatest from a vertex to its edge


def _stitched(vertices: Floats, given: Mended, crack: float) -> Mended:
    """Split each loose edge at the vertices of other loose edges that lie on it."""
    edges = _loose_edges(given.topology)
    if not len(edges) or not len((junctions := find_junctions(vertices, edges, crack)).vertices):
        return given
    faces, origin = given.faces, np.arange(len(given.faces))
    for _ in range(3):
        faces, rows = split_first_edges(faces, junctions)
        faces, origin = np.roll(faces, -1, axis=1), origin[rows]
    topology, moved = Topology(faces, len(vertices)), given.displacement + junctions.distance
    return _merged(Mended(topology, given.copies[origin], given.net[origin], moved))


def find_junctions(vertices: Floats, edges: Indices, crack: float) -> Junctions:
    loose, ends = np.unique(edges), vertices[edges]
    tree: AABBTree[None] = AABBTree()
    tree.insert_many(np.stack([vertices[loose]] * 2, axis=1))
    boxes = np.stack([ends.min(axis=1) - crack, ends.max(axis=1) + crack], axis=1)
    edge, found = tree.overlaps_many(boxes).T
    start, end = ends[edge, 0], ends[edge, 1]
    offset, direction = vertices[loose[found]] - start, normalised(end - start)
    along, length = (offset * direction).sum(axis=1), ((end - start) * direction).sum(axis=1)
    distance = np.hypot.reduce(crossed(offset, direction), axis=1)
    rows = np.flatnonzero((distance <= crack) & (along > 0) & (along < length))
    keys = edge_keys(*edges[edge[rows]].T)
    order = np.lexsort((along[rows], keys))
    return Junctions(keys[order], loose[found[rows[order]]], float(distance[rows].max(initial=0)))


def edge_keys(a: Indices, b: Indices) -> Ints:
    keys: Ints = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
    return keys


def split_first_edges(faces: Indices, junctions: Junctions) -> tuple[Indices, Ints]:
    """Replace each face (a, b, c) by a fan from c over the junctions on ab.

    Return the new faces, and the row of `faces` that each came from.
    """
    keys = edge_keys(faces[:, 0], faces[:, 1])
    first = np.searchsorted(junctions.edge_keys, keys)
    counts = np.searchsorted(junctions.edge_keys, keys, side="right") - first
    rows = np.repeat(np.arange(len(faces)), counts + 1)
    step = np.arange(len(rows)) - np.searchsorted(rows, rows)  # the place in the face's fan
    fans, inner = faces[rows], np.flatnonzero(step > 0)
    ascends, row = fans[inner, 0] < fans[inner, 1], rows[inner]
    place = np.where(ascends, step[inner] - 1, counts[row] - step[inner])
    fans[inner, 0] = fans[inner - 1, 1] = junctions.vertices[first[row] + place]
    return fans, rows
