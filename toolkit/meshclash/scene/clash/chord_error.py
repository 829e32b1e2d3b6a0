"""How far flat faces fall short of the round surface that they stand for.

A shaft and its bore are seldom cut into the same polygons, so an exact fit overlaps by this much.
"""

from weakref import WeakKeyDictionary

import numpy as np

from meshclash.kernel.arrays import Floats, Ints
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, welded_topology
from meshclash.scene.part import Part

_SHARPEST = np.radians(32)  # a greater bend is an edge by design; a 12-gon's is 30 degrees
_SAGS: WeakKeyDictionary[Mesh, Floats] = WeakKeyDictionary()


def facet_error(a: Part, b: Part, pairs: Ints) -> float:
    """The sum of each part's greatest sag, among the pairs of faces that graze each other.

    A pin that is pushed end first into a plate meets it squarely, and its facets explain nothing.
    """
    (normals_a, sags_a), (normals_b, sags_b) = _in_world(a, pairs[:, 0]), _in_world(b, pairs[:, 1])
    grazing = np.abs((normals_a * normals_b).sum(axis=1)) > np.cos(_SHARPEST)
    return float(sags_a[grazing].max(initial=0.0) + sags_b[grazing].max(initial=0.0))


def _in_world(part: Part, faces: Ints) -> tuple[Floats, Floats]:
    """The unit normals and the sags of faces that have an area."""
    if part.mesh not in _SAGS:
        _SAGS[part.mesh] = _sags(part.mesh)
    normals = part.mesh.face_normals[faces] @ np.linalg.inv(part.pose[:3, :3])
    shrink = np.linalg.norm(normals, axis=1).clip(min=np.finfo(float).tiny)
    return normals / shrink[:, None], _SAGS[part.mesh][faces] / shrink


def _sags(mesh: Mesh) -> Floats:
    """For each face. Chords of width w that bend by an angle a lie w * a / 8 under their arc."""
    edges = welded_topology(mesh._vertices, mesh._faces)
    sides = edges.sides(EdgeKind.MANIFOLD)
    sides = sides[edges.edge[sides] != sides]
    both = np.stack([sides, edges.edge[sides]])
    faces, (start, end) = both // 3, mesh.vertices[edges.ends(sides).T]
    apexes = mesh.vertices[mesh.faces[faces, (both + 2) % 3]]
    along = (end - start) / np.linalg.norm(end - start, axis=-1, keepdims=True)
    width = np.linalg.norm(np.cross(apexes - start, along), axis=-1).min(axis=0)
    bend = np.arccos(np.clip(np.prod(mesh.face_normals[faces], axis=0).sum(axis=-1), -1, 1))
    sags = np.zeros(len(mesh.faces))
    np.maximum.at(sags, faces.ravel(), np.tile(np.where(bend < _SHARPEST, width * bend / 8, 0), 2))
    return sags
