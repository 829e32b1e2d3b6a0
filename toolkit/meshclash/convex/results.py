"""What the queries on convex shapes return.

A result is a view of the kernel's rows, so making one costs next to nothing. For one query its
fields are plain numbers and (3,) arrays; for a stack they have the stack's leading axes.
"""

from typing import Any, ClassVar

import numpy as np

from meshclash.convex.batches import CONVERGED, NORMAL, OTHER_POINT, POINT, STEPS, VALUE
from meshclash.kernel.arrays import Floats, read_only
from meshclash.kernel.truth import truth_of


class _Result:
    __slots__ = ("_answers", "_shape")
    _SHOWN: ClassVar[tuple[str, ...]]

    def __init__(self, answers: Floats, shape: tuple[int, ...]) -> None:
        self._answers = answers
        self._shape = shape

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._SHOWN)
        return f"{type(self).__name__}({shown})"

    def _number(self, column: int) -> Any:
        if not self._shape:
            return self._answers.item(column)
        return read_only(self._answers[:, column].reshape(self._shape))

    def _vector(self, column: int) -> Floats:
        return self._answers[:, column : column + 3].reshape(*self._shape, 3).copy()

    def _steps(self) -> Any:
        steps = self._number(STEPS)
        return steps.astype(np.int64) if self._shape else int(steps)


class _Verdict(_Result):
    __slots__ = ()

    @property
    def hit(self) -> Any:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return truth_of(self.hit)


class Intersection(_Verdict):
    """The answer of `intersects`. A single one is true on a hit."""

    __slots__ = ()
    _SHOWN = ("hit", "vector", "iterations")

    @property
    def hit(self) -> Any:
        """Whether the shapes overlap or touch."""
        return self._number(VALUE) != 0.0

    @property
    def vector(self) -> Floats:
        """A unit direction along which all of b lies beyond all of a; on a hit, the best tried."""
        return self._vector(NORMAL)

    @property
    def iterations(self) -> Any:
        """How often each shape's support function was called."""
        return self._steps()


class Separation(_Result):
    """The answer of `distance`."""

    __slots__ = ()
    _SHOWN = ("signed_distance", "point_a", "point_b", "normal", "iterations", "converged")

    @property
    def signed_distance(self) -> Any:
        """`distance - depth`."""
        return self._number(VALUE) + 0.0

    @property
    def distance(self) -> Any:
        """The gap; 0 if the shapes touch or overlap."""
        return self._positive_part(self._number(VALUE))

    @property
    def depth(self) -> Any:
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
        """The unit direction, from a to b, that attains the gap or the depth."""
        return self._vector(NORMAL)

    @property
    def vector(self) -> Floats:
        """`signed_distance * normal`: the shortest move of a that leaves the two just touching."""
        return self.normal * self._answers[:, VALUE].reshape(*self._shape, 1)

    @property
    def iterations(self) -> Any:
        """How often each shape's support function was called."""
        return self._steps()

    @property
    def converged(self) -> Any:
        """Whether `signed_distance` was proved to be within the tolerance."""
        return self._number(CONVERGED) != 0.0

    def _positive_part(self, value: Any) -> Any:
        if self._shape:
            return np.where(value > 0.0, value, 0.0)
        return value if value > 0.0 else 0.0


class SimpleCast(_Verdict):
    """The answer of `shapecast_simple`. A single one is true on a hit."""

    __slots__ = ()
    _SHOWN: ClassVar[tuple[str, ...]] = ("hit", "distance")

    @property
    def hit(self) -> Any:
        """Whether there is a contact on the way, its start and end included."""
        return self._number(VALUE) < np.inf

    @property
    def distance(self) -> Any:
        """How far the first contact is along the cast, in world units; infinite on a miss."""
        return self._number(VALUE)


class Cast(SimpleCast):
    """The answer of `raycast` and `shapecast`. A single one is true on a hit."""

    __slots__ = ()
    _SHOWN = ("hit", "distance", "point", "normal")

    @property
    def point(self) -> Floats:
        """Where the target is touched; NaN on a miss."""
        return self._vector(POINT)

    @property
    def normal(self) -> Floats:
        """The target's outward unit normal; zero if the cast starts in contact, NaN on a miss."""
        return self._vector(NORMAL)
