"""Lays out labels beside their points, inside the view and without overlap."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_OFFSET = 12  # pixels between a point and its label's corner
_ROWS = 4  # the number of rows that a label may move up or down to find room


class Rect(NamedTuple):
    """A rectangle in pixels. (`x`, `y`) is its top left corner."""

    x: int
    y: int
    width: int
    height: int

    def overlaps(self, other: "Rect") -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height


def arranged(rects: Iterable[Rect], view: tuple[int, int]) -> list[Rect | None]:
    """Move each label's rectangle from its point to a free position nearby.

    The result is `None` for a label that has no room, or whose point is out of view.
    """
    placed: list[Rect | None] = []
    for rect in rects:
        candidates = (
            _candidates(rect, view) if 0 <= rect.x < view[0] and 0 <= rect.y < view[1] else ()
        )
        free = (p for p in candidates if not any(other and p.overlaps(other) for other in placed))
        placed.append(next(free, None))
    return placed


def _candidates(rect: Rect, view: tuple[int, int]) -> Iterator[Rect]:
    """Yield the positions to try for a label, the nearest to its point first."""
    for row, right, above in itertools.product(range(_ROWS), (True, False), (True, False)):
        rise = _OFFSET + row * (rect.height + 1)
        x = rect.x + _OFFSET if right else rect.x - _OFFSET - rect.width
        y = rect.y - rise - rect.height if above else rect.y + rise
        yield rect._replace(
            x=max(min(x, view[0] - rect.width), 0), y=max(min(y, view[1] - rect.height), 0)
        )
