"""A square orthographic view, and what one ray a pixel sees of a part through it."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from meshclash import Part
from meshclash.builtin._arrays import Floats
from meshclash.editor import transformed

SIDE = 600  # pixels; the picture is shrunk afterwards, which smooths it
_LIGHT = np.array([-0.35, 0.55, 0.76])  # right, up, towards the eye


class Sight(NamedTuple):
    """By pixel, the first hit."""

    depth: Floats
    """Behind the view's centre, in radii; infinite on a miss."""
    face: NDArray[Any]
    light: NDArray[np.float32]
    front: NDArray[np.bool_]

    @classmethod
    def empty(cls) -> Self:
        shape = SIDE, SIDE
        misses = np.full(shape, np.inf), np.full(shape, -1, np.int32)
        return cls(*misses, np.zeros(shape, np.float32), np.ones(shape, bool))


@dataclass(frozen=True)
class View:
    centre: Floats
    axes: Floats
    """Rows: right, up, and towards the eye."""
    radius: float
    """Half of the width that it shows."""

    def project(self, points: Floats) -> Floats:
        """Column, row and depth."""
        local = (points - self.centre) @ self.axes.T / self.radius
        placed: Floats = local * [SIDE / 2, -SIDE / 2, -1] + [SIDE / 2, SIDE / 2, 0]
        return placed

    def see(self, *parts: Part) -> Sight:
        sight = Sight.empty()
        for part in parts:
            self._cast(part, sight)
        return sight

    def _cast(self, part: Part, sight: Sight) -> None:
        """Only the pixels that the part's box covers get a ray."""
        box = self.project(corners(part))
        left, top = np.clip(np.floor(box.min(axis=0)[:2]), 0, SIDE).astype(int)
        right, bottom = np.clip(np.ceil(box.max(axis=0)[:2]), 0, SIDE).astype(int)
        if left == right or top == bottom:
            return
        start = box[:, 2].min() - 1
        inverse = np.linalg.inv(part.pose)
        across, up, towards = self.radius * self.axes @ inverse[:3, :3].T
        steps = (np.arange(SIDE)[:, None] + 0.5) * (2 / SIDE) - 1
        middle = transformed(inverse, self.centre) - start * towards
        origins = (middle - steps[top:bottom] * up)[:, None] + steps[left:right] * across
        hits = part.mesh.raycast(origins.reshape(-1, 3), -towards)
        window = np.s_[top:bottom, left:right]
        nearer = (hits.t + start).reshape(origins.shape[:2]) < sight.depth[window]
        rays = np.flatnonzero(nearer)
        faces = hits.face[rays]
        normals = self.axes @ inverse[:3, :3].T @ part.mesh.face_normals.take(faces, axis=0).T
        lengths = np.copysign(np.linalg.norm(normals, axis=0) + 1e-300, normals[2])
        sight.depth[window][nearer] = hits.t[rays] + start
        sight.face[window][nearer] = faces
        sight.light[window][nearer] = 0.7 + 0.3 * _LIGHT @ normals / lengths
        sight.front[window][nearer] = hits.front[rays]


def axes_towards(eye: Floats) -> Floats:
    """The axes of a view from the unit direction `eye`, which is not vertical, with y up."""
    right = np.cross([0, 1, 0], eye)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(eye, right), eye])


def corners(part: Part) -> Floats:
    """Of the mesh's box, in world space."""
    return transformed(part.pose, np.array(list(product(*part.mesh.bounds.T))))
