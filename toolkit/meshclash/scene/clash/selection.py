"""Select the pairs of parts to search for clashes, by names and patterns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Bools, Ints
from meshclash.scene.patterns import Matcher

Patterns = str | Iterable[str]


class Selection:
    """The pairs with one part in `parts` and the other in `against`, less those that are ignored.

    `None` stands for every part. A pattern that matches no part is an error, except in the scene's
    own pairs `ignored`, which may outlive their parts.
    """

    def __init__(
        self,
        matcher: Matcher,
        parts: Patterns | None,
        against: Patterns | None,
        ignore: Iterable[Iterable[str]],
        ignored: Iterable[Sequence[str]] = (),
    ) -> None:
        self._matcher = matcher
        self._masks = self._mask(parts, "parts"), self._mask(against, "against")
        given = [_as_pair(each) for each in _as_list(ignore, "ignore")]
        for pair in given:
            for pattern in pair:
                matcher.require(pattern)
        # For each pattern of an ignored pair, the patterns that it is paired with.
        self._partners: dict[object, set[object]] = defaultdict(set)
        for a, b in (*given, *ignored):
            self._partners[a].add(b)
            self._partners[b].add(a)
        # For each row, those of the patterns that match it.
        self._patterns: dict[int, list[object]] = defaultdict(list)
        for pattern in self._partners:
            for row in matcher.rows(pattern):
                self._patterns[row].append(pattern)

    def includes(self, pairs: Ints) -> Bools:
        """Return which of the (k, 2) pairs of rows are selected."""
        included = _has_one_in_each(pairs, *self._masks)
        suspects = np.flatnonzero(included & np.isin(pairs, list(self._patterns)).all(axis=1))
        included[suspects] = [not self._ignores(a, b) for a, b in pairs[suspects].tolist()]
        return included

    def _ignores(self, a: int, b: int) -> bool:
        return not all(self._partners[p].isdisjoint(self._patterns[b]) for p in self._patterns[a])

    def _mask(self, patterns: Patterns | None, argument: str) -> Bools:
        chosen = np.full(len(self._matcher.names), patterns is None)
        if patterns is not None:
            for pattern in _as_list(patterns, argument):
                chosen[self._matcher.require(pattern)] = True
        return chosen


def as_lists(
    parts: Patterns | None, against: Patterns | None, ignore: Iterable[Iterable[str]]
) -> tuple[Any, Any, Any]:
    """Copy the arguments of `Selection`, which may be generators, so that several can be made."""
    return (
        None if parts is None else _as_list(parts, "parts"),
        None if against is None else _as_list(against, "against"),
        [_as_pair(each) for each in _as_list(ignore, "ignore")],
    )


def _has_one_in_each(pairs: Ints, first: Bools, second: Bools) -> Bools:
    a, b = pairs[:, 0], pairs[:, 1]
    return (first[a] & second[b]) | (first[b] & second[a])


def _as_list(value: object, argument: str) -> list[object]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise ArgumentError(f"{argument} must be a list, not {value!r}")
    return list(value)


def _as_pair(value: object) -> list[object]:
    pair = _as_list(value, "each item of ignore")
    if len(pair) != 2:
        raise ArgumentError(f"each item of ignore must be two names or patterns, not {value!r}")
    return pair
