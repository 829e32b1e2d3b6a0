"""A mesh's wireframe and crease edges, and shading normals that are smooth between creases."""

import math

import numpy as np

from meshclash.kernel.arrays import Bools, Floats
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology, connected_groups

_CREASE_DEGREES = 32.0  # a little more than the angle between the facets of a coarse cylinder
_SHORT_EDGE = 0.03  # an edge is short below this fraction of the mesh's diagonal
_PRUNING_PASSES = 12


def mesh_edges(mesh: Mesh) -> Floats:
    """Return every edge once, as (n, 2, 3) segments in the mesh's own coordinates."""
    topology = mesh._topology
    half_edges = np.flatnonzero(topology.edge == np.arange(len(topology.edge)))
    return mesh.vertices[topology.ends(half_edges)]


def crease_edges(mesh: Mesh, degrees: float = _CREASE_DEGREES) -> Floats:
    """Return the boundary edges and those that bend by more than `degrees`, as (n, 2, 3).

    Short dangling edges are left out, because on a scan they are noise.
    """
    topology = mesh._topology
    sharp = _is_sharp(topology, _face_normals(mesh), degrees) | (topology.kind == EdgeKind.OPEN)
    ends = topology.ends(np.unique(topology.edge[sharp]).astype(np.int64))
    segments = mesh.vertices[ends]
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    short = lengths < _SHORT_EDGE * math.dist(*mesh.bounds)
    kept = np.ones(len(ends), np.bool_)
    for _ in range(_PRUNING_PASSES):
        dangling = np.bincount(ends[kept].ravel(), minlength=len(mesh.vertices))[ends] == 1
        kept &= ~(short & dangling.any(axis=1))
    return np.asarray(segments[kept])


def corner_normals(mesh: Mesh) -> Floats:
    """Return (m, 3, 3) unit normals, one for each corner of each face.

    Each is the angle-weighted mean normal of the faces around the corner's vertex that can be
    reached without crossing a crease.
    """
    topology, normals = mesh._topology, _face_normals(mesh)
    smooth = (topology.kind == EdgeKind.MANIFOLD) & ~_is_sharp(topology, normals, _CREASE_DEGREES)
    corners = np.arange(len(smooth), dtype=np.int32)
    following = np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
    # Link the corners that share a vertex across a smooth edge. The two half-edges of a manifold
    # edge run in opposite directions, so one starts where the other ends.
    linked = np.stack([corners, corners], axis=1)
    later = np.flatnonzero(smooth & (topology.edge != corners))
    linked[later, 0] = following[topology.edge[later]]
    linked[following[later], 1] = topology.edge[later]
    group = connected_groups(linked)
    weighted = (normals[:, None] * _corner_angles(mesh)[..., None]).reshape(-1, 3)
    sums = np.stack([np.bincount(group, column) for column in weighted.T], axis=1)
    return _normalised(np.asarray(sums[group], float)).reshape(-1, 3, 3)


def _is_sharp(topology: Topology, normals: Floats, degrees: float) -> Bools:
    """Return, for each half-edge, whether its face bends away from the edge's first face."""
    own, first = np.repeat(normals, 3, axis=0), normals[topology.edge // 3]
    degenerate = ~(own.any(axis=1) & first.any(axis=1))
    return np.asarray(~degenerate & ((own * first).sum(axis=1) < math.cos(math.radians(degrees))))


def _edge_directions(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.faces]
    with np.errstate(invalid="ignore"):
        return _normalised(np.roll(corners, -1, axis=1) - corners)


def _face_normals(mesh: Mesh) -> Floats:
    edges = _edge_directions(mesh)
    return _normalised(np.cross(edges[:, 0], edges[:, 1]))


def _corner_angles(mesh: Mesh) -> Floats:
    edges = _edge_directions(mesh)
    return np.asarray(np.arccos(np.clip(-(edges * np.roll(edges, 1, axis=1)).sum(axis=2), -1, 1)))


def _normalised(vectors: Floats) -> Floats:
    """Normalise vectors. One that is zero or not finite gives zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    valid = np.isfinite(lengths) & (lengths > 0)
    return np.asarray(np.divide(vectors, lengths, out=np.zeros_like(vectors), where=valid))
