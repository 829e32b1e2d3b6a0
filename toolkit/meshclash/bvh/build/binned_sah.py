"""Split a range of faces in two by binned SAH, the surface area heuristic (Wald 2007).

The faces' boxes are sorted by their centres into up to 16 bins along each axis. The boundary
between bins with the least estimated cost becomes the splitting plane.

Here a box is one SIMD vector, `(x0, y0, z0, _, -x1, -y1, -z1, _)`, so the union of two is their
minimum. `boxes` has one for each primitive index. Its lane `FACE_LANE` holds the bits of the face
index, which thus moves with the box.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Indices, Singles
from meshclash.kernel.instructions import choose, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    lane,
    load,
    maximum,
    minimum,
    permute,
    reinterpret,
    select,
    shuffle,
    splat,
    store,
    truncate,
)
from meshclash.kernel.memory import stack_array

FACE_LANE = 3
NEGATED_HIGH = 4

_BINS = 16  # along each axis
_ALL_BINS = 3 * _BINS
_BIN_WORDS = _ALL_BINS * WIDTH
_SAMPLES = 128  # a long range is binned from a sample of 128 to 255 of its boxes
_CHOSEN_WORDS = 3 * 2 * _SAMPLES + WIDTH
_AREA_SCALE = 2.0**48  # keeps the area of a very small box from underflowing
_MIN_SPREAD = 2.0**-120  # avoids dividing by 0 where all centres are equal


class Halves(NamedTuple):
    middle: int  # the first primitive index of the right half
    left: Lanes  # the halves' boxes
    right: Lanes


class _Plane(NamedTuple):
    axis: int
    # Twice the coordinate, like `_centre`, in every lane. With a scalar, LLVM would compare scalars
    # and then widen the result to a mask, which is slow without AVX-512.
    position: Lanes


class _Bins(NamedTuple):
    """For each axis, `_BINS` boxes and counts, of which the first `used` are in use."""

    boxes: Singles
    counts: Indices
    used: int


@out_of_line
def split(boxes: Singles, start: int, stop: int, use_sah: bool) -> Halves:
    """Reorder the boxes from `start` to `stop` into two ranges, neither of them empty.

    Without `use_sah`, or if the plane leaves one half empty, the range is cut in the middle.
    """
    if use_sah:
        halves = _partition(boxes, start, stop, _best_plane(boxes, start, stop))
        if start < halves.middle < stop:
            return halves
    middle = (start + stop) // 2
    return Halves(middle, enclose(boxes, start, middle), enclose(boxes, middle, stop))


@out_of_line
def enclose(boxes: Singles, start: int, stop: int) -> Lanes:
    box = splat(math.inf)
    for primitive in range(start, stop):
        box = minimum(box, load(boxes, WIDTH * primitive))
    return box


@inlined
def area(box: Lanes) -> float:
    """Return a fixed multiple of a box's surface area."""
    extents = (shuffle(box, box, "01200120") + shuffle(box, box, "45644564")) * _AREA_SCALE
    faces = extents * shuffle(extents, extents, "12011201")
    return float(lane(faces, 0) + lane(faces, 1) + lane(faces, 2))


@inlined
def _centre(box: Lanes) -> Lanes:
    """Return twice a box's centre, as a box of no size."""
    return shuffle(box, box, "01204564") - shuffle(box, box, "45640120")


