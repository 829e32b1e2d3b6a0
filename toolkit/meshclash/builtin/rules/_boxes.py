"""Find the overlapping pairs between two sets of boxes, in batches that bound the memory."""

from collections.abc import Iterator

import meshclash as mc
from meshclash.builtin._arrays import Floats, Ints

_MAX_AT_ONCE = 4_000_000  # pairs in a batch if every box overlaps every other: 64 MB of indices
_MIN_QUERIES = 64  # in a batch, so that the cost of a call stays small


def box_overlaps(queries: Floats, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yield matching indices into `queries` and `boxes`, which are (n, 2, 3) minima and maxima."""
    tree: mc.AABBTree[None] = mc.AABBTree()
    tree.insert_many(boxes)  # ids count from 0, so they are indices
    step = max(_MIN_QUERIES, _MAX_AT_ONCE // len(boxes))
    for start in range(0, len(queries), step):
        query, found = tree.overlaps_many(queries[start : start + step]).T
        yield start + query, found
