"""What the queries on convex shapes return.

A result only wraps the kernel's output, and reads a field when it is asked for. For one query the
fields are Python scalars and (3,) arrays. For a stack they have the stack's leading axes.

A single query takes a few microseconds, so the fields avoid extra calls, even to `typing.cast`.
"""

from typing import ClassVar

import numpy as np

from meshclash.convex.batches import CONVERGED, NORMAL, OTHER_POINT, POINT, STEPS, VALUE
from meshclash.kernel.arrays import Floats
from meshclash.kernel.results import (
    BoolOrArray,
    FloatOrArray,
    Frozen,
    HitResult,
    IntOrArray,
    in_kind,
)


class _Rows(Frozen):
    """A result whose fields are read from the rows that a kernel of `batches.py` wrote."""

    _SHOWN: ClassVar[tuple[str, ...]]
    _answers: Floats
    _shape: tuple[int, ...]

    def __init__(self, answers: Floats, shape: tuple[int, ...]) -> None:
        fields = self.__dict__
        fields["_answers"], fields["_shape"] = answers, shape

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._SHOWN)
        return f"{type(self).__name__}({shown})"

    def _number(self, column: int) -> FloatOrArray:
        if not self._shape:
            return self._answers.item(column)  # type: ignore[return-value]
        return in_kind(self._answers[:, column], self._shape)

    def _vector(self, column: int) -> Floats:
        return self._answers[:, column : column + 3].reshape(*self._shape, 3).copy()

    def _steps(self) -> IntOrArray:
        steps = self._number(STEPS)
        return steps.astype(np.int64) if self._shape else int(steps)  # type: ignore[return-value]


class Intersection(_Rows, HitResult):
    """The result of `intersects`. A single one is true on a hit."""

    _SHOWN = ("hit", "vector", "iterations")

    @property
    def hit(self) -> BoolOrArray:
        """Whether the shapes overlap or touch."""
        hit: BoolOrArray = self._number(VALUE) != 0.0
        return hit

    @property
    def vector(self) -> Floats:
        """A unit direction along which all of b lies beyond all of a; on a hit, the best tried."""
        return self._vector(NORMAL)

    @property
    def iterations(self) -> IntOrArray:
        """How often each shape's support function was called."""
        return self._steps()


class Separation(_Rows):
    """The result of `distance`."""

    _SHOWN = ("signed_distance", "point_a", "point_b", "normal", "iterations", "converged")

    @property
    def signed_distance(self) -> FloatOrArray:
        """`distance - depth`."""
        return self._number(VALUE) + 0.0  # adding 0.0 turns -0.0 into 0.0

    @property
    def distance(self) -> FloatOrArray:
        """The distance between the shapes; 0 if they touch or overlap."""
        return self._positive_part(self._number(VALUE))

    @property
    def depth(self) -> FloatOrArray:
        """How far b must move, along `normal`, to end the overlap; 0 if there is none."""
        return self._positive_part(-self._number(VALUE))

    @property
    def point_a(self) -> Floats:
        """The point of a that is closest to b, or deepest in it."""
        return self._vector(POINT)

    @property
    def point_b(self) -> Floats:
        """The point of b that is closest to a, or deepest in it."""
        return self._vector(OTHER_POINT)

    @property
    def normal(self) -> Floats:
        """The unit direction, from a to b, that attains the distance or the depth."""
        return self._vector(NORMAL)

    @property
    def vector(self) -> Floats:
        """`signed_distance * normal`: the shortest move of a that leaves the two just touching."""
        return self.normal * self._answers[:, VALUE].reshape(*self._shape, 1)

    @property
    def iterations(self) -> IntOrArray:
        """How often each shape's support function was called."""
        return self._steps()

    @property
    def converged(self) -> BoolOrArray:
        """Whether `signed_distance` was proved to be within the tolerance."""
        converged: BoolOrArray = self._number(CONVERGED) != 0.0
        return converged

    def _positive_part(self, value: FloatOrArray) -> FloatOrArray:
        if self._shape:
            return np.where(value > 0.0, value, 0.0)  # type: ignore[return-value]
        return value if value > 0.0 else 0.0  # type: ignore[return-value]


class SimpleCast(_Rows, HitResult):
    """The result of `shapecast_simple`. A single one is true on a hit."""

    _SHOWN: ClassVar[tuple[str, ...]] = ("hit", "distance")

    @property
    def hit(self) -> BoolOrArray:
        """Whether there is a contact on the way, its start and end included."""
        return self._number(VALUE) < np.inf  # type: ignore[return-value]

    @property
    def distance(self) -> FloatOrArray:
        """How far the first contact is along the cast, in world units; infinite on a miss."""
        return self._number(VALUE)


class Cast(SimpleCast):
    """The result of `raycast` and `shapecast`. A single one is true on a hit."""

    _SHOWN = ("hit", "distance", "point", "normal")

    @property
    def point(self) -> Floats:
        """Where the target is touched; NaN on a miss."""
        return self._vector(POINT)

    @property
    def normal(self) -> Floats:
        """The target's outward unit normal; zero if the cast starts in contact, NaN on a miss."""
        return self._vector(NORMAL)
