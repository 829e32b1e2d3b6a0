"""A perspective or orthographic camera on a turntable, in float64 world coordinates."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_stack, require_finite
from meshclash.kernel.arrays import Floats
from meshclash.kernel.lazy import lazy

_MAX_ELEVATION = math.radians(89.9)
_RADIANS_PER_PIXEL = 0.007
# The least camera distance, relative to the target's coordinates. Any closer, float64 could not
# tell one pixel from the next.
_MIN_RELATIVE_DISTANCE = 1e-11
ORTHO_REACH = 50.0
"""An orthographic camera sees this many times its distance, both before and behind its eye."""


@dataclass(frozen=True, eq=False, init=False)
class Camera:
    """An immutable camera that looks from `eye` at `target`, and orbits about `up`.

    `field_of_view` is vertical, in degrees, and `size` is the view's width and height. Pixels count
    from the top left corner, and a pixel's centre has integer coordinates.

    With `ortho`, the rays are parallel, and everything is as large as it would be at the target.
    """

    eye: Floats
    target: Floats
    up: Floats
    field_of_view: float
    size: tuple[int, int]
    ortho: bool

    def __init__(
        self,
        eye: ArrayLike = (2.4, -3.2, 2.2),
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike = (0, 0, 1),
        field_of_view: float = 35.0,
        size: tuple[int, int] = (1280, 800),
        *,
        ortho: bool = False,
    ) -> None:
        eye, target, up = as_vector(eye, "eye"), as_vector(target, "target"), as_vector(up, "up")
        if not up.any() or np.array_equal(eye, target):
            raise ArgumentError("a camera needs an eye apart from its target, and a non-zero up")
        if not 0 < field_of_view < 180:
            raise ArgumentError(f"field_of_view must be between 0 and 180, not {field_of_view!r}")
        if min(size) < 1:
            raise ArgumentError(f"size must be at least one pixel each way, not {size!r}")
        vars(self).update(
            eye=eye, target=target, up=unit(up), field_of_view=field_of_view, size=size, ortho=ortho
        )

    @lazy
    def distance(self) -> float:
        return math.dist(self.eye, self.target)

    @lazy
    def axes(self) -> Floats:
        """The view's right, up and forward directions, as the rows of a matrix."""
        forward = unit(self.target - self.eye)
        right = np.cross(forward, self.up)
        right = unit(right) if np.linalg.norm(right) > 1e-9 else perpendicular(self.up)
        return np.array([right, np.cross(right, forward), forward])

    @property
    def forward(self) -> Floats:
        return np.asarray(self.axes[2])

    @lazy
    def pixel_pose(self) -> Floats:
        """The 4x4 matrix that takes (x, y, 0) to the point of that pixel at the target's depth."""
        pose = np.eye(4)
        pose[:3, :3] = self.axes.T * (1, -1, 1) * self.distance * self._unit_pixel_size
        pose[:3, 3] = self.eye + self._slopes(0, 0) * self.distance
        return pose

    def origin(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return the (..., 3) origins of the rays through pixels."""
        slopes = self._slopes(x, y)
        if not self.ortho:
            return np.broadcast_to(self.eye, slopes.shape)
        return np.asarray(self.eye + (slopes - (1 + ORTHO_REACH) * self.forward) * self.distance)

    def direction(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return (..., 3) ray directions through pixels, scaled so that `t` is the view depth."""
        slopes = self._slopes(x, y)
        return np.broadcast_to(self.forward, slopes.shape) if self.ortho else slopes

    def ray(self, x: float, y: float) -> tuple[Floats, Floats]:
        """Return the origin and the unit direction of the ray through a pixel."""
        return self.origin(x, y), unit(self.direction(x, y))

    def line_of_sight(self, points: ArrayLike) -> Floats:
        """Return the (..., 3) directions in which world points are seen, at any length."""
        from_eye = np.asarray(points, float) - self.eye
        return np.broadcast_to(self.forward, from_eye.shape) if self.ortho else from_eye

    def homogeneous(self, points: ArrayLike) -> Floats:
        """Return (x w, y w, w) for world points at pixel (x, y). Behind the eye, w is negative."""
        local = (np.asarray(points, float) - self.eye) @ self.axes.T
        w = np.full_like(local[..., 2:], self.distance) if self.ortho else local[..., 2:]
        centre = (np.array(self.size) - 1) / 2
        return np.concatenate(
            [centre * w + local[..., :2] * (1, -1) / self._unit_pixel_size, w], -1
        )

    def project(self, points: ArrayLike) -> Floats:
        """Return the (..., 2) pixels of world points, or NaN for a point behind the eye."""
        scaled = self.homogeneous(points)
        return np.asarray(scaled[..., :2] / np.where(scaled[..., 2:] > 0, scaled[..., 2:], np.nan))

    def on_plane(
        self, x: float, y: float, point: ArrayLike, normal: ArrayLike | None = None
    ) -> Floats | None:
        """Intersect a pixel's ray with a plane through `point`, which by default faces the eye."""
        normal = self.forward if normal is None else np.asarray(normal, float)
        origin, direction = self.origin(x, y), self.direction(x, y)
        offset, rate = (np.asarray(point, float) - origin) @ normal, direction @ normal
        return origin + direction * (offset / rate) if offset * rate > 0 else None

    def pixel_size(self, point: ArrayLike) -> float:
        """Return the world length that one pixel covers at the depth of `point`."""
        return abs(float(self.homogeneous(point)[2])) * self._unit_pixel_size

    def orbit(self, dx: float, dy: float) -> Self:
        """Orbit about the target as if the scene were dragged by (`dx`, `dy`) pixels."""
        elevation = math.asin(np.clip(-self.forward @ self.up, -1, 1))
        elevation = min(max(elevation + dy * _RADIANS_PER_PIXEL, -_MAX_ELEVATION), _MAX_ELEVATION)
        right, turn = self.axes[0], -dx * _RADIANS_PER_PIXEL
        level = math.cos(turn) * np.cross(right, self.up) + math.sin(turn) * right
        return self.seen_from(math.cos(elevation) * level + math.sin(elevation) * self.up)

    def pan(self, dx: float, dy: float) -> Self:
        """Move sideways, so that whatever lies at the target's depth follows the pointer."""
        shift = (dy * self.axes[1] - dx * self.axes[0]) * self.pixel_size(self.target)
        return replace(self, eye=self.eye + shift, target=self.target + shift)

    def zoom(self, factor: float, x: float, y: float) -> Self:
        """Multiply the distance by `factor`, and keep what is under the pixel in place."""
        if (
            not max(_MIN_RELATIVE_DISTANCE * np.abs(self.target).max(), 1e-60)
            < self.distance * factor
            < 1e60
        ):
            return self
        fixed = self.eye + self._slopes(x, y) * self.distance
        eye, target = (fixed + (point - fixed) * factor for point in (self.eye, self.target))
        return replace(self, eye=eye, target=target)

    def seen_from(self, direction: ArrayLike) -> Self:
        """Put the eye in `direction` from the target, at the same distance."""
        return replace(self, eye=self.target + unit(direction) * self.distance)

    def framing(self, points: ArrayLike, *, margin: float = 1.15) -> Self:
        """Keep the view direction, and move so that (..., 3) points fill the view.

        The view is `margin` times as large as the points need.
        """
        cloud = np.reshape(points, (-1, 3))
        if not len(cloud := cloud[np.isfinite(cloud).all(axis=1)]):
            return self
        local = (cloud - cloud[0]) @ self.axes.T
        middle = (local[:, 2].min() + local[:, 2].max()) / 2
        slopes = np.array(self.size) / 2 * self._unit_pixel_size / margin
        # Find where each side of the frustum must be, at the middle depth, to hold every point.
        widening = (local[:, 2:] - middle) * slopes * (not self.ortho)
        low, high = (local[:, :2] + widening).min(axis=0), (local[:, :2] - widening).max(axis=0)
        target = cloud[0] + np.array([*(low + high) / 2, middle]) @ self.axes
        distance = max(((high - low) / 2 / slopes).max(), 0.6 * np.ptp(local[:, 2]))
        distance = max(distance or self.distance, _MIN_RELATIVE_DISTANCE * np.abs(target).max())
        return replace(self, eye=target - self.forward * distance, target=target)

    def towards(self, other: "Camera", fraction: float) -> Self:
        """Interpolate towards `other`. The distance is interpolated geometrically."""
        target = self.target + (other.target - self.target) * fraction
        distance = self.distance * (other.distance / self.distance) ** fraction
        forward = self.forward + (other.forward - self.forward) * fraction
        forward = unit(forward) if np.linalg.norm(forward) > 1e-6 else self.axes[0]
        return replace(self, eye=target - forward * distance, target=target)

    def _slopes(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return the offsets from the eye to pixels at a depth of 1, in perspective."""
        right, up, forward = self.axes
        across = (np.asarray(x, float) - (self.size[0] - 1) / 2) * self._unit_pixel_size
        down = (np.asarray(y, float) - (self.size[1] - 1) / 2) * self._unit_pixel_size
        return np.asarray(forward + across[..., None] * right - down[..., None] * up)

    @property
    def _unit_pixel_size(self) -> float:
        """The size of one pixel at a depth of 1."""
        return 2 * math.tan(math.radians(self.field_of_view) / 2) / self.size[1]


def unit(vector: ArrayLike) -> Floats:
    array = np.asarray(vector, float)
    return np.asarray(array / math.hypot(*array))


def perpendicular(vector: Floats) -> Floats:
    """Return the unit vector perpendicular to `vector` that is nearest to the x axis.

    If `vector` is itself near the x axis, the y axis is used instead.
    """
    axis = np.eye(3)[0 if abs(vector[0]) < 0.9 * math.hypot(*vector) else 1]
    return unit(np.cross(np.cross(vector, axis), vector))


def as_vector(value: ArrayLike, name: str) -> Floats:
    vector = require_finite(as_stack(value, name, (3,)), name)
    if vector.ndim != 1:
        raise ArgumentError(f"{name} must have shape (3,), not {vector.shape}")
    return vector.copy()
