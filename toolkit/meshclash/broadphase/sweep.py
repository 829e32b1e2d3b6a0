"""Sweep and prune: sort along one axis, and test each box against those that start within it."""

import numpy as np

from meshclash.broadphase.rows import collect, output_index, pair_key, sorted_rows
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.instructions import lowest_bit
from meshclash.kernel.jit import inlined, kernel

_CHUNK = 1024
_BLOCK = 64  # candidates that are tested together into one bit mask, in a loop that vectorises


def sweep_pairs(boxes: Floats) -> Ints:
    axis = _best_axis(boxes)
    order = np.argsort(boxes[:, 0, axis])
    low, high = np.ascontiguousarray(boxes[order].transpose(1, 2, 0))
    ends = np.searchsorted(low[axis], high[axis], side="right")
    low, high = np.delete(low, axis, 0), np.delete(high, axis, 0)

    def search(start: int, stop: int, out: Ints) -> int:
        return _sweep(low, high, order, ends, start, stop, out)

    return sorted_rows(collect(search, len(boxes), _CHUNK, np.int64), len(boxes))


def _best_axis(boxes: Floats) -> int:
    """Return the axis with the fewest candidates in a sample. One outlier would skew a variance."""
    low, high = boxes[:: len(boxes) // 1000 + 1].transpose(1, 2, 0)
    candidates = [np.searchsorted(np.sort(a), b, side="right").sum() for a, b in zip(low, high)]
    return int(np.argmin(candidates))


@kernel
def _sweep(
    low: Floats, high: Floats, order: Ints, ends: Ints, start: int, stop: int, out: Ints
) -> int:
    """Test each box `a` against the sorted boxes after it, up to `ends[a]`.

    `low` and `high` are (2, n), for the two axes that are not swept.
    """
    found = 0
    for a in range(start, stop):
        for first in range(a + 1, ends[a], _BLOCK):
            block = range(np.uint64(first), np.uint64(min(first + _BLOCK, ends[a])))
            hits = np.uint64(0)
            for b in block:
                hits |= np.uint64(_overlap(low, high, a, b)) << (b - np.uint64(first))
            while hits:
                other = order[first + lowest_bit(hits)]
                out[output_index(out, found)] = pair_key(order[a], other, len(order))
                found += 1
                hits &= hits - np.uint64(1)
    return found


@inlined
def _overlap(low: Floats, high: Floats, a: int, b: int) -> bool:
    first = (low[0, a] <= high[0, b]) & (low[0, b] <= high[0, a])
    return bool(first & (low[1, a] <= high[1, b]) & (low[1, b] <= high[1, a]))
