"""The triangle mesh."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats
from meshclash.kernel.arrays import Floats, Indices, read_only
from meshclash.mesh.material import Material


class Mesh:
    """Triangles as they were given: nothing is merged, dropped or renumbered. Immutable."""

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        uv: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        materials: Sequence[Material] = (),
        face_material: ArrayLike | None = None,
        source_face: ArrayLike | None = None,
    ) -> None:
        self._vertices = as_floats(vertices, "vertices").reshape(-1, 3).copy()
        self._faces = np.array(faces, np.int32).reshape(-1, 3)
        if len(self._faces) and not 0 <= self._faces.min() <= self._faces.max() < len(
            self._vertices
        ):
            raise ArgumentError("a face index is out of range")
        self.vertices: Floats = read_only(self._vertices)
        self.faces: Indices = read_only(self._faces)
        self.uv = None if uv is None else as_floats(uv, "uv")
        self.normals = None if normals is None else as_floats(normals, "normals")
        self.colors = None if colors is None else as_floats(colors, "colors")
        self.materials = tuple(materials)
        count = len(self._faces)
        self.face_material = np.array(
            np.zeros(count) if face_material is None else face_material, np.int32
        )
        self.source_face = np.array(
            np.arange(count) if source_face is None else source_face, np.int32
        )

    @cached_property
    def bounds(self) -> Floats:
        corners = self._vertices[self._faces].reshape(-1, 3)
        return np.array([corners.min(axis=0), corners.max(axis=0)])
