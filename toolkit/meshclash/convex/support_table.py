"""A lookup table from directions to the support points of a point cloud.

Directions are binned by an octahedral map: the upper and the lower half of an octahedron are each
flattened to a square of `resolution` by `resolution` cells. A cell lists every point that can be
the farthest along one of its directions. Unlike hill climbing along a hull's edges, this needs no
convex hull, cannot stall on a flat or noisy patch, and usually reads a single row.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Ints
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import Vec3, dot, greater, lesser, load3, sub

GROUP = 4  # a row of the table holds this many points, and then the row that continues it, or 0
ROW = GROUP + 1

_CORNERS = 4
_MAX_RESOLUTION = 512
# This bounds the memory. A point on a sharp edge, as of a cylinder, is in a whole line of cells.
_ENTRIES_PER_POINT = 24
_SHORT_LIST = 2.2  # with this mean length, few lists need a second row


class SupportTable(NamedTuple):
    points: Floats  # (n, 3): only the points that some cell lists
    table: Indices  # (rows, ROW): row i starts the list of cell i
    resolution: int


def build_support_table(points: Floats) -> SupportTable:
    """Split all cells in four until their lists are short, or the table is too large."""
    resolution, listed = 1, np.tile(np.arange(len(points), dtype=np.int32), 2)
    starts = np.arange(3) * len(points)
    budget = _ENTRIES_PER_POINT * len(points)
    while resolution == 1 or (
        resolution < _MAX_RESOLUTION and _SHORT_LIST * 2 * resolution**2 < len(listed) < budget
    ):
        resolution *= 2
        finer_starts = np.zeros(2 * resolution**2 + 1, np.int64)
        finer = np.empty(4 * len(listed), np.int32)
        _split_cells(points, starts, listed, resolution, finer_starts, finer)
        starts, listed = finer_starts, finer[: finer_starts[-1]]
    used = np.zeros(len(points), np.bool_)
    used[listed] = True
    return SupportTable(points[used], _as_table(starts, (np.cumsum(used) - 1)[listed]), resolution)


@inlined
def farthest_point(lookup: SupportTable, direction: Vec3) -> Vec3:
    table, points = lookup.table, lookup.points
    row = np.uint32(_cell_of(direction, lookup.resolution))
    best, greatest = np.uint32(0), -np.inf
    while True:
        for column in range(GROUP):
            index = np.uint32(table[row, column])
            projection = dot((points[index, 0], points[index, 1], points[index, 2]), direction)
            best = index if projection > greatest else best
            greatest = greater(projection, greatest)
        row = np.uint32(table[row, GROUP])
        if row == 0:
            return points[best, 0], points[best, 1], points[best, 2]


@inlined
def _cell_of(direction: Vec3, resolution: int) -> int:
    x, y, z = direction
    middle, last = 0.5 * resolution, resolution - 1.0
    factor = middle / (abs(x) + abs(y) + abs(z))
    row = int(lesser(greater((x + y) * factor + middle, 0.0), last))  # a NaN becomes 0
    column = int(lesser(greater((x - y) * factor + middle, 0.0), last))
    return ((z < 0.0) * resolution + row) * resolution + column


@compiled
def _corner_of(cell: int, corner: int, resolution: int) -> Vec3:
    """Return one of the four directions that span a cell. This is the inverse of `_cell_of`."""
    s = 2.0 * (cell // resolution % resolution + corner // 2) / resolution - 1.0
    t = 2.0 * (cell % resolution + corner % 2) / resolution - 1.0
    z = 1.0 - greater(abs(s), abs(t))
    return 0.5 * (s + t), 0.5 * (s - t), z if cell < resolution * resolution else -z


@kernel
def _split_cells(
    points: Floats,
    starts: Ints,
    listed: Indices,
    resolution: int,
    finer_starts: Ints,
    finer: Indices,
) -> None:
    """Give each cell the points of its parent's list that can be farthest in the cell.

    If another point is at least as far along all four corner directions, it is so in the whole
    cell.
    """
    winners = stack_array(_CORNERS, np.int32)
    count = 0
    for cell in range(2 * resolution * resolution):
        parent = cell // resolution // 2 * (resolution // 2) + cell % resolution // 2
        candidates = listed[starts[parent] : starts[parent + 1]]
        corners = (
            _corner_of(cell, 0, resolution),
            _corner_of(cell, 1, resolution),
            _corner_of(cell, 2, resolution),
            _corner_of(cell, 3, resolution),
        )
        for corner in range(_CORNERS):
            winners[corner] = _scan(points, candidates, corners[corner])
        for index in candidates:
            if _can_win(points, index, winners, corners):
                finer[count] = index
                count += 1
        finer_starts[cell + 1] = count


@compiled
def _scan(points: Floats, candidates: Indices, direction: Vec3) -> int:
    """Return the candidate that is farthest along a direction."""
    best: int = candidates[0]
    for index in candidates:
        if dot(sub(load3(points, index), load3(points, best)), direction) > 0.0:
            best = index
    return best


@compiled
def _can_win(points: Floats, index: int, winners: Indices, corners: tuple[Vec3, ...]) -> bool:
    """Return false if one of the corners' `winners` is at least as far along all four corners."""
    beaten = False
    for winner in winners:
        if winner == index:
            return True
        lead = sub(load3(points, index), load3(points, winner))
        ahead = False
        for corner in corners:
            ahead |= dot(lead, corner) > 0.0
        beaten |= not ahead
    return not beaten


def _as_table(starts: Ints, listed: Ints) -> Indices:
    """Chain each list through rows of `GROUP`, and pad the last row with its last point."""
    first, stop = starts[:-1], starts[1:]
    extra = (stop - first - 1) // GROUP
    second_row = len(first) + np.cumsum(extra) - extra
    owner = np.repeat(np.arange(len(first)), extra)
    rank = len(first) + np.arange(len(owner)) - second_row[owner] + 1
    begin = np.concatenate([first, first[owner] + GROUP * rank])[:, None]
    end = np.concatenate([stop, stop[owner]])[:, None]
    following = np.concatenate([second_row, second_row[owner] + rank])[:, None]
    members = listed[np.minimum(begin + np.arange(GROUP), end - 1)]
    return np.hstack([members, np.where(begin + GROUP < end, following, 0)]).astype(np.int32)
