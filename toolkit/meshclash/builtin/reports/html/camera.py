"""A square orthographic camera, which renders parts by casting one ray per pixel."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from meshclash import Part
from meshclash.builtin._arrays import Floats
from meshclash.editor import transformed

PANEL_SIZE = 600  # pixels. The picture is downsampled afterwards, which antialiases it.
_LIGHT = np.array([-0.35, 0.55, 0.76])  # The components are right, up and towards the eye.


class GBuffer(NamedTuple):
    """The first hit at each pixel."""

    depth: Floats
    """The depth behind the view's centre, in units of its radius. It is infinite on a miss."""
    face: NDArray[Any]
    light: NDArray[np.float32]
    front: NDArray[np.bool_]

    @classmethod
    def empty(cls) -> Self:
        shape = PANEL_SIZE, PANEL_SIZE
        misses = np.full(shape, np.inf), np.full(shape, -1, np.int32)
        return cls(*misses, np.zeros(shape, np.float32), np.ones(shape, bool))


@dataclass(frozen=True)
class View:
    centre: Floats
    axes: Floats
    """The rows are the directions right, up and towards the eye."""
    radius: float
    """Half the width of the visible region, in world units."""

    def project(self, points: Floats) -> Floats:
        """Map world points to pixel column, pixel row and depth."""
        local = (points - self.centre) @ self.axes.T / self.radius
        projected: Floats = local * [PANEL_SIZE / 2, -PANEL_SIZE / 2, -1] + [
            PANEL_SIZE / 2,
            PANEL_SIZE / 2,
            0,
        ]
        return projected

    def render(self, *parts: Part) -> GBuffer:
        buffer = GBuffer.empty()
        for part in parts:
            self._cast(part, buffer)
        return buffer

    def _cast(self, part: Part, buffer: GBuffer) -> None:
        """Draw a part into a buffer. Rays are cast only for the pixels that its box covers."""
        box = self.project(corners(part))
        left, top = np.clip(np.floor(box.min(axis=0)[:2]), 0, PANEL_SIZE).astype(int)
        right, bottom = np.clip(np.ceil(box.max(axis=0)[:2]), 0, PANEL_SIZE).astype(int)
        if left == right or top == bottom:
            return
        start = box[:, 2].min() - 1
        inverse = np.linalg.inv(part.pose)
        across, up, towards = self.radius * self.axes @ inverse[:3, :3].T
        steps = (np.arange(PANEL_SIZE)[:, None] + 0.5) * (2 / PANEL_SIZE) - 1
        middle = transformed(inverse, self.centre) - start * towards
        origins = (middle - steps[top:bottom] * up)[:, None] + steps[left:right] * across
        hits = part.mesh.raycast(origins.reshape(-1, 3), -towards)
        region = np.s_[top:bottom, left:right]
        nearer = (hits.t + start).reshape(origins.shape[:2]) < buffer.depth[region]
        rays = np.flatnonzero(nearer)
        faces = hits.face[rays]
        normals = self.axes @ inverse[:3, :3].T @ part.mesh.face_normals.take(faces, axis=0).T
        lengths = np.copysign(np.linalg.norm(normals, axis=0) + 1e-300, normals[2])
        buffer.depth[region][nearer] = hits.t[rays] + start
        buffer.face[region][nearer] = faces
        buffer.light[region][nearer] = 0.7 + 0.3 * _LIGHT @ normals / lengths
        buffer.front[region][nearer] = hits.front[rays]


def axes_towards(eye: Floats) -> Floats:
    """Return view axes with y up for the unit direction `eye`, which must not be vertical."""
    right = np.cross([0, 1, 0], eye)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(eye, right), eye])


def corners(part: Part) -> Floats:
    """Return the eight corners of the mesh's bounding box, in world space."""
    return transformed(part.pose, np.array(list(product(*part.mesh.bounds.T))))