@inlined
def _best_plane(boxes: Singles, start: int, stop: int) -> _Plane:
    step = max((stop - start) // _SAMPLES, 1)
    centres, primitive = splat(math.inf), start
    while primitive < stop:
        centres = minimum(centres, _centre(load(boxes, WIDTH * primitive)))
        primitive += step
    used = min((stop - start) // 4 + 2, _BINS)
    bins = _Bins(stack_array(_BIN_WORDS, np.float32), stack_array(_ALL_BINS, np.int32), used)
    spread = maximum(-(centres + shuffle(centres, centres, "45670123")), _MIN_SPREAD)
    bins_per_unit = (used - 0.01) / spread  # the greatest centre falls just inside the last bin
    _clear(bins)
    # The bins are all chosen first. A store whose address is known late would stall the next load.
    chosen, samples = stack_array(_CHOSEN_WORDS, np.int32), (stop - start + step - 1) // step
    for sample in range(samples):
        centre = _centre(load(boxes, WIDTH * (start + sample * step)))
        store(chosen, 3 * sample, truncate((centre - centres) * bins_per_unit))
    for sample in range(samples):
        _add_to_bins(bins, chosen, sample, load(boxes, WIDTH * (start + sample * step)), step)
    axis, boundary = _cheapest_boundary(bins)
    positions = reinterpret(centres + boundary / bins_per_unit)
    return _Plane(axis, reinterpret(permute(positions, splat(axis))))


@inlined
def _clear(bins: _Bins) -> None:
    for index in range(_ALL_BINS):
        store(bins.boxes, WIDTH * index, splat(math.inf))
        bins.counts[index] = 0


@inlined
def _add_to_bins(bins: _Bins, chosen: Indices, sample: int, box: Lanes, weight: int) -> None:
    for axis in range(3):
        index = axis * _BINS + chosen[unsigned(3 * sample + axis)]
        store(bins.boxes, WIDTH * index, minimum(load(bins.boxes, WIDTH * index), box))
        bins.counts[unsigned(index)] += weight


@inlined
def _cheapest_boundary(bins: _Bins) -> tuple[int, int]:
    """Return the best split's axis and the first bin of its right half.

    An empty half costs NaN, so it is never chosen.
    """
    right_costs = stack_array(_BINS, np.float64)
    least, best = math.inf, 0
    for axis in range(3):
        first = axis * _BINS
        box, count = splat(math.inf), 0
        for index in range(bins.used - 1, 0, -1):
            box, count = _with_bin(bins, first + index, box, count)
            right_costs[unsigned(index)] = _cost(box, count)
        box, count = splat(math.inf), 0
        for index in range(1, bins.used):
            box, count = _with_bin(bins, first + index - 1, box, count)
            cost = _cost(box, count) + right_costs[unsigned(index)]
            best = choose(cost < least, first + index, best)
            least = choose(cost < least, cost, least)
    return best // _BINS, best % _BINS


@inlined
def _with_bin(bins: _Bins, index: int, box: Lanes, count: int) -> tuple[Lanes, int]:
    return minimum(box, load(bins.boxes, WIDTH * index)), count + bins.counts[unsigned(index)]


@inlined
def _cost(box: Lanes, count: int) -> float:
    """Estimate a child's cost as its area times the square root of its number of full leaves.

    The usual SAH counts faces. Here eight are tested as quickly as one, and a ray visits few of a
    subtree's leaves. Among the powers 0.3, 0.5, 0.7 and 1, the square root gives rays the fewest
    steps.
    """
    return area(box) * math.sqrt(np.float32((count + WIDTH - 1) // WIDTH))


@inlined
def _partition(boxes: Singles, start: int, stop: int, plane: _Plane) -> Halves:
    """Partition by Lomuto's scheme without a branch: always swap, and advance on a left box."""
    middle, left, right = start, splat(math.inf), splat(math.inf)
    for primitive in range(start, stop):
        low = WIDTH * primitive + plane.axis
        centre = boxes[unsigned(low)] - boxes[unsigned(low + NEGATED_HIGH)]
        box, goes_left = load(boxes, WIDTH * primitive), splat(centre) < plane.position
        store(boxes, WIDTH * primitive, load(boxes, WIDTH * middle))
        store(boxes, WIDTH * middle, box)
        middle += centre < lane(plane.position, 0)
        left = minimum(left, select(goes_left, box, math.inf))
        right = minimum(right, select(goes_left, math.inf, box))
    return Halves(middle, left, right)
