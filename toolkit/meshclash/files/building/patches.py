"""Patches: the pieces, such as glTF primitives, from which a reader assembles a mesh."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshclash.kernel.arrays import Floats
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh

Array = NDArray[Any]

_MAX_FACE_MATERIALS = 64  # more distinct face colours than this are stored as vertex colours


@dataclass(frozen=True, eq=False)
class Patch:
    """Triangles with their own vertices. The fields are the arguments of `Mesh`, as arrays.

    Making a patch raises `ValueError` for an index out of range or an array of the wrong shape.
    """

    vertices: Array
    faces: Array
    uv: Array | None = None
    normals: Array | None = None
    colors: Array | None = None
    materials: Sequence[Material] = ()
    face_material: Array | None = None
    source_face: Array | None = None
    precision: float | None = None

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            if name not in ("materials", "precision") and values is not None:
                object.__setattr__(self, name, np.asarray(values))
        check_indices(self.faces, len(self.vertices))
        shapes = {"vertices": (3,), "uv": (2,), "normals": (3,), "colors": (4,)}
        for name, row in shapes.items():
            values = getattr(self, name)
            if values is not None and values.shape != (len(self.vertices), *row):
                raise ValueError(
                    f"a mesh of {len(self.vertices)} vertices has {name} of shape {values.shape}"
                )

    @staticmethod
    def join(patches: Sequence[Patch]) -> Patch:
        """Concatenate patches. Where one lacks an attribute that another has, its rows are NaN.

        The numbers in `source_face` continue from each patch to the next. The coarsest precision
        is kept.
        """
        if len(patches) == 1:
            return patches[0]
        material_index: dict[Material, int] = {}
        faces, face_material, source_face = [], [], []
        first_vertex = first_face = 0
        for patch in patches:
            count = len(patch.faces)
            faces.append(patch.faces.astype(np.int64) + first_vertex)
            used = [material_index.setdefault(m, len(material_index)) for m in patch.materials]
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
            materials=list(material_index),
            face_material=np.concatenate(face_material) if material_index else None,
            source_face=np.concatenate(source_face),
            precision=_coarsest_precision(patches),
        )

    def reindexed(self, kept: Array, faces: Array) -> Patch:
        """Keep the vertices at the indices `kept`, which may repeat. `faces` index the new list."""
        arrays = {name: getattr(self, name) for name in ("vertices", "uv", "normals", "colors")}
        rows = {name: values[kept] for name, values in arrays.items() if values is not None}
        return replace(self, faces=faces, **rows)

    def compacted(self) -> Patch:
        """Drop the vertices that no face uses."""
        used, corners = np.unique(self.faces.ravel(), return_inverse=True)
        return self.reindexed(used, corners.reshape(-1, 3))

    def with_vertex_colors(self, colors: Array) -> Patch:
        """Give each vertex an RGB or RGBA colour, in whichever range the file stores it.

        Integers run to 255, or to 65,535 if they are uint16. Floats run to 1, or to 255 if any of
        them is 2 or more.
        """
        return replace(self, colors=_to_rgba(colors))

    def with_face_colors(self, colors: Array) -> Patch:
        """Give each face a colour, in the ranges that `with_vertex_colors` takes.

        A few distinct colours become materials. Many become the colours of unshared vertices.
        """
        octets = np.rint(_to_rgba(colors) * 255).astype(np.uint8)
        palette, choice = np.unique(octets.view(np.uint32).ravel(), return_inverse=True)
        if len(palette) <= _MAX_FACE_MATERIALS:
            materials = [Material(color=c) for c in palette.view(np.uint8).reshape(-1, 4) / 255]
            return replace(self, materials=materials, face_material=choice)
        unshared = self.reindexed(self.faces.ravel(), np.arange(self.faces.size).reshape(-1, 3))
        return replace(unshared, colors=np.repeat(octets / 255, 3, axis=0))

    def to_mesh(self) -> Mesh:
        return Mesh(**vars(self))


def check_indices(indices: Array, vertex_count: int) -> None:
    """Raise `ValueError` unless each index is that of a vertex."""
    if indices.size and not 0 <= indices.min() <= indices.max() < vertex_count:
        wrong = indices[(indices < 0) | (indices >= vertex_count)][0]
        raise ValueError(
            f"the index {wrong:.0f} is out of range: there are {vertex_count} vertices"
        )


def _to_rgba(colors: Array) -> Floats:
    """Convert rows of 3 or 4 channels to RGBA from 0 to 1."""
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


def _coarsest_precision(patches: Sequence[Patch]) -> float | None:
    if all(patch.precision is None for patch in patches):
        return None
    return max(p.to_mesh().precision if p.precision is None else p.precision for p in patches)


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
