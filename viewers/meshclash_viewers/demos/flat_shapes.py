"""The flat shapes of the demo `primitives`. They lie at z = 0, and are queried in 2D."""

import numpy as np
from numpy.typing import ArrayLike

from meshclash import geometry
from meshclash.editor import circle, polyline
from meshclash.geometry import Closest, SolidHit
from meshclash.kernel.arrays import Floats
from meshclash_viewers.demos.demo import Movable


class Dot(Movable):
    def __init__(self, x: float, y: float) -> None:
        super().__init__((x, y, 0))

    @property
    def xy(self) -> Floats:
        return self.position[:2]


class Circle(Dot):
    def __init__(self, x: float, y: float, radius: float) -> None:
        super().__init__(x, y)
        self.radius = radius

    def outline(self) -> Floats:
        return circle(self.position, (0, 0, 1), self.radius)

    def contains(self, point: Floats) -> bool:
        return bool(geometry.point_sphere(point, self.xy, self.radius))

    def closest(self, point: Floats) -> Closest:
        return geometry.closest_on_sphere(point, self.xy, self.radius)

    def cast(self, origin: Floats, direction: Floats) -> SolidHit:
        return geometry.ray_sphere(origin, direction, self.xy, self.radius)


class Rectangle(Dot):
    def __init__(self, x: float, y: float, width: float, height: float) -> None:
        super().__init__(x, y)
        self._half = np.array([width, height]) / 2

    @property
    def bounds(self) -> Floats:
        return np.array([self.xy - self._half, self.xy + self._half])

    def outline(self) -> Floats:
        return outline_of(self.bounds)

    def contains(self, point: Floats) -> bool:
        return bool(self.closest(point).distance == 0)

    def closest(self, point: Floats) -> Closest:
        return geometry.closest_on_aabb(point, self.bounds)

    def cast(self, origin: Floats, direction: Floats) -> SolidHit:
        return geometry.ray_aabb(origin, direction, self.bounds)


Shape = Circle | Rectangle


def overlap(a: Shape, b: Shape) -> bool:
    if isinstance(a, Circle):
        if isinstance(b, Circle):
            return bool(geometry.sphere_sphere(a.xy, a.radius, b.xy, b.radius))
        return bool(geometry.sphere_aabb(a.xy, a.radius, b.bounds))
    return overlap(b, a) if isinstance(b, Circle) else bool(geometry.aabb_aabb(a.bounds, b.bounds))


def outline_of(bounds: Floats) -> Floats:
    (left, bottom), (right, top) = bounds
    corners = (left, bottom), (right, bottom), (right, top), (left, top)
    return polyline(lifted(corners), closed=True)


def lifted(points: ArrayLike) -> Floats:
    """Turn (..., 2) points into (..., 3) points at z = 0."""
    return np.insert(np.asarray(points, float), 2, 0.0, axis=-1)
