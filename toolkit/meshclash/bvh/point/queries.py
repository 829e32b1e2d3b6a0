"""Closest points, inside tests and winding numbers for batches of points, on all threads."""

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.point.closest_point import NO_FACE, closest_face, pose_metric
from meshclash.bvh.point.ray_crossings import CROSSINGS, count_crossings
from meshclash.bvh.point.winding_number import inside_from_crossings, winding_from_crossings
from meshclash.bvh.transform import identity
from meshclash.geometry.nearest import clamped
from meshclash.kernel.arrays import Bools, Floats, Ints, Records
from meshclash.kernel.instructions import prefetch
from meshclash.kernel.jit import kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import highest, load3, lowest, magnitude, scaled, sub

CLOSEST = np.dtype(
    [("point", np.float64, 3), ("distance", np.float64), ("face", np.int32)], align=True
)

_CLOSEST_CHUNK = 1 << 11
_SORTED_CHUNK = 1 << 18
_CLOSED_CHUNK, _OPEN_CHUNK = 1 << 14, 1 << 10
_GROUP_SIZE = 1 << 10
_NO_NUMBERS, _NO_FLAGS = np.empty(0), np.empty(0, np.bool_)

_SAMPLE = 64
_CELL_BITS = 5  # for each axis, since NumPy sorts 16-bit codes in linear time
_CELLS = 1 << _CELL_BITS


def closest_points(handle: Records, points: Floats, limit: float) -> Records:
    """Return a `CLOSEST` record for each point.

    A large batch is taken in Morton order, so that each point's face is a good hint for the next.
    """
    found = np.empty(len(points), CLOSEST)
    for start in range(0, len(points), _SORTED_CHUNK):
        chunk = slice(start, start + _SORTED_CHUNK)
        _find_in_order(handle, points[chunk], limit, found[chunk])
    return found


def _find_in_order(handle: Records, points: Floats, limit: float, found: Records) -> None:
    order = np.arange(len(points))
    if len(points) > _CLOSEST_CHUNK:
        cells = np.empty(len(points), np.uint16)
        _find_cells(points, cells)
        order = np.argsort(cells, kind="stable")
    run_chunks(
        lambda start, stop: _find_closest(handle, points, order[start:stop], limit, found),
        len(points),
        _CLOSEST_CHUNK,
    )


def contains_points(solid: Records, points: Floats) -> Bools:
    inside = np.empty(len(points), np.bool_)
    _classify_all(solid, points, _NO_NUMBERS, inside)
    return inside


def winding_numbers(solid: Records, points: Floats) -> Floats:
    numbers = np.empty(len(points))
    _classify_all(solid, points, numbers, _NO_FLAGS)
    return numbers


def _classify_all(solid: Records, points: Floats, numbers: Floats, inside: Bools) -> None:
    chunk = _OPEN_CHUNK if solid["moments"][0] else _CLOSED_CHUNK
    run_chunks(
        lambda a, b: _classify(solid, points[a:b], numbers[a:b], inside[a:b]), len(points), chunk
    )


@kernel
def _find_cells(points: Floats, cells: NDArray[np.uint16]) -> None:
    """Compute Morton codes in a grid over a sample of the points, which rarely has an outlier."""
    low = high = load3(points, 0)
    for index in range(0, len(points), len(points) // _SAMPLE + 1):
        low, high = lowest(low, load3(points, index)), highest(high, load3(points, index))
    rate = _CELLS / magnitude(sub(high, low))
    for index in range(len(points)):
        scaled_point, code = scaled(sub(load3(points, index), low), rate), 0
        for axis in range(3):
            cell = int(clamped(scaled_point[axis], (0.0, _CELLS - 1.0)))
            for bit in range(_CELL_BITS):
                code |= (cell >> bit & 1) << (3 * bit + axis)
        cells[index] = code


@kernel
def _find_closest(
    handles: Records, points: Floats, order: Ints, limit: float, found: Records
) -> None:
    metric, hint = pose_metric(handles[0], identity()), NO_FACE
    for position, index in enumerate(order):
        row, following = found[index], order[min(position + 1, len(order) - 1)]
        prefetch(points, 3 * following)
        prefetch(points, 3 * following + 2)
        prefetch(found, following)
        point, row.distance, hint = closest_face(
            handles[0], metric, load3(points, index), limit, hint, False
        )
        (row.point[0], row.point[1], row.point[2]), row.face = point, hint


@kernel
def _classify(solids: Records, points: Floats, numbers: Floats, inside: Bools) -> None:
    """Fill whichever of `numbers` and `inside` is not empty."""
    solid, results = solids[0], stack_array(_GROUP_SIZE, CROSSINGS)
    for start in range(0, len(points), _GROUP_SIZE):
        group = points[start : start + _GROUP_SIZE]
        count_crossings(solid.tree, solid.boundary.face_count == 0, group, results)
        for index in range(len(group)):
            point, crossings = load3(group, index), results[index]
            if len(numbers):
                numbers[start + index] = winding_from_crossings(solid, point, crossings.count)
            else:
                inside[start + index] = crossings.on_surface or inside_from_crossings(
                    solid, point, crossings.count
                )
