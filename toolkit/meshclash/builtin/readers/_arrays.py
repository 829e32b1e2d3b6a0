"""Array types, and ragged arrays: rows of different lengths, stored end to end with their sizes.

NumPy parses only rectangular tables. So a reader groups a file's records by their length, parses
each group as a table, and interleaves the tables to restore the file's order.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshclash.builtin._arrays import Bools, Floats, Ints

__all__ = ["Array", "Bools", "Floats", "Ints", "group_rows", "interleave", "offsets"]

Array = NDArray[Any]


def offsets(sizes: Ints) -> Ints:
    """Return where each row starts: the exclusive prefix sum of the sizes."""
    return np.cumsum(sizes) - sizes


def group_rows(keys: Array) -> list[Ints]:
    """Return, for each distinct key in ascending order, the rows that have it."""
    if not len(keys) or np.all(keys == keys[0]):
        return [np.arange(len(keys))]
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def interleave(groups: Sequence[Ints], tables: Sequence[Array]) -> tuple[Array, Ints]:
    """Merge tables into a ragged array's values and sizes. `tables[i]` has the rows `groups[i]`."""
    sizes = np.empty(sum(map(len, groups)), np.int64)
    for rows, table in zip(groups, tables):
        sizes[rows] = table.shape[1]
    if len(tables) == 1:
        return tables[0].ravel(), sizes
    values, first = np.empty(sizes.sum(), tables[0].dtype), offsets(sizes)
    for rows, table in zip(groups, tables):
        values[first[rows, None] + np.arange(table.shape[1])] = table
    return values, sizes
