"""The meshes and materials that a scene file holds itself, because no model has them."""

import base64
from collections.abc import Collection
from typing import Any

import numpy as np

from meshclash.files.scene_file.schema import Document, MaterialTable, MeshTable
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh


def mesh_tables(meshes: Collection[Mesh]) -> dict[str, list[dict[str, Any]]]:
    """Return the keys "meshes" and "materials" of a document."""
    materials = dict.fromkeys(material for mesh in meshes for material in mesh.materials)
    numbers = {material: number for number, material in enumerate(materials)}
    return {
        "meshes": [_mesh_table(mesh, numbers) for mesh in meshes],
        "materials": [_material_table(material) for material in materials],
    }


def read_meshes(document: Document) -> list[Mesh]:
    materials = [_material(table) for table in document.materials]
    return [_mesh(table, materials) for table in document.meshes]


def _mesh_table(mesh: Mesh, numbers: dict[Material, int]) -> dict[str, Any]:
    """Describe a mesh, leaving out whatever its vertices and faces imply."""
    plain = Mesh(mesh.vertices, mesh.faces, materials=mesh.materials)
    table: dict[str, Any] = {"vertices": mesh.vertices.tolist(), "faces": mesh.faces.tolist()}
    if mesh.materials:
        table["materials"] = [numbers[material] for material in mesh.materials]
    for name in ("uv", "normals", "colors", "face_material", "source_face", "precision"):
        if not np.array_equal(value := getattr(mesh, name), getattr(plain, name)):
            table[name] = np.asarray(value).tolist()
    return table


def _material_table(material: Material) -> dict[str, Any]:
    table: dict[str, Any] = {"name": material.name, "color": list(material.color)}
    given = vars(material)["_image"]  # a file is kept as it is, since it may not be decodable
    if image := given if isinstance(given, bytes) else material.texture_file():
        table["texture"] = base64.b64encode(image).decode()
    if material.damaged_images:
        table["damaged_images"] = [list(each) for each in material.damaged_images]
    return table


def _material(table: MaterialTable) -> Material:
    material = Material(name=table.name, color=table.color, texture=table.texture)
    vars(material)["damaged_images"] = tuple(table.damaged_images)
    return material


def _mesh(table: MeshTable, materials: list[Material]) -> Mesh:
    if max(table.materials, default=-1) >= len(materials):
        raise ValueError(f"a mesh uses material {max(table.materials)}, which is not there")
    arrays: dict[str, Any] = {
        "vertices": np.reshape(table.vertices, (-1, 3)),
        "faces": np.array(table.faces, np.int32).reshape(-1, 3),
        "materials": [materials[number] for number in table.materials],
    }
    return Mesh(**dict(table) | arrays)
