"""The pieces in which readers deliver a mesh, and their joining."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh

Array = NDArray[Any]

_MOST_MATERIALS = 64  # beyond this, the colours of faces are a painting and not a palette


@dataclass(frozen=True, eq=False)
class Patch:
    """Triangles with vertices of their own. The fields are those of `Mesh`."""

    vertices: Array
    faces: Array
    uv: Array | None = None
    normals: Array | None = None
    colors: Array | None = None
    materials: Sequence[Material] = ()
    face_material: Array | None = None
    source_face: Array | None = None

    def __post_init__(self) -> None:
        check_indices(self.faces, len(self.vertices))
        shapes = {"vertices": (3,), "uv": (2,), "normals": (3,), "colors": (4,)}
        for name, row in shapes.items():
            values = getattr(self, name)
            if values is not None and values.shape != (len(self.vertices), *row):
                raise ValueError(
                    f"a mesh of {len(self.vertices)} vertices has {name} of shape {values.shape}"
                )

    def with_vertices(self, chosen: Array, faces: Array) -> "Patch":
        """With only the `chosen` vertices, which may repeat, and `faces` that index those."""
        kept = {name: getattr(self, name) for name in ("vertices", "uv", "normals", "colors")}
        rows = {name: values[chosen] for name, values in kept.items() if values is not None}
        return replace(self, faces=faces, **rows)

    def compacted(self) -> "Patch":
        """Without the vertices that no face uses."""
        used, corners = np.unique(self.faces.ravel(), return_inverse=True)
        return self.with_vertices(used, corners.reshape(-1, 3))

    def painted(self, face_colors: Array) -> "Patch":
        """With a colour for each face: as materials if they are few, or else at the corners."""
        octets = np.rint(rgba(face_colors) * 255).astype(np.uint8)
        palette, choice = np.unique(octets.view(np.uint32).ravel(), return_inverse=True)
        if len(palette) <= _MOST_MATERIALS:
            colors = palette.view(np.uint8).reshape(-1, 4) / 255
            return replace(
                self, materials=[Material(color=c) for c in colors], face_material=choice
            )
        apart = self.with_vertices(self.faces.ravel(), np.arange(self.faces.size).reshape(-1, 3))
        return replace(apart, colors=np.repeat(octets / 255, 3, axis=0))

    def mesh(self) -> Mesh:
        return Mesh(**vars(self))


def check_indices(indices: Array, vertices: int) -> None:
    """Raise `ValueError` unless each index is that of a vertex."""
    if indices.size and not 0 <= indices.min() <= indices.max() < vertices:
        wrong = indices[(indices < 0) | (indices >= vertices)][0]
        raise ValueError(f"the index {wrong:.0f} is out of range: there are {vertices} vertices")


def rgba(colors: Array) -> Array:
    """Rows of 3 or 4 channels as RGBA from 0 to 1. Floats that reach 2 are taken to run to 255."""
    if colors.dtype.kind == "f":
        colors = np.nan_to_num(colors)
        full = 255 if colors.max(initial=0) >= 2 else 1
    else:
        full = 65535 if colors.dtype == np.uint16 else 255
    result = np.ones((len(colors), 4))
    result[:, : colors.shape[1]] = np.clip(colors / full, 0, 1)
    if not result[:, 3].any():  # some programs write a zero where they have no alpha
        result[:, 3] = 1
    return result


def join(patches: Sequence[Patch]) -> Patch:
    """One patch of several. Where one lacks what another has, its rows are NaN."""
    if len(patches) == 1:
        return patches[0]
    numbers: dict[Material, int] = {}
    faces, face_material, source_face = [], [], []
    first_vertex = first_face = 0
    for patch in patches:
        count = len(patch.faces)
        faces.append(patch.faces.astype(np.int64) + first_vertex)
        used = [numbers.setdefault(material, len(numbers)) for material in patch.materials]
        choice = np.zeros(count, int) if patch.face_material is None else patch.face_material
        face_material.append(np.array([*used, -1])[choice])
        source = np.arange(count) if patch.source_face is None else patch.source_face
        source_face.append(source + first_face)
        first_vertex += len(patch.vertices)
        first_face += source.max(initial=-1) + 1
    return Patch(
        np.concatenate([patch.vertices for patch in patches]),
        np.concatenate(faces),
        uv=_stacked(patches, "uv", 2),
        normals=_stacked(patches, "normals", 3),
        colors=_stacked(patches, "colors", 4),
        materials=list(numbers),
        face_material=np.concatenate(face_material) if numbers else None,
        source_face=np.concatenate(source_face),
    )


def _stacked(patches: Sequence[Patch], name: str, width: int) -> Array | None:
    given = [getattr(patch, name) for patch in patches]
    if all(rows is None for rows in given):
        return None
    return np.concatenate(
        [
            np.full((len(patch.vertices), width), np.nan) if rows is None else rows
            for patch, rows in zip(patches, given)
        ]
    )
