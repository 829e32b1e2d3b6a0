"""Where labels go: beside their points, inside the view, and off one another."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_GAP = 12  # pixels between a point and its label's corner
_ROWS = 4  # that a label may move up or down to find room


class Card(NamedTuple):
    """A rectangle of pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int

    def meets(self, other: "Card") -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height


def arranged(cards: Iterable[Card], view: tuple[int, int]) -> list[Card | None]:
    """Move each card from its point to a free place. `None` if it has none, or is out of view."""
    placed: list[Card | None] = []
    for card in cards:
        places = _places(card, view) if 0 <= card.x < view[0] and 0 <= card.y < view[1] else ()
        free = (p for p in places if not any(other and p.meets(other) for other in placed))
        placed.append(next(free, None))
    return placed


def _places(card: Card, view: tuple[int, int]) -> Iterator[Card]:
    """The nicest first."""
    for row, right, above in itertools.product(range(_ROWS), (True, False), (True, False)):
        rise = _GAP + row * (card.height + 1)
        x = card.x + _GAP if right else card.x - _GAP - card.width
        y = card.y - rise - card.height if above else card.y + rise
        yield card._replace(
            x=max(min(x, view[0] - card.width), 0), y=max(min(y, view[1] - card.height), 0)
        )
