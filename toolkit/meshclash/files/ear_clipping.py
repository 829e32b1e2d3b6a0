"""Triangles for concave polygons, by cutting off ears (Meisters, "Polygons Have Ears", 1975)."""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.kernel.jit import compiled, kernel


class _Rings(NamedTuple):
    """The polygons' corners, in linked rings that shrink."""

    points: Floats
    before: Ints
    after: Ints
    cut: Bools
    by_x: Ints
    """Each polygon's corners from left to right, so that an ear looks only at those near it."""
    rank: Ints
    """Each corner's place in `by_x`."""


def clip_ears(points: Floats, sizes: Ints) -> Ints:
    """`size - 2` triangles for each anticlockwise polygon, as indices into the 2D `points`.

    They always have the polygon's outline. If that crosses itself, they overlap.
    """
    ends = np.cumsum(sizes)
    firsts = ends - sizes
    before, after = np.arange(len(points)) - 1, np.arange(len(points)) + 1
    before[firsts], after[ends - 1] = ends - 1, firsts
    by_x = np.lexsort((points[:, 0], np.repeat(firsts, sizes)))
    rings = _Rings(points, before, after, np.zeros(len(points), bool), by_x, np.argsort(by_x))
    triangles = np.empty((len(points) - 2 * len(sizes), 3), np.int64)
    _clip(rings, firsts, ends, triangles)
    return triangles


@kernel
def _clip(rings: _Rings, firsts: Ints, ends: Ints, triangles: Ints) -> None:
    made = 0
    for polygon in range(len(firsts)):
        first, end = firsts[polygon], ends[polygon]
        tip, left, failures, earless = first, end - first, 0, False
        while left > 2:
            a, c = rings.before[tip], rings.after[tip]
            if earless or _is_ear(rings, tip, first, end):
                triangles[made, 0], triangles[made, 1], triangles[made, 2] = a, tip, c
                rings.after[a], rings.before[c], rings.cut[tip] = c, a, True
                # Passing over the neighbour keeps the ears small, and so their searches short.
                tip, left, failures, made = rings.after[c], left - 1, 0, made + 1
            else:
                tip, failures = c, failures + 1
                earless = failures > left


@compiled
def _is_ear(rings: _Rings, b: int, first: int, end: int) -> bool:
    a, c, points = rings.before[b], rings.after[b], rings.points
    if not _turn(points, a, b, c) > 0:
        return False
    low = min(points[a, 0], points[b, 0], points[c, 0])
    high = max(points[a, 0], points[b, 0], points[c, 0])
    for step in (-1, 1):
        place = rings.rank[b] + step
        while first <= place < end and low <= points[rings.by_x[place], 0] <= high:
            corner = rings.by_x[place]
            if not rings.cut[corner] and _blocks(points, corner, a, b, c):
                return False
            place += step
    return True


@compiled
def _blocks(points: Floats, p: int, a: int, b: int, c: int) -> bool:
    """Whether `p` is in the triangle, but not at a corner, as where a hole joins the outline."""
    for corner in (a, b, c):
        if points[p, 0] == points[corner, 0] and points[p, 1] == points[corner, 1]:
            return False
    return (
        _turn(points, a, b, p) >= 0 and _turn(points, b, c, p) >= 0 and _turn(points, c, a, p) >= 0
    )


@compiled
def _turn(points: Floats, a: int, b: int, c: int) -> float:
    x, y = points[a, 0], points[a, 1]
    return float((points[b, 0] - x) * (points[c, 1] - y) - (points[b, 1] - y) * (points[c, 0] - x))
