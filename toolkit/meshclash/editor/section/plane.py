"""The plane that cuts a scene open."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.view.camera import Camera, as_vector, perpendicular, unit
from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_AXES = ("x", "y", "z")


@dataclass(frozen=True, eq=False, init=False)
class Plane:
    """A section plane through `point`. It removes itself and the side that `normal` points to."""

    point: Floats
    normal: Floats

    def __init__(self, point: ArrayLike, normal: ArrayLike) -> None:
        point, normal = as_vector(point, "point"), as_vector(normal, "normal")
        if not normal.any():
            raise ArgumentError("a plane needs a non-zero normal")
        vars(self).update(point=point, normal=unit(normal))

    @classmethod
    def facing(cls, camera: Camera, point: ArrayLike, axis: str | None = None) -> Self:
        """Return the plane across "x", "y" or "z" whose cut the camera sees.

        The default axis is the one nearest to the view direction.
        """
        if axis not in (*_AXES, None):
            raise ArgumentError(f"the axis of a section must be x, y or z, not {axis!r}")
        index = _AXES.index(axis) if axis else np.abs(camera.forward).argmax()
        return cls(point, np.eye(3)[index] * (-1 if camera.forward[index] > 0 else 1))

    @property
    def axes(self) -> Floats:
        """Two unit vectors in the plane, as rows. Their cross product is `normal`."""
        across = perpendicular(self.normal)
        return np.array([across, np.cross(self.normal, across)])

    def flipped(self) -> Self:
        return type(self)(self.point, -self.normal)

    def through(self, point: ArrayLike) -> Self:
        """Return the parallel plane through `point`."""
        return type(self)(point, self.normal)

    def in_frame(self, pose: Floats | None) -> Self:
        """Return this plane in the coordinates of a mesh that has `pose`."""
        if pose is None:
            return self
        normal = self.normal @ pose[:3, :3]
        return type(self)(normal * -self.heights(pose[:3, 3]) / (normal @ normal), normal)

    def heights(self, points: ArrayLike) -> Floats:
        """Return the signed distances of (..., 3) points. Those that are kept are negative."""
        # A matrix product could round equal points differently, and so tear a seam open.
        terms = (np.asarray(points, float) - self.point) * self.normal
        return np.asarray(terms[..., 0] + terms[..., 1] + terms[..., 2])

    def clip_rays(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Floats]:
        """Return the least and the greatest `t` at which each ray is on the kept side.

        Both are zero for a ray that never is.
        """
        height, rate = self.heights(origins), np.asarray(directions, float) @ self.normal
        crosses = np.where(height < 0, rate > 0, rate < 0)
        t = np.where(crosses, -height / np.where(crosses, rate, 1), 0.0)
        return np.where(height < 0, 0.0, t), np.where(crosses == (height < 0), t, np.inf)


def default_section(
    scene: "Scene", camera: Camera, focus: Floats | None, axis: str | None
) -> Plane:
    """Return a plane that faces the camera, through `focus` or else the visible parts' middle."""
    if focus is None:
        focus = scene.with_parts(part for part in scene if part.visible).bounds.mean(axis=0)
    return Plane.facing(camera, focus, axis)
