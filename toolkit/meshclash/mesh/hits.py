"""Where rays hit, and what the surface is like there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.truth import truth_of
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.results import Frozen, in_kind

if TYPE_CHECKING:
    from PIL.Image import Image

    from meshclash.mesh.mesh import Mesh

Targets = Mapping[int, tuple["Mesh", Floats | None]]  # each part's mesh and pose, by its number


class _Spots(NamedTuple):
    """The hits on one mesh."""

    mesh: Mesh
    pose: Floats | None
    faces: Indices
    weights: Floats

    def blend(self, values: Floats | None, width: int) -> Floats:
        if values is None:
            return np.full((len(self.faces), width), np.nan)
        blended: Floats = np.einsum("nc,ncx->nx", self.weights, values[self.mesh.faces[self.faces]])
        return blended

    def turned(self, normals: Floats) -> Floats:
        """By the inverse transpose, which keeps a normal outward under a mirror."""
        return normalised(
            normals if self.pose is None else normals @ np.linalg.inv(self.pose[:3, :3])
        )


class RayHits(Frozen):
    """One ray's hit, false if it missed, or arrays for a stack of rays.

    On a miss `t` is infinite, `face` is -1, and the vectors are NaN.
    """

    _rows: Records
    _shape: tuple[int, ...]
    _targets: Targets

    def __init__(self, rows: Records, shape: tuple[int, ...], targets: Targets) -> None:
        vars(self).update(_rows=rows, _shape=shape, _targets=targets)

    @property
    def hit(self) -> Any:
        return self.face >= 0

    @lazy
    def t(self) -> Any:
        """In units of the ray's direction."""
        return self._column("t")

    @lazy
    def face(self) -> Any:
        return self._column("face")

    @lazy
    def front(self) -> Any:
        """Whether the ray runs against `normal`."""
        return self._column("front")

    @lazy
    def barycentric(self) -> Floats:
        """The weights of the face's three corners."""
        weights: Floats = in_kind(_weights(self._rows), self._shape)
        return weights

    @lazy
    def point(self) -> Floats:
        return self._at_spots(_points, 3)

    @lazy
    def normal(self) -> Floats:
        """The face's, at length 1, in the world."""
        return self._at_spots(_normals, 3)

    @lazy
    def shading_normal(self) -> Floats:
        """Interpolated from the mesh's normals; `normal` where it has none."""
        return self._at_spots(_shading_normals, 3)

    @lazy
    def uv(self) -> Floats:
        """With v up; NaN where the mesh has none."""
        return self._at_spots(lambda spots: spots.blend(spots.mesh.uv, 2), 2)

    @lazy
    def color(self) -> Floats:
        """RGBA from 0 to 1: of the vertices, or else of the material and its texture, or NaN."""
        return self._at_spots(_colors, 4)

    def __bool__(self) -> bool:
        return truth_of(self.hit)

    def __repr__(self) -> str:
        if self._shape:
            return f"<{type(self).__name__}: {self.hit.sum()} of {self.hit.size} hit>"
        return (
            f"<{type(self).__name__}: {f'face {self.face} at t={self.t:g}' if self else 'a miss'}>"
        )

    def _column(self, name: str) -> Any:
        column = self._rows[name]
        return in_kind(column, self._shape) if self._shape else column.item()

    def _at_spots(self, field: Callable[[_Spots], Floats], width: int) -> Floats:
        values, parts = np.full((len(self._rows), width), np.nan), self._rows["part"]
        order = np.argsort(parts, kind="stable")
        ordered = parts[order]
        for number, (mesh, pose) in self._targets.items():
            chosen = order[slice(*np.searchsorted(ordered, (number, number + 1)))]
            rows = self._rows[chosen]
            values[chosen] = field(_Spots(mesh, pose, rows["face"], _weights(rows)))
        shaped: Floats = in_kind(values, self._shape)
        return shaped


class AllRayHits(RayHits):
    """Every hit of some rays, sorted by `ray`, then `t`. Its length is the number of hits."""

    @lazy
    def ray(self) -> Any:
        """The ray's index in the flattened stack."""
        return self._column("ray")

    def __len__(self) -> int:
        return len(self._rows)

    def __bool__(self) -> bool:
        return len(self) > 0


def _weights(rows: Records) -> Floats:
    return np.stack([np.maximum(1 - rows["u"] - rows["v"], 0), rows["u"], rows["v"]], axis=1)


def _points(spots: _Spots) -> Floats:
    """From the first corner, so that a coordinate which the corners share stays exact."""
    a, b, c = spots.mesh.vertices[spots.mesh.faces[spots.faces].T]
    points: Floats = a + (spots.weights[:, 1:2] * (b - a) + spots.weights[:, 2:] * (c - a))
    return points if spots.pose is None else points @ spots.pose[:3, :3].T + spots.pose[:3, 3]


def _normals(spots: _Spots) -> Floats:
    return spots.turned(unit_normals(spots.mesh.vertices[spots.mesh.faces[spots.faces]]))


def _shading_normals(spots: _Spots) -> Floats:
    blended = spots.turned(spots.blend(spots.mesh.normals, 3))
    usable = np.abs(blended).sum(axis=1, keepdims=True) > 0
    return np.where(usable, blended, _normals(spots))


def _colors(spots: _Spots) -> Floats:
    colors, uv = spots.blend(spots.mesh.colors, 4), spots.blend(spots.mesh.uv, 2)
    plain, numbers = np.isnan(colors[:, 0]), spots.mesh.face_material[spots.faces]
    for number, material in enumerate(spots.mesh.materials):
        chosen = plain & (numbers == number)
        colors[chosen] = material.color
        chosen &= np.isfinite(uv).all(axis=1)
        if chosen.any() and material.texture is not None:
            colors[chosen] *= _texels(material.texture, uv[chosen])
    return colors


def _texels(image: Image, uv: Floats) -> Floats:
    """The nearest, with the image repeated beyond 0 to 1."""
    u, v = np.where((uv >= 0) & (uv <= 1), uv, uv % 1).T
    columns = np.minimum(u * image.width, image.width - 1).astype(np.intp)
    rows = np.minimum((1 - v) * image.height, image.height - 1).astype(np.intp)
    left, top = int(columns.min()), int(rows.min())
    patch = image.crop((left, top, int(columns.max()) + 1, int(rows.max()) + 1)).convert("RGBA")
    texels: Floats = np.asarray(patch)[rows - top, columns - left] / 255
    return texels
