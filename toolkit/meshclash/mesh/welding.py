"""Vertex welding: finding the vertices that are equal, or nearly equal, in expected linear time.

Equal vertices are found with a hash table that uses linear probing. Close vertices are found with a
hashed uniform grid (Ericson, "Real-Time Collision Detection", section 12.1).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arguments import as_stack
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.instructions import prefetch
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.vectors import Vec3, dot, load3, sub

_EMPTY = -1
_PREFETCH_DISTANCE = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: Knuth's multiplier
_HALF_WORD = np.uint64(32)
_TOLERANCES_PER_CELL = 4  # wider cells are fewer to visit, but hold more points


def weld_exactly(vertices: ArrayLike) -> Indices:
    """Return, for each of (n, 3) vertices, the lowest index of a vertex with equal coordinates.

    -0.0 equals 0.0, and a vertex with a NaN equals no other.
    """
    points = as_stack(vertices, "vertices", (3,)).reshape(-1, 3)
    first = np.empty(len(points), np.int32)
    _find_equal(points, _table_for(len(points)), first)
    return first


def weld_within(points: Floats, tolerance: float) -> Indices:
    """Return, for each of (n, 3) finite points, the index of the point that it snaps to.

    The points are taken in order. Each snaps to the first unmoved earlier point within `tolerance`,
    or else stays where it is. So no point moves further than `tolerance`, and a long row of close
    points does not collapse into one.
    """
    first = np.empty(len(points), np.int32)
    if len(points):
        # The minimum size keeps cell indices exact in float64, and cells wider than any rounding.
        cell = max(_TOLERANCES_PER_CELL * tolerance, np.abs(points).max() * 2.0**-48, 1e-300)
        table, chain = _table_for(len(points)), np.empty_like(first)
        _find_near(points, float(tolerance), float(cell), table, chain, first)
    return first


def _table_for(count: int) -> Indices:
    """Make a hash table whose size is a power of two, and which `count` items at most half fill."""
    return np.full(1 << (2 * count).bit_length(), _EMPTY, np.int32)


@inlined
def _mixed(state: np.uint64, coordinate: float) -> np.uint64:
    # Round numbers differ only in their high bits, which a product alone would not spread.
    # Adding 0.0 turns -0.0 into 0.0.
    state ^= np.float64(coordinate + 0.0).view(np.uint64)
    return (state ^ (state >> _HALF_WORD)) * _GOLDEN


@inlined
def _bucket_of(point: Vec3, table: Indices) -> int:
    state = _mixed(_mixed(_mixed(_GOLDEN, point[0]), point[1]), point[2])
    return int(np.int64(state >> _HALF_WORD)) & (len(table) - 1)


@inlined
def _equal(a: Vec3, b: Vec3) -> bool:
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2])


@kernel
def _find_equal(points: Floats, table: Indices, first: Indices) -> None:
    # All the hashes are computed first, so that the second loop can prefetch its buckets.
    for index in range(len(points)):
        first[index] = _bucket_of(load3(points, index), table)
    for index in range(len(points)):
        prefetch(table, first[min(index + _PREFETCH_DISTANCE, len(points) - 1)])
        point, bucket = load3(points, index), np.int64(first[index])
        while table[bucket] != _EMPTY and not _equal(load3(points, table[bucket]), point):
            bucket = (bucket + 1) & (len(table) - 1)
        first[index] = index if table[bucket] == _EMPTY else table[bucket]
        if _equal(point, point):  # NaNs equal nothing, so they would form one long probe sequence
            table[bucket] = first[index]


@inlined
def _cells(coordinate: float, radius: float, cell: float) -> range:
    return range(
        math.floor((coordinate - radius) / cell), math.floor((coordinate + radius) / cell) + 1
    )


@kernel
def _find_near(
    points: Floats, tolerance: float, cell: float, table: Indices, chain: Indices, first: Indices
) -> None:
    """Fill `first` for `weld_within`, using grid cells of width `cell`.

    Each bucket of `table` starts a linked list of unmoved points, which `chain` continues.
    """
    for index in range(len(points)):
        point = load3(points, index)
        found = index
        for x in _cells(point[0], tolerance, cell):
            for y in _cells(point[1], tolerance, cell):
                for z in _cells(point[2], tolerance, cell):
                    other = table[_bucket_of((float(x), float(y), float(z)), table)]
                    while other != _EMPTY:
                        offset = sub(load3(points, other), point)
                        if other < found and dot(offset, offset) <= tolerance * tolerance:
                            found = other
                        other = chain[other]
        first[index] = found
        if found == index:
            home = np.floor(point[0] / cell), np.floor(point[1] / cell), np.floor(point[2] / cell)
            bucket = _bucket_of(home, table)
            chain[index], table[bucket] = table[bucket], index
