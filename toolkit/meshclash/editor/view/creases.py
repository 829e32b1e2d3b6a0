"""A mesh's edges as a person sees them, and normals that are smooth between the sharp ones."""

import math

import numpy as np

from meshclash.kernel.arrays import Bools, Floats
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology, connected_groups, welded_topology

_CREASE_DEGREES = 32.0  # a little more than the facets of a coarse cylinder
_SPECK = 0.03  # of the mesh's diagonal
_PRUNINGS = 12


def mesh_edges(mesh: Mesh) -> Floats:
    """Every edge once, as (n, 2, 3) segments in the mesh's own coordinates."""
    topology = welded_topology(mesh.vertices, mesh.faces)
    sides = np.flatnonzero(topology.edge == np.arange(len(topology.edge)))
    return mesh.vertices[topology.ends(sides)]


def crease_edges(mesh: Mesh, degrees: float = _CREASE_DEGREES) -> Floats:
    """The edges where faces meet at more than `degrees`, and the open ones, as (n, 2, 3).

    Short ones that lead nowhere are left out: on a scan, they are noise.
    """
    topology = welded_topology(mesh.vertices, mesh.faces)
    sharp = _is_sharp(topology, _face_normals(mesh), degrees) | (topology.kind == EdgeKind.OPEN)
    ends = topology.ends(np.unique(topology.edge[sharp]).astype(np.int64))
    segments = mesh.vertices[ends]
    short = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1) < _SPECK * math.dist(
        *mesh.bounds
    )
    kept = np.ones(len(ends), np.bool_)
    for _ in range(_PRUNINGS):
        loose = np.bincount(ends[kept].ravel(), minlength=len(mesh.vertices))[ends] == 1
        kept &= ~(short & loose.any(axis=1))
    return np.asarray(segments[kept])


def corner_normals(mesh: Mesh) -> Floats:
    """(m, 3, 3) unit normals: at each corner, the mean of the faces up to the nearest creases."""
    topology, normals = welded_topology(mesh.vertices, mesh.faces), _face_normals(mesh)
    smooth = (topology.kind == EdgeKind.MANIFOLD) & ~_is_sharp(topology, normals, _CREASE_DEGREES)
    corners = np.arange(len(smooth), dtype=np.int32)
    following = np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
    # The two sides of a manifold edge run opposite ways: one starts where the other ends.
    links = np.stack([corners, corners], axis=1)
    later = np.flatnonzero(smooth & (topology.edge != corners))
    links[later, 0] = following[topology.edge[later]]
    links[following[later], 1] = topology.edge[later]
    group = connected_groups(links)
    weighted = (normals[:, None] * _corner_angles(mesh)[..., None]).reshape(-1, 3)
    sums = np.stack([np.bincount(group, column) for column in weighted.T], axis=1)
    return _units(np.asarray(sums[group], float)).reshape(-1, 3, 3)


def _is_sharp(topology: Topology, normals: Floats, degrees: float) -> Bools:
    """For each side, whether its face bends away from the first face on its edge."""
    own, first = np.repeat(normals, 3, axis=0), normals[topology.edge // 3]
    flat = ~(own.any(axis=1) & first.any(axis=1))
    return np.asarray(~flat & ((own * first).sum(axis=1) < math.cos(math.radians(degrees))))


def _sides(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.faces]
    with np.errstate(invalid="ignore"):
        return _units(np.roll(corners, -1, axis=1) - corners)


def _face_normals(mesh: Mesh) -> Floats:
    sides = _sides(mesh)
    return _units(np.cross(sides[:, 0], sides[:, 1]))


def _corner_angles(mesh: Mesh) -> Floats:
    sides = _sides(mesh)
    return np.asarray(np.arccos(np.clip(-(sides * np.roll(sides, 1, axis=1)).sum(axis=2), -1, 1)))


def _units(vectors: Floats) -> Floats:
    """Zero where a vector is zero or not finite."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    sound = np.isfinite(lengths) & (lengths > 0)
    return np.asarray(np.divide(vectors, lengths, out=np.zeros_like(vectors), where=sound))
