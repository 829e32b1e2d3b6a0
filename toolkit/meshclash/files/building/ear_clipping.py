"""Triangulation of 2D polygons by ear clipping (Meisters, "Polygons Have Ears", 1975).

An ear is a convex corner whose triangle contains no other corner. Polygons must run anticlockwise.
The orientation tests are plain floating point: they only choose among triangulations of an outline.
If no ear is left, as when the outline crosses itself, the remaining corners are clipped regardless.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.kernel.jit import compiled, kernel


class _Rings(NamedTuple):
    """The corners of all polygons. Each polygon's unclipped ones form a doubly linked ring."""

    points: Floats
    previous: Ints
    following: Ints
    clipped: Bools
    by_x: Ints
    """Each polygon's corners sorted by x, so that an ear test visits only those in its x range."""
    rank: Ints
    """Each corner's index in `by_x`."""


def clip_ears(points: Floats, sizes: Ints) -> Ints:
    """Return `size - 2` triangles for each polygon, as indices into the 2D `points`.

    Their boundary is always the polygon's outline. If the outline crosses itself, they overlap.
    """
    ends = np.cumsum(sizes)
    firsts = ends - sizes
    previous, following = np.arange(len(points)) - 1, np.arange(len(points)) + 1
    previous[firsts], following[ends - 1] = ends - 1, firsts
    by_x = np.lexsort((points[:, 0], np.repeat(firsts, sizes)))
    rings = _Rings(points, previous, following, np.zeros(len(points), bool), by_x, np.argsort(by_x))
    triangles = np.empty((len(points) - 2 * len(sizes), 3), np.int64)
    _clip(rings, firsts, ends, triangles)
    return triangles


@kernel
def _clip(rings: _Rings, firsts: Ints, ends: Ints, triangles: Ints) -> None:
    count = 0
    for polygon in range(len(firsts)):
        first, end = firsts[polygon], ends[polygon]
        tip, remaining, failures, earless = first, end - first, 0, False
        while remaining > 2:
            a, c = rings.previous[tip], rings.following[tip]
            if earless or _is_ear(rings, tip, first, end):
                triangles[count, 0], triangles[count, 1], triangles[count, 2] = a, tip, c
                rings.following[a], rings.previous[c], rings.clipped[tip] = c, a, True
                # Skipping the next corner keeps the ears small, so each test visits few corners.
                tip, failures = rings.following[c], 0
                remaining, count = remaining - 1, count + 1
            else:
                tip, failures = c, failures + 1
                earless = failures > remaining


@compiled
def _is_ear(rings: _Rings, b: int, first: int, end: int) -> bool:
    a, c, points = rings.previous[b], rings.following[b], rings.points
    if not _orient(points, a, b, c) > 0:
        return False
    low = min(points[a, 0], points[b, 0], points[c, 0])
    high = max(points[a, 0], points[b, 0], points[c, 0])
    for step in (-1, 1):
        rank = rings.rank[b] + step
        while first <= rank < end and low <= points[rings.by_x[rank], 0] <= high:
            corner = rings.by_x[rank]
            if not rings.clipped[corner] and _blocks(points, corner, a, b, c):
                return False
            rank += step
    return True


@compiled
def _blocks(points: Floats, p: int, a: int, b: int, c: int) -> bool:
    """Return whether `p` lies in the triangle without coinciding with one of its corners.

    Corners coincide where a bridge edge joins a hole to the outline.
    """
    for corner in (a, b, c):
        if points[p, 0] == points[corner, 0] and points[p, 1] == points[corner, 1]:
            return False
    return (
        _orient(points, a, b, p) >= 0
        and _orient(points, b, c, p) >= 0
        and _orient(points, c, a, p) >= 0
    )


@compiled
def _orient(points: Floats, a: int, b: int, c: int) -> float:
    """Return twice the signed area of the triangle, which is positive if it is anticlockwise."""
    x, y = points[a, 0], points[a, 1]
    return float((points[b, 0] - x) * (points[c, 1] - y) - (points[b, 1] - y) * (points[c, 0] - x))
