"""Turn a draft back into a mesh, with a vertex for each distinct kind of corner."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.mesh import Mesh
from meshclash.repairs.draft import Draft

# Where a corner's normal comes from. A value of 0 or more is the face whose own normal it takes.
_STORED, _NEGATED = -2, -1
_SMOOTH = 0.5  # A new face keeps a neighbour's normal that is within 60 degrees of its own.


class Vertices(NamedTuple):
    """The vertices that a draft's faces need, in the order of the mesh's own."""

    faces: Indices
    place: Indices  # the mesh's vertex that gives each its position
    blend: sparse.csr_array  # gives each its attributes, from those of the mesh's vertices
    normals: Floats | None
    is_negated: Bools  # whether its normal was turned round


def vertices_of(draft: Draft) -> Vertices:
    kinds = np.stack([draft.corners, draft.faces, _normal_sources(draft)], axis=2).reshape(-1, 3)
    first, faces = _distinct_rows(kinds)
    row, place, source = kinds[first].T
    blend, normals = draft.blend[row], None
    if draft.mesh.normals is not None:
        normals = (blend @ draft.mesh.normals) * np.where(source == _NEGATED, -1, 1)[:, None]
        is_interpolated = row >= len(draft.vertices)
        normals[is_interpolated] = normalised(normals[is_interpolated])
        normals[source >= 0] = unit_normals(draft.vertices[draft.faces[source[source >= 0]]])
    return Vertices(faces.reshape(-1, 3), place, blend, normals, source == _NEGATED)


def mesh_of(draft: Draft) -> Mesh:
    """Make the mesh. The two sides of a closed crack share a vertex unless a seam parts them."""
    mesh, vertices = draft.mesh, vertices_of(draft)
    attributes = {
        "uv": None if mesh.uv is None else vertices.blend @ mesh.uv,
        "colors": None if mesh.colors is None else vertices.blend @ mesh.colors,
        "normals": vertices.normals,
    }
    columns = {name: values for name, values in attributes.items() if values is not None}
    points = draft.vertices[vertices.place]
    has_moved = (vertices.blend @ draft.vertices != points).any(axis=1)
    has_moved |= np.diff(vertices.blend.indptr) > 1
    joined = np.flatnonzero(np.isin(vertices.place, vertices.place[has_moved]))
    table = np.column_stack([vertices.place, *columns.values()])[joined]
    first, same = _distinct_rows(np.nan_to_num(table, nan=np.inf))
    target = np.arange(len(points))
    target[joined] = joined[first[same]]
    kept, renumbered = np.unique(target, return_inverse=True)
    uv, colors, normals = (None if each is None else each[kept] for each in attributes.values())
    return Mesh(
        points[kept],
        renumbered[vertices.faces],
        uv=uv,
        normals=normals,
        colors=colors,
        materials=mesh.materials,
        face_material=mesh.face_material[draft.origin] if mesh.materials else None,
        source_face=mesh.source_face[draft.origin],
        precision=mesh.precision,
    )


def _normal_sources(draft: Draft) -> Ints:
    """Decide where each corner's normal comes from.

    The normals of a turned face are negated only if they were as wrong as its winding.
    """
    sources = np.full(draft.faces.shape, _STORED)
    rows = np.flatnonzero(draft.is_turned | draft.is_new)
    if draft.mesh.normals is not None and len(rows):
        stored = normalised(draft.blend[draft.corners[rows].ravel()] @ draft.mesh.normals)
        own = unit_normals(draft.vertices[draft.faces[rows]])
        cosines = (stored.reshape(-1, 3, 3) * own[:, None]).sum(axis=2)
        is_new = draft.is_new[rows, None]
        is_backward = np.where(is_new, cosines, cosines.sum(axis=1, keepdims=True)) < 0
        is_flat = is_new & (np.abs(cosines) < _SMOOTH)
        sources[rows] = np.where(is_flat, rows[:, None], np.where(is_backward, _NEGATED, _STORED))
    return sources


def _distinct_rows(table: Floats | Ints) -> tuple[Ints, Indices]:
    """Return the first of each set of equal rows, in sorted order, and each row's set.

    `np.unique` with an axis does the same, several times more slowly.
    """
    order = np.lexsort(table.T[::-1])
    is_first = np.ones(len(table), np.bool_)
    is_first[1:] = (table[order[1:]] != table[order[:-1]]).any(axis=1)
    sets = np.empty(len(table), np.int32)
    sets[order] = np.cumsum(is_first) - 1
    return order[is_first], sets
