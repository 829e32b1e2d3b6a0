"""Writing a scene as binary PLY, in which all parts are one mesh."""

from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshclash.files.building.patches import Patch
from meshclash.files.writers.features import STRUCTURE, Feature, is_float32
from meshclash.files.writers.output import Output, image_format, in_world, octets, shared_vertices
from meshclash.mesh.mesh import Mesh
from meshclash.scene.scene import Scene

_TYPES = {"<f4": "float", "<f8": "double", "|u1": "uchar"}
_CHANNELS = "red green blue alpha"

Properties = dict[str, NDArray[Any]]  # the columns for each group of names, such as "x y z"


def write_ply(scene: Scene, name: PurePath) -> Output:
    mesh = Patch.join([_patch(in_world(part)) for part in scene]).to_mesh()
    kept, faces = shared_vertices(mesh, mesh.uv, mesh.normals, mesh.colors)
    vertex: Properties = {"x y z": mesh.vertices[kept].astype("<f4" if is_float32(mesh) else "<f8")}
    for names, values in (("nx ny nz", mesh.normals), ("s t", mesh.uv)):
        if values is not None:
            vertex[names] = np.nan_to_num(values[kept]).astype("<f4")
    if mesh.colors is not None:
        vertex[_CHANNELS] = octets(mesh.colors[kept])

    lost = STRUCTURE | Feature.NAMES | Feature.MATERIAL_NAMES
    images = {material.texture_file() for material in mesh.materials}
    face: Properties = {}
    companions = {}
    if len(images) == 1 and (image := images.pop()):
        companions[f"{name.stem}.{image_format(image)}"] = image
    else:
        lost |= Feature.TEXTURES
        if mesh.materials:
            palette = np.array([*(material.color for material in mesh.materials), (1, 1, 1, 1)])
            face[_CHANNELS] = octets(palette)[mesh.face_material]

    header = [
        "ply\nformat binary_little_endian 1.0",
        *(f"comment TextureFile {file}" for file in companions),
        f"element vertex {len(kept)}",
        *_declarations(vertex),
        f"element face {len(faces)}\nproperty list uchar int vertex_indices",
        *_declarations(face),
        "end_header\n",
    ]
    sizes = np.full((len(faces), 1), 3, np.uint8)
    body = _records(*vertex.values()) + _records(sizes, faces.astype("<i4"), *face.values())
    return Output("\n".join(header).encode() + body, companions, lost)


def _patch(mesh: Mesh) -> Patch:
    choice = mesh.face_material if mesh.materials else None
    attributes = mesh.uv, mesh.normals, mesh.colors
    return Patch(mesh.vertices, mesh.faces, *attributes, mesh.materials, choice)


def _declarations(properties: Properties) -> list[str]:
    return [
        f"property {_TYPES[values.dtype.str]} {name}"
        for names, values in properties.items()
        for name in names.split()
    ]


def _records(*columns: NDArray[Any]) -> bytes:
    return np.hstack([np.ascontiguousarray(each).view(np.uint8) for each in columns]).tobytes()
