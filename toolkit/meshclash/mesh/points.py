"""The arguments and results of point queries."""

import math
from typing import cast

from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_stack, require_finite
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import (
    BoolOrArray,
    FloatOrArray,
    HitResult,
    IntOrArray,
    in_kind,
    vectors_in_kind,
)


class ClosestPoints(HitResult):
    """The nearest point of a surface to one point, or arrays for a stack of points.

    Where no face is near enough, `point` is NaN, `distance` is infinite and `face` is -1.
    """

    _rows: Records
    _shape: tuple[int, ...]

    def __init__(self, rows: Records, shape: tuple[int, ...]) -> None:
        vars(self).update(_rows=rows, _shape=shape)

    @property
    def hit(self) -> BoolOrArray:
        """Whether any face is within `max_distance`."""
        return cast(BoolOrArray, self.face >= 0)

    @lazy
    def point(self) -> Floats:
        return vectors_in_kind(self._rows["point"].copy(), self._shape)

    @lazy
    def distance(self) -> FloatOrArray:
        return cast(FloatOrArray, in_kind(self._rows["distance"].copy(), self._shape))

    @lazy
    def face(self) -> IntOrArray:
        return cast(IntOrArray, in_kind(self._rows["face"].copy(), self._shape))

    def __repr__(self) -> str:
        if self._shape:
            return f"<ClosestPoints: {math.prod(self._shape)} points>"
        found = f"face {self.face} at distance {self.distance:g}" if self else "none"
        return f"<ClosestPoints: {found}>"


def as_points(points: ArrayLike) -> tuple[tuple[int, ...], Floats]:
    """Check one point or a stack of them. Return the stack's shape and its (n, 3) rows."""
    stack = require_finite(as_stack(points, "points", (3,)), "points")
    return stack.shape[:-1], stack.reshape(-1, 3)


def as_limit(max_distance: float) -> float:
    limit = as_floats(max_distance, "max_distance")
    if limit.ndim or not limit >= 0:
        raise ArgumentError(f"max_distance must be one number, 0 or more, not {max_distance!r}")
    return float(limit)
