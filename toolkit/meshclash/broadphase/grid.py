"""All overlapping pairs, by a hierarchical spatial hash (Mirtich 1997; Teschner et al. 2003).

Each box goes into the finest grid whose cells are at least as wide as it is, so even a huge box
covers only two cells along each axis. It is tested against the boxes in that grid and in the
coarser ones. Two boxes may share several cells. They are reported only from the cell that holds the
minimum corner of their overlap.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.broadphase.boxes import Box, load_box, overlap
from meshclash.broadphase.rows import collect, output_index, pair_key, sorted_rows
from meshclash.kernel.arrays import Floats, Indices, Ints
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.vectors import Vec3, highest

Cell = tuple[int, int, int]

_CHUNK = 2048
_FINEST = 3.0  # the width of the finest cells, in median box widths
_COARSENING = 4.0  # the ratio of the cell widths of two successive levels
# No box is more cells than this from the origin, so a rounding is at most 2**-13 of a cell.
_MAX_CELLS = 2.0**40


class Grid(NamedTuple):
    boxes: Floats
    levels: Ints  # each box's level
    scales: Floats  # each level's cells per unit of length
    starts: Ints  # where each bucket starts in `members`; the bucket count is a power of two
    members: Indices


def grid_pairs(boxes: Floats) -> Ints:
    levels, scales = _choose_levels(boxes)
    buckets = 4 << len(boxes).bit_length()
    grid = Grid(boxes, levels, scales, np.zeros(buckets + 1, np.int64), np.empty(0, np.int32))
    _fill(grid)
    np.cumsum(grid.starts, out=grid.starts)
    grid = grid._replace(members=np.empty(grid.starts[-1], np.int32))
    _fill(grid)

    def search(start: int, stop: int, out: Ints) -> int:
        return _search(grid, start, stop, out)

    return sorted_rows(collect(search, len(boxes), _CHUNK, np.int64), len(boxes))


def _choose_levels(boxes: Floats) -> tuple[Ints, Floats]:
    """Return each box's level, and the scales of the levels in use, from the finest."""
    sizes = boxes[:, 1] - boxes[:, 0]
    widths = np.maximum(np.maximum(sizes[:, 0], sizes[:, 1]), sizes[:, 2])
    finest = max(_FINEST * float(np.median(widths)), np.abs(boxes).max() / _MAX_CELLS, 1e-200)
    steps = np.ceil(np.log(np.maximum(widths / finest, 1)) / np.log(_COARSENING)).astype(np.int64)
    used = np.flatnonzero(np.bincount(steps))
    return np.searchsorted(used, steps), _COARSENING ** -used.astype(np.float64) / finest


@kernel
def _fill(grid: Grid) -> None:
    """Run one pass of a counting sort of the boxes into buckets.

    While `members` is empty, this counts into `starts`. Afterwards it fills each bucket from its
    end.
    """
    for index in range(len(grid.boxes)):
        level = grid.levels[index]
        first, last = _cells(load_box(grid.boxes, index), grid.scales[level])
        for x in range(first[0], last[0] + 1):
            for y in range(first[1], last[1] + 1):
                for z in range(first[2], last[2] + 1):
                    bucket = _bucket(grid, level, (x, y, z))
                    if len(grid.members):
                        grid.starts[bucket] -= 1
                        grid.members[grid.starts[bucket]] = index
                    else:
                        grid.starts[bucket] += 1


@kernel
def _search(grid: Grid, start: int, stop: int, out: Ints) -> int:
    found = 0
    for index in range(start, stop):
        for level in range(grid.levels[index], len(grid.scales)):
            first, last = _cells(load_box(grid.boxes, index), grid.scales[level])
            for x in range(first[0], last[0] + 1):
                for y in range(first[1], last[1] + 1):
                    for z in range(first[2], last[2] + 1):
                        found = _search_cell(grid, index, level, (x, y, z), out, found)
    return found


@inlined
def _search_cell(grid: Grid, index: int, level: int, cell: Cell, out: Ints, found: int) -> int:
    box, bucket = load_box(grid.boxes, index), _bucket(grid, level, cell)
    # A bucket's indices descend. Within one level, the box with the lower index reports a pair.
    floor = index if level == grid.levels[index] else -1
    previous = -1  # two of a box's cells can share a bucket
    for other in grid.members[grid.starts[bucket] : grid.starts[bucket + 1]]:
        if other <= floor:
            break
        partner = load_box(grid.boxes, other)
        if (
            overlap(box, partner)
            and other != previous
            and grid.levels[other] == level
            and _cell(highest(box.low, partner.low), grid.scales[level]) == cell
        ):
            out[output_index(out, found)] = pair_key(index, other, len(grid.boxes))
            found += 1
        previous = other
    return found


@inlined
def _cells(box: Box, scale: float) -> tuple[Cell, Cell]:
    return _cell(box.low, scale), _cell(box.high, scale)


@inlined
def _cell(point: Vec3, scale: float) -> Cell:
    """Return a point's cell. Rounding is monotonic, so overlapping boxes always share a cell."""
    return math.floor(point[0] * scale), math.floor(point[1] * scale), math.floor(point[2] * scale)


@inlined
def _bucket(grid: Grid, level: int, cell: Cell) -> int:
    """Hash a cell. Neighbours in z get adjacent buckets, and so share cache lines."""
    column = (cell[0] * 73856093 + cell[1] * 19349663 + level * 83492791) * 0x2545F4914F6CDD1D
    return ((column >> 32) + cell[2]) & (len(grid.starts) - 2)
