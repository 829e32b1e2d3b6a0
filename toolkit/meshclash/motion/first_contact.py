"""The result of `Scene.first_contact`."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import (
    BoolOrArray,
    FloatOrArray,
    HitResult,
    StrOrArray,
    in_kind,
    vectors_in_kind,
)
from meshclash.motion.paths import Paths

PairNames = Sequence[tuple[str, str]]


class FirstContact(HitResult):
    """The first contact along a path. For a stack of paths, each field has the stack's axes."""

    _rows: Records
    _meeting: Bools
    _paths: Paths
    _names: PairNames
    _shape: tuple[int, ...]

    def __init__(
        self, rows: Records, meeting: Bools, paths: Paths, names: PairNames, shape: tuple[int, ...]
    ) -> None:
        vars(self).update(_rows=rows, _meeting=meeting, _paths=paths, _names=names, _shape=shape)

    @property
    def hit(self) -> BoolOrArray:
        """Whether a pair that is apart at the start comes into contact."""
        return in_kind(self._rows["pair"] >= 0, self._shape)

    @property
    def t(self) -> FloatOrArray:
        """The time of the contact, from 0 at the start to 1 at the end; infinite on a miss."""
        return cast(FloatOrArray, in_kind(self._rows["t"], self._shape))

    @property
    def a(self) -> StrOrArray:
        """The name of the pair's first part; `None` on a miss."""
        return part_names(self._names, 0, self._rows["pair"], self._shape)

    @property
    def b(self) -> StrOrArray:
        """The name of the pair's second part; `None` on a miss."""
        return part_names(self._names, 1, self._rows["pair"], self._shape)

    @property
    def point(self) -> Floats:
        """The world point midway between the two parts at the contact; NaN on a miss."""
        return vectors_in_kind(self._rows["point"], self._shape)

    @lazy
    def configuration(self) -> Floats:
        """The joints' values at the contact, or at the path's end on a miss."""
        (starts, ends), t = self._paths, self._rows["t"][:, None]
        reached = np.where(t < 1, starts + np.minimum(t, 1) * (ends - starts), ends)
        return vectors_in_kind(reached, self._shape)

    @lazy
    def meeting_at_start(self) -> list[Any]:
        """The pairs of names that touch or overlap at the start. Nothing is proved of them.

        For a stack of paths, there is one such list for each.
        """
        lists = np.empty(len(self._meeting), object)
        for row, meeting in enumerate(self._meeting):
            lists[row] = [self._names[pair] for pair in np.flatnonzero(meeting).tolist()]
        return cast(list[Any], lists.reshape(self._shape).tolist())

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in ("hit", "t", "a", "b", "point"))
        return f"FirstContact({', '.join(shown)})"


def part_names(names: PairNames, side: int, pairs: Ints, shape: tuple[int, ...]) -> StrOrArray:
    """Return the name of the first or the second part of each pair, and `None` for the pair -1."""
    chosen = np.array([names[pair][side] if pair >= 0 else None for pair in pairs], object)
    return cast(StrOrArray, in_kind(chosen, shape))
