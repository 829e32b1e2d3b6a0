"""Select the pairs of parts to search for clashes, by names and shell patterns."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arrays import Bools, Ints

Patterns = str | Iterable[str]

_WILDCARDS = frozenset("*?[")


class Selection:
    """The pairs with one part in `parts` and the other in `against`, less those in `ignore`.

    `None` stands for every part. A name or a pattern that matches no part is an error.
    """

    def __init__(
        self,
        names: Sequence[str],
        parts: Patterns | None,
        against: Patterns | None,
        ignore: Iterable[Iterable[str]],
    ) -> None:
        self._rows = {name: row for row, name in enumerate(names)}
        self._masks = self._mask(parts, "parts"), self._mask(against, "against")
        self._ignored = [
            (self._matching(a), self._matching(b))
            for a, b in map(_as_pair, _as_list(ignore, "ignore"))
        ]

    def includes(self, pairs: Ints) -> Bools:
        """Return which of the (k, 2) pairs of indices into `names` are selected."""
        included = _has_one_in_each(pairs, *self._masks)
        for masks in self._ignored:
            included &= ~_has_one_in_each(pairs, *masks)
        return included

    def _mask(self, patterns: Patterns | None, argument: str) -> Bools:
        chosen = np.full(len(self._rows), patterns is None)
        if patterns is not None:
            for pattern in _as_list(patterns, argument):
                chosen |= self._matching(pattern)
        return chosen

    def _matching(self, pattern: object) -> Bools:
        """Return a mask of the matching parts. An exact name wins, even if it has wildcards."""
        if not isinstance(pattern, str):
            raise ArgumentError(f"a part's name or pattern must be a str, not {pattern!r}")
        if pattern in self._rows:
            return np.asarray(np.arange(len(self._rows)) == self._rows[pattern])
        if _WILDCARDS.isdisjoint(pattern):
            raise unknown_part(pattern, self._rows)
        matches = np.array([fnmatchcase(name, pattern) for name in self._rows], np.bool_)
        if not matches.any():
            raise NotFoundError(f"no part matches {pattern!r}{_hint(pattern, self._rows)}")
        return matches


def unknown_part(name: object, names: Iterable[str]) -> NotFoundError:
    return NotFoundError(f"the scene has no part named {name!r}{_hint(str(name), names)}")


def _hint(name: str, names: Iterable[str]) -> str:
    close = get_close_matches(name, names, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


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
