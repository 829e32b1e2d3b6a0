"""Which boxes of one set meet which of another, in bounded memory."""

from collections.abc import Iterator

import meshclash as mc
from meshclash.builtin._arrays import Floats, Ints

_MOST_AT_ONCE = 4_000_000
_FEWEST_QUERIES = 64


def overlaps(queries: Floats, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Batches of index pairs into two stacks of (n, 2, 3) minima and maxima."""
    tree: mc.AABBTree[None] = mc.AABBTree()
    tree.insert_many(boxes)  # ids count from 0, so they are indices
    step = max(_FEWEST_QUERIES, _MOST_AT_ONCE // len(boxes))
    for start in range(0, len(queries), step):
        query, found = tree.overlaps_many(queries[start : start + step]).T
        yield start + query, found
