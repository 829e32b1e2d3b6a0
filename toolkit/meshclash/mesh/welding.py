"""Finding the vertices that are the same, or nearly so, in linear time."""

import math

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arguments import as_stack
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.instructions import prefetch
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.vectors import Vec3, dot, load3, sub

_NONE = -1
_AHEAD = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: Knuth's multiplier
_HALF = np.uint64(32)
_TOLERANCES_PER_CELL = 4  # wider cells are fewer to visit, but hold more points


def weld_exactly(vertices: ArrayLike) -> Indices:
    """For each of (n, 3) vertices, the lowest index of one with equal coordinates.

    -0.0 equals 0.0, and a vertex with a NaN equals no other.
    """
    points = as_stack(vertices, "vertices", (3,)).reshape(-1, 3)
    first = np.empty(len(points), np.int32)
    _find_equal(points, _table_for(len(points)), first)
    return first


def weld_within(points: Floats, tolerance: float) -> Indices:
    """For each of (n, 3) finite points, the index of the point that it snaps to.

    In order, a point snaps to the first earlier one within `tolerance` that stayed put, or stays
    put itself. So none moves further than `tolerance`, and a row of close points is no chain.
    """
    first = np.empty(len(points), np.int32)
    if len(points):
        # The floor keeps cell numbers exact, and the cells wider than any rounding.
        cell = max(_TOLERANCES_PER_CELL * tolerance, np.abs(points).max() * 2.0**-48, 1e-300)
        table, chain = _table_for(len(points)), np.empty_like(first)
        _find_near(points, float(tolerance), float(cell), table, chain, first)
    return first


def _table_for(count: int) -> Indices:
    """An empty hash table, at most half full with `count` items; its size is a power of two."""
    return np.full(1 << (2 * count).bit_length(), _NONE, np.int32)


@inlined
def _mixed(state: np.uint64, coordinate: float) -> np.uint64:
    # Round numbers differ only in their high bits, which a product alone would not spread.
    state ^= np.float64(coordinate + 0.0).view(np.uint64)
    return (state ^ (state >> _HALF)) * _GOLDEN


@inlined
def _slot_of(point: Vec3, table: Indices) -> int:
    state = _mixed(_mixed(_mixed(_GOLDEN, point[0]), point[1]), point[2])
    return int(np.int64(state >> _HALF)) & (len(table) - 1)


@inlined
def _equal(a: Vec3, b: Vec3) -> bool:
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2])


@kernel
def _find_equal(points: Floats, table: Indices, first: Indices) -> None:
    # Hashing comes first so that the second loop knows which slots it will soon need.
    for index in range(len(points)):
        first[index] = _slot_of(load3(points, index), table)
    for index in range(len(points)):
        prefetch(table, first[min(index + _AHEAD, len(points) - 1)])
        point, slot = load3(points, index), np.int64(first[index])
        while table[slot] != _NONE and not _equal(load3(points, table[slot]), point):
            slot = (slot + 1) & (len(table) - 1)
        first[index] = index if table[slot] == _NONE else table[slot]
        if _equal(point, point):  # NaNs would pile up in one place
            table[slot] = first[index]


@inlined
def _cells(coordinate: float, reach: float, cell: float) -> range:
    return range(
        math.floor((coordinate - reach) / cell), math.floor((coordinate + reach) / cell) + 1
    )


@kernel
def _find_near(
    points: Floats, tolerance: float, cell: float, table: Indices, chain: Indices, first: Indices
) -> None:
    """`table` and `chain` list, for each cell of a hashed grid, the points that stayed put."""
    for index in range(len(points)):
        point = load3(points, index)
        found = index
        for x in _cells(point[0], tolerance, cell):
            for y in _cells(point[1], tolerance, cell):
                for z in _cells(point[2], tolerance, cell):
                    other = table[_slot_of((float(x), float(y), float(z)), table)]
                    while other != _NONE:
                        gap = sub(load3(points, other), point)
                        if other < found and dot(gap, gap) <= tolerance * tolerance:
                            found = other
                        other = chain[other]
        first[index] = found
        if found == index:
            home = np.floor(point[0] / cell), np.floor(point[1] / cell), np.floor(point[2] / cell)
            slot = _slot_of(home, table)
            chain[index], table[slot] = table[slot], index
