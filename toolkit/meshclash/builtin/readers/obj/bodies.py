"""Finding the separate bodies among the groups of an OBJ object.

Some exporters write a group for each object, and others one for each material or CAD face of a
single surface. So groups stay together if they share a vertex, or if they close each other's
boundaries along seams whose vertices are duplicated.
"""

from typing import NamedTuple

import numpy as np

from meshclash.builtin._graphs import component_labels
from meshclash.builtin.readers._arrays import Bools, Floats, Ints, offsets


class Polygons(NamedTuple):
    """The polygons of one object, end to end."""

    indices: Ints  # each corner's vertex, as the file numbers it
    points: Floats  # each corner's position
    sizes: Ints
    groups: Ints  # each polygon's group, from 0 and in ascending order


class Bodies(NamedTuple):
    of_group: Ints  # each group's body, numbered in the file's order
    joined_solids: Ints  # the groups that are closed, yet share their body with another


class _Boundary(NamedTuple):
    """The boundary edges of some surfaces, sorted by edge and then by surface."""

    edge: Ints
    surface: Ints
    forward: Bools  # whether the surface runs along it from its lower to its higher end


def find_bodies(polygons: Polygons) -> Bodies:
    group = np.repeat(polygons.groups, polygons.sizes)
    count = int(group[-1]) + 1
    _, first_use, vertex = np.unique(polygons.indices, return_index=True, return_inverse=True)
    surfaces = component_labels(count, group, group[first_use][vertex])
    starts = _welded(polygons.points[first_use])[vertex]
    following = np.arange(len(starts)) + 1
    following[np.cumsum(polygons.sizes) - 1] = offsets(polygons.sizes)
    edges = _Edges(starts, starts[following])
    bodies = _joined_at_seams(edges.boundary(surfaces[group]), int(surfaces.max()) + 1)[surfaces]

    shared = np.flatnonzero(np.bincount(bodies)[bodies] > 1)
    closed = np.setdiff1d(shared, edges.boundary(group).surface) if len(shared) else shared
    return Bodies(bodies, closed)


class _Edges:
    """The edges of all polygons. Those that have the same two end positions share a number."""

    def __init__(self, starts: Ints, ends: Ints) -> None:
        self._kept = starts != ends
        starts, ends = starts[self._kept], ends[self._kept]
        keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
        self._numbers, self._forward = np.unique(keys, return_inverse=True)[1], starts < ends

    def boundary(self, surface: Ints) -> _Boundary:
        """Return the edges that a surface uses an odd number of times, given each corner's."""
        keys = self._numbers << 32 | surface[self._kept]
        keys, first, uses = np.unique(keys, return_index=True, return_counts=True)
        odd = uses % 2 == 1
        edges, surfaces = np.divmod(keys[odd], 1 << 32)
        return _Boundary(edges, surfaces, self._forward[first[odd]])


def _joined_at_seams(boundary: _Boundary, count: int) -> Ints:
    """Return each surface's body. A seam is a boundary edge that two surfaces run along both ways.

    Where more than two meet, as when two divided solids touch, they are paired in the file's order.
    """
    sides = [np.flatnonzero(boundary.forward == way) for way in (False, True)]
    keys = [boundary.edge[each] << 32 | _ranks(boundary.edge[each]) for each in sides]
    _, *matches = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    a, b = (boundary.surface[side[match]] for side, match in zip(sides, matches))
    joined = component_labels(count, a, b)
    # Open parts that only meet along an edge stay apart: a body's seams must close most of it.
    closed_edges = 2 * np.bincount(joined[a], minlength=count)
    all_edges = np.bincount(joined[boundary.surface], minlength=count)
    closes = (2 * closed_edges > all_edges)[joined[a]]
    return component_labels(count, a[closes], b[closes])


def _ranks(ascending: Ints) -> Ints:
    """Return how many equal values come before each."""
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)


def _welded(points: Floats) -> Ints:
    """Number the points so that equal ones get the same number."""
    rows = np.ascontiguousarray(points + 0.0)  # adding 0.0 turns -0.0 into 0.0
    return np.unique(rows.view("V24").ravel(), return_inverse=True)[1]
