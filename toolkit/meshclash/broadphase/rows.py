"""Collecting an unknown number of results from kernels, which cannot allocate."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Ints
from meshclash.kernel.jit import inlined
from meshclash.kernel.threads import run_chunks

MAX_ROWS = 100_000_000  # they take 1.6 GB
_FIRST_GUESS = 16  # rows for each item; memory pages that are never written cost nothing


def collect(
    search: Callable[[int, int, NDArray[Any]], int],
    count: int,
    chunk: int,
    dtype: DTypeLike,
    finish: Callable[[int, NDArray[Any]], NDArray[Any]] = lambda start, found: found.copy(),
) -> NDArray[Any]:
    """Run `search(start, stop, out)` on chunks of `range(count)`, and join what it finds.

    A search returns its number of results, and keeps counting when `out` is full. It is then run
    again with a larger array. `finish` converts the results of one chunk.
    """
    totals: list[int] = []

    def work(start: int, stop: int) -> NDArray[Any]:
        guess = 2 * max(totals[-4:], default=0) + _FIRST_GUESS * (stop - start) + 1
        out = np.empty(guess, dtype)
        found = search(start, stop, out)
        totals.append(found)
        if sum(totals) > MAX_ROWS:
            raise ArgumentError(f"the answer has more than {MAX_ROWS:,} rows, which is the limit")
        if found >= len(out):
            out = np.empty(found + 1, dtype)
            search(start, stop, out)
        return finish(start, out[:found])

    return np.concatenate(run_chunks(work, count, chunk))


@inlined
def output_index(out: NDArray[Any], found: int) -> int:
    """Return where the next result goes. All that do not fit overwrite the last item."""
    return min(found, len(out) - 1)


@inlined
def pair_key(a: int, b: int, base: int) -> int:
    """Encode an unordered pair of numbers below `base` as one number, for `sorted_rows`."""
    return min(a, b) * base + max(a, b)


def sorted_rows(keys: Ints, base: int) -> Ints:
    """Sort keys `a * base + b` in place, and decode them to (k, 2) rows `a, b`."""
    keys.sort()
    rows = np.empty((len(keys), 2), np.int64)
    np.floor_divide(keys, base, out=rows[:, 0])
    np.subtract(keys, rows[:, 0] * base, out=rows[:, 1])
    return rows
