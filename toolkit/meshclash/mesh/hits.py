"""The results of ray queries: where each ray hit, and the surface's attributes at that point."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import (
    BoolOrArray,
    FloatOrArray,
    HitResult,
    IntOrArray,
    in_kind,
    vectors_in_kind,
)
from meshclash.mesh.data import MeshData
from meshclash.mesh.faces import normalised, unit_normals

if TYPE_CHECKING:
    from PIL.Image import Image

Targets = Mapping[int, tuple[MeshData, Floats | None]]  # each part's mesh and pose, by its index


class _MeshHits(NamedTuple):
    """The hits on one posed mesh, as faces and barycentric weights."""

    mesh: MeshData
    pose: Floats | None
    faces: Indices
    weights: Floats

    def interpolate(self, values: Floats | None, width: int) -> Floats:
        """Interpolate a vertex attribute of `width` columns; NaN if the mesh does not have it."""
        if values is None:
            return np.full((len(self.faces), width), np.nan)
        interpolated: Floats = np.einsum(
            "nc,ncx->nx", self.weights, values[self.mesh.faces[self.faces]]
        )
        return interpolated

    def normals_to_world(self, normals: Floats) -> Floats:
        """Transform normals by the inverse transpose, which keeps them outward under a mirror."""
        return normalised(
            normals if self.pose is None else normals @ np.linalg.inv(self.pose[:3, :3])
        )


class RayHits(HitResult):
    """The hit of one ray, which is false if the ray missed, or arrays for a stack of rays.

    On a miss `t` is infinite, `face` is -1, and the vectors are NaN.
    """

    _rows: Records
    _shape: tuple[int, ...]
    _targets: Targets

    def __init__(self, rows: Records, shape: tuple[int, ...], targets: Targets) -> None:
        vars(self).update(_rows=rows, _shape=shape, _targets=targets)

    @property
    def hit(self) -> BoolOrArray:
        return cast(BoolOrArray, self.face >= 0)

    @lazy
    def t(self) -> FloatOrArray:
        """The ray parameter: the hit is at `origin + t * direction`."""
        return cast(FloatOrArray, in_kind(self._rows["t"], self._shape))

    @lazy
    def face(self) -> IntOrArray:
        return cast(IntOrArray, in_kind(self._rows["face"], self._shape))

    @lazy
    def front(self) -> BoolOrArray:
        """Whether the ray hit the front of the face, so that it runs against `normal`."""
        return cast(BoolOrArray, in_kind(self._rows["front"], self._shape))

    @lazy
    def barycentric(self) -> Floats:
        """The weights of the face's three corners."""
        return vectors_in_kind(_weights(self._rows), self._shape)

    @lazy
    def point(self) -> Floats:
        return self._evaluate(_points, 3)

    @lazy
    def normal(self) -> Floats:
        """The face's unit normal, in world space."""
        return self._evaluate(_normals, 3)

    @lazy
    def shading_normal(self) -> Floats:
        """The interpolated vertex normal, or `normal` where the mesh has no vertex normals."""
        return self._evaluate(_shading_normals, 3)

    @lazy
    def uv(self) -> Floats:
        """The texture coordinates, with v up; NaN where the mesh has none."""
        return self._evaluate(lambda hits: hits.interpolate(hits.mesh.uv, 2), 2)

    @lazy
    def color(self) -> Floats:
        """The vertex colour, or else the material's textured colour, or NaN; RGBA from 0 to 1."""
        return self._evaluate(_colors, 4)

    def __repr__(self) -> str:
        if self._shape:
            return f"<{type(self).__name__}: {self.hit.sum()} of {self.hit.size} hit>"
        found = f"face {self.face} at t={self.t:g}" if self else "a miss"
        return f"<{type(self).__name__}: {found}>"

    def _evaluate(self, field: Callable[[_MeshHits], Floats], width: int) -> Floats:
        """Evaluate a `field` of `width` columns at every hit, one part at a time."""
        values, parts = np.full((len(self._rows), width), np.nan), self._rows["part"]
        order = np.argsort(parts, kind="stable")
        ordered = parts[order]
        for number, (mesh, pose) in self._targets.items():
            chosen = order[slice(*np.searchsorted(ordered, (number, number + 1)))]
            rows = self._rows[chosen]
            values[chosen] = field(_MeshHits(mesh, pose, rows["face"], _weights(rows)))
        return vectors_in_kind(values, self._shape)


class AllRayHits(RayHits):
    """Every hit of some rays, sorted by `ray`, then by `t`. Its length is the number of hits."""

    @lazy
    def ray(self) -> IntOrArray:
        """The ray's index in the flattened stack."""
        return cast(IntOrArray, in_kind(self._rows["ray"], self._shape))

    def __len__(self) -> int:
        return len(self._rows)

    def __bool__(self) -> bool:
        return len(self) > 0


def _weights(rows: Records) -> Floats:
    return np.stack([np.maximum(1 - rows["u"] - rows["v"], 0), rows["u"], rows["v"]], axis=1)


def _points(hits: _MeshHits) -> Floats:
    """Interpolate from the first corner, so that a coordinate which all three share stays exact."""
    a, b, c = hits.mesh.vertices[hits.mesh.faces[hits.faces].T]
    points: Floats = a + (hits.weights[:, 1:2] * (b - a) + hits.weights[:, 2:] * (c - a))
    return points if hits.pose is None else points @ hits.pose[:3, :3].T + hits.pose[:3, 3]


def _normals(hits: _MeshHits) -> Floats:
    return hits.normals_to_world(unit_normals(hits.mesh.vertices[hits.mesh.faces[hits.faces]]))


def _shading_normals(hits: _MeshHits) -> Floats:
    interpolated = hits.normals_to_world(hits.interpolate(hits.mesh.normals, 3))
    usable = np.abs(interpolated).sum(axis=1, keepdims=True) > 0
    return np.where(usable, interpolated, _normals(hits))


def _colors(hits: _MeshHits) -> Floats:
    colors, uv = hits.interpolate(hits.mesh.colors, 4), hits.interpolate(hits.mesh.uv, 2)
    uncolored, numbers = np.isnan(colors[:, 0]), hits.mesh.face_material[hits.faces]
    for number, material in enumerate(hits.mesh.materials):
        chosen = uncolored & (numbers == number)
        colors[chosen] = material.color
        chosen &= np.isfinite(uv).all(axis=1)
        if chosen.any() and material.texture is not None:
            colors[chosen] *= _texels(material.texture, uv[chosen])
    return colors


def _texels(image: Image, uv: Floats) -> Floats:
    """Sample the nearest texels. The image repeats outside the range from 0 to 1."""
    u, v = np.where((uv >= 0) & (uv <= 1), uv, uv % 1).T
    columns = np.minimum(u * image.width, image.width - 1).astype(np.intp)
    rows = np.minimum((1 - v) * image.height, image.height - 1).astype(np.intp)
    left, top = int(columns.min()), int(rows.min())
    patch = image.crop((left, top, int(columns.max()) + 1, int(rows.max()) + 1)).convert("RGBA")
    texels: Floats = np.asarray(patch)[rows - top, columns - left] / 255
    return texels
