"""The arguments and results of point queries."""

import math
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_stack, require_finite
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.truth import truth_of
from meshclash.mesh.results import Frozen, in_kind


class ClosestPoints(Frozen):
    """The nearest point of a surface to one point, or arrays for a stack of points.

    Where no face is near enough, `point` is NaN, `distance` is infinite and `face` is -1.
    """

    _rows: Records
    _shape: tuple[int, ...]

    def __init__(self, rows: Records, shape: tuple[int, ...]) -> None:
        vars(self).update(_rows=rows, _shape=shape)

    @property
    def hit(self) -> Any:
        return self.face >= 0

    @cached_property
    def point(self) -> Any:
        return self._column("point")

    @cached_property
    def distance(self) -> Any:
        return self._column("distance")

    @cached_property
    def face(self) -> Any:
        return self._column("face")

    def __bool__(self) -> bool:
        return truth_of(self.hit)

    def __repr__(self) -> str:
        if self._shape:
            return f"<ClosestPoints: {math.prod(self._shape)} points>"
        found = f"face {self.face} at distance {self.distance:g}" if self else "none"
        return f"<ClosestPoints: {found}>"

    def _column(self, name: str) -> Any:
        return in_kind(self._rows[name].copy(), self._shape)


def as_points(points: ArrayLike) -> tuple[tuple[int, ...], Floats]:
    """The shape of the stack, and its (n, 3) rows."""
    stack = require_finite(as_stack(points, "points", (3,)), "points")
    return stack.shape[:-1], stack.reshape(-1, 3)


def as_limit(max_distance: float) -> float:
    limit = as_floats(max_distance, "max_distance")
    if limit.ndim or not limit >= 0:
        raise ArgumentError(f"max_distance must be one number, 0 or more, not {max_distance!r}")
    return float(limit)
