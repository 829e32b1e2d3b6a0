"""A square orthographic camera, which renders parts by ray casting."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from meshclash import Mesh, Part
from meshclash.builtin._arrays import Bools, Floats
from meshclash.editor import transformed

Bytes = NDArray[np.uint8]

PANEL_SIZE = 400  # pixels
_LIGHT = np.array([-0.35, 0.55, 0.76])  # The components are right, up and towards the eye.
_SILHOUETTE = 0.06  # A step in depth of this many view radii is a silhouette.
_CREASE = 16  # A step in brightness of this many levels is a crease.
_MAX_WIREFRAME_SHARE = 0.3  # A wireframe may darken this share of a part's pixels.


class GBuffer(NamedTuple):
    """The first hit at each pixel."""

    depth: NDArray[np.float32]
    """The depth behind the view's centre, in units of its radius. It is infinite on a miss."""
    face: NDArray[np.int32]
    light: Bytes
    """The brightness, up to 255. It is 0 on a miss."""

    @classmethod
    def empty(cls, size: int) -> Self:
        shape = size, size
        misses = np.full(shape, np.inf, np.float32), np.full(shape, -1, np.int32)
        return cls(*misses, np.zeros(shape, np.uint8))

    @property
    def layers(self) -> tuple[NDArray[Any], ...]:
        return self.depth, self.face, self.light

    def borders(self) -> Bools:
        """Mark the pixels at which one face gives way to another."""
        return _changes(self.face, 0)

    def silhouettes(self) -> Bools:
        return _changes(np.minimum(self.depth, 1e30), _SILHOUETTE)

    def has_large_faces(self) -> bool:
        """Whether a wireframe would show the faces, and not only darken the surface."""
        covered = np.count_nonzero(self.light)
        on_borders = np.count_nonzero(self.borders()) * len(self.face) / PANEL_SIZE
        return bool(on_borders < _MAX_WIREFRAME_SHARE * covered)


@dataclass(frozen=True)
class View:
    centre: Floats
    axes: Floats
    """The rows are the directions right, up and towards the eye."""
    radius: float
    """Half the width of the visible region, in world units."""
    cut: bool = False
    """Whether everything in front of the centre is cut away."""

    def project(self, points: Floats) -> Floats:
        """Map world points to pixel column, pixel row and depth."""
        local = (points - self.centre) @ self.axes.T / self.radius
        projected: Floats = local * [PANEL_SIZE / 2, -PANEL_SIZE / 2, -1] + [
            PANEL_SIZE / 2,
            PANEL_SIZE / 2,
            0,
        ]
        return projected

    @property
    def frame(self) -> Floats:
        """The four corners of the visible region, in the plane through its centre."""
        signs = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        return np.asarray(self.centre + self.radius * signs @ self.axes[:2])

    def render(self, part: Part) -> GBuffer:
        """Draw a part by adaptive sampling: a sketch, and then the other pixels along its edges."""
        sketch = self.sketch(part)
        edges = _doubled(_has_edge(sketch))
        edges[::2, ::2] = False
        pixels = np.flatnonzero(edges)
        buffer = GBuffer(*map(_doubled, sketch.layers))
        samples = self._cast(part, _pixel_centres().reshape(-1, 3).take(pixels, axis=0))
        for layer, values in zip(buffer.layers, samples.layers):
            layer.ravel()[pixels] = values
        return buffer

    def sketch(self, *parts: Part) -> GBuffer:
        """Draw every second row and column. Rays are cast only where a part's box is."""
        size = PANEL_SIZE // 2
        buffer = GBuffer.empty(size)
        for part in parts:
            box = self.project(corners(part))[:, :2] / 2
            left, top = np.clip(np.floor(box.min(axis=0)), 0, size).astype(int)
            right, bottom = np.clip(np.ceil(box.max(axis=0)), 0, size).astype(int)
            if left < right and top < bottom:
                region = np.s_[top:bottom, left:right]
                samples = self._cast(part, _pixel_centres()[::2, ::2][region])
                nearer = samples.depth < buffer.depth[region]
                for layer, values in zip(buffer.layers, samples.layers):
                    np.copyto(layer[region], values, where=nearer)
        return buffer

    def _cast(self, part: Part, pixel_centres: Floats) -> GBuffer:
        start = 0.0 if self.cut else float(self.project(corners(part))[:, 2].min()) - 1
        inverse = np.linalg.inv(part.pose)
        local_axes = self.axes @ inverse[:3, :3].T
        across, up, towards = self.radius * local_axes
        middle = transformed(inverse, self.centre) - start * towards
        hits = part.mesh.raycast(pixel_centres @ np.array([across, -up, middle]), -towards)
        depth, faces = (hits.t + start).astype(np.float32), hits.face.astype(np.int32)
        return GBuffer(depth, faces, _light(part.mesh, faces, local_axes))


@cache
def _pixel_centres() -> Floats:
    """Return each pixel's centre as (x, y, 1). Both x and y run from -1 to 1, and y points down."""
    steps = (np.arange(PANEL_SIZE) + 0.5) * (2 / PANEL_SIZE) - 1
    x, y = np.meshgrid(steps, steps)
    return np.stack([x, y, np.ones_like(x)], axis=-1)


def _doubled(layer: NDArray[Any]) -> NDArray[Any]:
    return layer.repeat(2, axis=1).repeat(2, axis=0)


def _has_edge(sketch: GBuffer) -> Bools:
    """Mark the samples that have an edge between them and the next row or column.

    Where faces are too small for a wireframe, only silhouettes and creases count as edges.
    """
    edges = sketch.borders()
    if not sketch.has_large_faces():
        edges &= sketch.silhouettes() | _changes(sketch.light.astype(np.int16), _CREASE)
    return edges


def _changes(values: NDArray[Any], step: float) -> Bools:
    """Mark the pixels that differ by more than `step` from the one below or to the right."""
    changed = np.zeros(values.shape, bool)
    changed[:-1] = abs(np.diff(values, axis=0)) > step
    changed[:, :-1] |= abs(np.diff(values, axis=1)) > step
    return changed


def _light(mesh: Mesh, faces: NDArray[Any], local_axes: Floats) -> Bytes:
    """Return the brightness at each pixel. A face is shaded once, and alike on both its sides."""
    # The extra last entry serves the misses, whose face is -1.
    by_face = np.zeros(len(mesh.faces) + 1, np.uint8)
    by_face[faces] = 1
    seen = np.flatnonzero(by_face[:-1])
    normals = local_axes @ mesh.face_normals.take(seen, axis=0).T
    lengths = np.copysign(np.linalg.norm(normals, axis=0) + 1e-300, normals[2])
    by_face[seen] = 178 + 76 * _LIGHT @ normals / lengths
    by_face[-1] = 0
    return by_face.take(faces)


def axes_towards(eye: Floats, up: Floats) -> Floats:
    """Return view axes for the unit direction `eye`, which must not be parallel to `up`."""
    right = np.cross(up, eye)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(eye, right), eye])


def corners(part: Part) -> Floats:
    """Return the eight corners of the mesh's bounding box, in world space."""
    return transformed(part.pose, np.array(list(product(*part.mesh.bounds.T))))
