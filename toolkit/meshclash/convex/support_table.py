"""The farthest of many points along a direction, without looking at most of them.

Directions are sorted into cells: each half of an octahedron is flattened to a square, and cut into
`side` by `side`. A cell lists every point that can be the farthest along one of its directions.
Unlike a walk along a hull's edges, this needs no hull, cannot stall on a flat or noisy patch, and
as a rule takes one step.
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
_MAX_SIDE = 512
_ENTRIES_PER_POINT = 24  # a point on a sharp rim is in a whole line of cells: this bounds memory
_SHORT_LIST = 2.2  # with this mean length, few lists need a second row


class SupportTable(NamedTuple):
    points: Floats  # (n, 3): those that some cell lists
    table: Indices  # (rows, ROW): row i starts the list of cell i
    side: int


def build_atlas(points: Floats) -> SupportTable:
    """Split the cells in four until their lists are short."""
    side, listed = 1, np.tile(np.arange(len(points), dtype=np.int32), 2)
    starts = np.arange(3) * len(points)
    budget = _ENTRIES_PER_POINT * len(points)
    while side == 1 or (side < _MAX_SIDE and _SHORT_LIST * 2 * side**2 < len(listed) < budget):
        side *= 2
        finer_starts = np.zeros(2 * side**2 + 1, np.int64)
        finer = np.empty(4 * len(listed), np.int32)
        _split_cells(points, starts, listed, side, finer_starts, finer)
        starts, listed = finer_starts, finer[: finer_starts[-1]]
    used = np.zeros(len(points), np.bool_)
    used[listed] = True
    return SupportTable(points[used], _as_table(starts, (np.cumsum(used) - 1)[listed]), side)


@inlined
def farthest_point(atlas: SupportTable, direction: Vec3) -> Vec3:
    table, points = atlas.table, atlas.points
    row = np.uint32(_cell_of(direction, atlas.side))
    best, height = np.uint32(0), -np.inf
    while True:
        for slot in range(GROUP):
            index = np.uint32(table[row, slot])
            reach = dot((points[index, 0], points[index, 1], points[index, 2]), direction)
            best = index if reach > height else best
            height = greater(reach, height)
        row = np.uint32(table[row, GROUP])
        if row == 0:
            return points[best, 0], points[best, 1], points[best, 2]


@inlined
def _cell_of(direction: Vec3, side: int) -> int:
    x, y, z = direction
    middle, last = 0.5 * side, side - 1.0
    factor = middle / (abs(x) + abs(y) + abs(z))
    row = int(lesser(greater((x + y) * factor + middle, 0.0), last))  # a NaN becomes 0
    column = int(lesser(greater((x - y) * factor + middle, 0.0), last))
    return ((z < 0.0) * side + row) * side + column


@compiled
def _corner_of(cell: int, corner: int, side: int) -> Vec3:
    """One of the four directions that span a cell. This undoes `_cell_of`."""
    s = 2.0 * (cell // side % side + corner // 2) / side - 1.0
    t = 2.0 * (cell % side + corner % 2) / side - 1.0
    z = 1.0 - greater(abs(s), abs(t))
    return 0.5 * (s + t), 0.5 * (s - t), z if cell < side * side else -z


@kernel
def _split_cells(
    points: Floats, starts: Ints, listed: Indices, side: int, finer_starts: Ints, finer: Indices
) -> None:
    """Give each cell its parent's list, less the points that another beats at all four corners."""
    winners = stack_array(_CORNERS, np.int32)
    count = 0
    for cell in range(2 * side * side):
        parent = cell // side // 2 * (side // 2) + cell % side // 2
        candidates = listed[starts[parent] : starts[parent + 1]]
        corners = (
            _corner_of(cell, 0, side),
            _corner_of(cell, 1, side),
            _corner_of(cell, 2, side),
            _corner_of(cell, 3, side),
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
    best: int = candidates[0]
    for index in candidates:
        if dot(sub(load3(points, index), load3(points, best)), direction) > 0.0:
            best = index
    return best


@compiled
def _can_win(points: Floats, index: int, winners: Indices, corners: tuple[Vec3, ...]) -> bool:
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
