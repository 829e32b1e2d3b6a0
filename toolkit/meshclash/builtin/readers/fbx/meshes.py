"""Turning the polygons of an FBX mesh into triangles with a precision and materials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash import Material, Mesh
from meshclash.builtin.readers._precision import detect_rounding, stored_precision
from meshclash.builtin.readers.fbx.records import MeshRecord
from meshclash.builtin.readers.gltf.precision import diagonal_of
from meshclash.plugins import Patch, triangulate


def triangulated(mesh: MeshRecord, text: memoryview | None) -> Patch:
    """`text` shows how a text file writes its coordinates, and is `None` for a binary file."""
    indices, sizes, polygons = mesh.indices, mesh.sizes, np.flatnonzero(mesh.sizes >= 3)
    if len(polygons) < len(sizes):
        indices, sizes = indices[np.repeat(sizes >= 3, sizes)], sizes[polygons]
    faces, _, polygon = triangulate(mesh.vertices, indices, sizes)
    stored = mesh.vertices if mesh.rest_vertices is None else mesh.rest_vertices
    if text is None:
        precision = stored_precision(stored)
    else:
        precision = detect_rounding(stored, text).precision(mesh.vertices, faces)
    if mesh.rest_vertices is not None:  # a skin may scale the mesh, and its rounding with it
        precision *= diagonal_of(mesh.vertices) / (diagonal_of(stored) or 1)
    colors = mesh.attributes.get("colors")
    return Patch(
        mesh.vertices,
        faces,
        uv=mesh.attributes.get("uv"),
        normals=mesh.attributes.get("normals"),
        colors=None if colors is None else np.clip(colors, 0, 1),
        source_face=polygons[polygon],
        precision=precision,
    )


def with_materials(patch: Patch, mesh: MeshRecord, materials: Sequence[Material]) -> Mesh:
    """Bind a node's materials. A polygon whose slot the node does not fill has no material."""
    if not (materials and len(mesh.material_slots)):
        return replace(patch, materials=materials[:1]).to_mesh()
    slots = mesh.material_slots[patch.source_face]
    slots[(slots < 0) | (slots >= len(materials))] = -1
    return replace(patch, materials=materials, face_material=slots).to_mesh()
