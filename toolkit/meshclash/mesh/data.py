"""The fields of a `Mesh`, for the modules that `mesh.py` imports and that only read a mesh."""

from typing import Protocol

from meshclash.kernel.arrays import Floats, Indices
from meshclash.mesh.material import Material


class MeshData(Protocol):
    vertices: Floats
    faces: Indices
    uv: Floats | None
    normals: Floats | None
    colors: Floats | None
    materials: tuple[Material, ...]
    _vertices: Floats
    _faces: Indices

    @property
    def face_material(self) -> Indices: ...
