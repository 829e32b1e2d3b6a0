"""Copying a mesh out of ufbx, in the child process."""

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers._deformation import unit_vectors
from meshclash.builtin.readers.fbx.binding import Element, integers, rows
from meshclash.builtin.readers.fbx.records import MeshRecord

# A deformer that moves no vertex by more than this share of the largest coordinate is at rest.
_ROUNDOFF = 1e-12
# Each round shares one more set of values at every vertex. Few vertices have more, as a cone's tip.
_MAX_SHARING_ROUNDS = 12


def mesh_record(mesh: Element, skin_space: Floats) -> MeshRecord:
    """`skin_space` maps the mesh's space to the world, in which ufbx gives a skin's vertices."""
    rest, indices = rows(mesh.vertices, 3), integers(mesh.vertex_indices)
    stored = {"uv": mesh.vertex_uv, "normals": mesh.vertex_normal, "colors": mesh.vertex_color}
    corners = {name: _per_corner(each) for name, each in stored.items() if each.exists}
    posed = posed_vertices(mesh, rest, skin_space)
    if posed is not None and "normals" in corners:
        corners["normals"] = _posed_normals(mesh, skin_space)
    originals, indices, attributes = _split_vertices(len(rest), indices, corners)
    return MeshRecord(
        mesh.name,
        (rest if posed is None else posed)[originals],
        None if posed is None else rest,
        originals if is_deformable(mesh) else None,
        attributes,
        indices,
        rows(mesh.faces, 2)[:, 1].astype(np.int64),
        integers(mesh.face_material),
    )


def is_deformable(mesh: Element) -> bool:
    return bool(len(mesh.skin_deformers) or len(mesh.blend_deformers))


def posed_vertices(mesh: Element, rest: Floats, skin_space: Floats) -> Floats | None:
    """Return the vertices after blend shapes and skin, or `None` if those leave them in place."""
    if not is_deformable(mesh):
        return None
    posed = rows(mesh.skinned_position.values, 3)
    if not mesh.skinned_is_local:
        posed = (posed - skin_space[:3, 3]) @ np.linalg.inv(skin_space[:3, :3]).T
    return None if np.abs(posed - rest).max() <= _ROUNDOFF * np.abs(rest).max() else posed


def _posed_normals(mesh: Element, skin_space: Floats) -> Floats:
    """Return the normals that ufbx computes from the posed polygons, in the mesh's space."""
    normals = _per_corner(mesh.skinned_normal)
    if mesh.skinned_is_local:
        return normals
    linear = skin_space[:3, :3]  # a mirror reverses the winding, which these normals follow
    return unit_vectors(normals @ linear * np.sign(np.linalg.det(linear)))


def _per_corner(attribute: Element) -> Floats:
    """Return an attribute's value at each corner, or NaN where the file gives none."""
    values, indices = rows(attribute.values, attribute.value_reals), integers(attribute.indices)
    if indices.min() < 0 or indices.max() >= len(values):
        indices[indices >= len(values)] = -1
        values = np.vstack([values, np.full(values.shape[1], np.nan)])
    return values.take(indices, axis=0)


def _split_vertices(
    count: int, indices: Array, corners: dict[str, Floats]
) -> tuple[Array, Array, dict[str, Floats]]:
    """Split each vertex whose corners differ in an attribute. The copies follow the originals.

    Return each new vertex's original, the corners' new indices, and the attributes by vertex.
    """
    if not corners:
        return np.arange(count), indices, {}
    # Comparing bits makes a NaN equal to itself.
    columns = [column for values in corners.values() for column in values.view(np.int64).T]
    leader = np.arange(len(indices))  # for each corner, the corner whose vertex it shares
    first = np.full(count, -1)  # for each original vertex, the corner that keeps it
    pending, vertex, own, chosen = leader.copy(), indices, columns, first
    for _ in range(_MAX_SHARING_ROUNDS):
        chosen[vertex] = pending
        candidate = chosen[vertex]
        differs = np.logical_or.reduce([a != b[candidate] for a, b in zip(own, columns)])
        leader[pending] = np.where(differs, pending, candidate)
        if not len(pending := pending[differs]):
            break
        vertex, own = indices[pending], [column[pending] for column in columns]
        chosen = np.empty_like(first)
    copies = np.flatnonzero((leader == np.arange(len(indices))) & (first[indices] != leader))
    renumbered = indices.copy()
    renumbered[copies] = count + np.arange(len(copies))
    sources = np.concatenate([first, copies])  # an unused vertex takes the last corner's values
    attributes = {name: values.take(sources, axis=0) for name, values in corners.items()}
    return np.concatenate([np.arange(count), indices[copies]]), renumbered[leader], attributes
