"""Group a rule's faces or edges into separate faults, measure each, and apply `min-size`.

A fault's size is its span: the greatest distance between two of its points, in the world.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import meshclash as mc
from meshclash.builtin._arrays import Bools, Floats, Ints
from meshclash.builtin.rules._triangles import lengths
from meshclash.plugins import RuleContext

Integers = NDArray[np.integer]


class Faults(NamedTuple):
    """The faults that reach `min-size`, largest first. It is false if there is none."""

    items: Ints
    """The faces, edges or other items that make up the faults."""
    sizes: Floats
    """The size of each fault."""

    @property
    def size(self) -> float:
        return float(self.sizes[0])

    def __bool__(self) -> bool:
        return len(self.sizes) > 0


def face_faults(context: RuleContext, faces: Integers) -> Faults:
    """Group some of the surface's faces into the patches that their vertices join."""
    corners = context.surface.faces[faces]
    return measured(context, faces, connected(corners), context.surface.vertices[corners])


def edge_faults(context: RuleContext, half_edges: Ints) -> Faults:
    """Group some of the surface's edges into chains and loops."""
    ends = context.surface.endpoints(half_edges)
    return measured(context, half_edges, connected(ends), context.surface.vertices[ends])


def piece_faults(context: RuleContext, piece_of_face: Integers, faulty: Bools) -> Faults:
    """Take each `faulty` shell or component as a fault, whose items are its faces."""
    surface, faces = context.surface, np.flatnonzero(faulty[piece_of_face])
    return measured(context, faces, piece_of_face[faces], surface.vertices[surface.faces[faces]])


def measured(
    context: RuleContext,
    items: Integers,
    labels: Integers,
    points: Floats,
    part: "mc.Part | None" = None,
) -> Faults:
    """Take the items with one label as a fault. `points`, (n, k, 3), are in the part's mesh."""
    linear = (context.largest if part is None else part).pose[:3, :3]
    return ranked(items, labels, points @ linear.T, context.min_size(part))


def ranked(items: Integers, labels: Integers, points: Floats, min_size: float) -> Faults:
    """Do as `measured` does, for `points` that are at the world's scale."""
    labels = np.unique(labels, return_inverse=True)[1]
    sizes = spans(points, labels)
    kept = np.flatnonzero(sizes[labels] >= min_size)
    # Rounding the sizes keeps equal faults in the same order, whatever the part's rotation.
    mantissas, exponents = np.frexp(sizes)
    rounded = np.ldexp(mantissas.round(6), exponents)
    order = kept[np.lexsort((labels[kept], -rounded[labels[kept]]))]
    return Faults(items[order].astype(np.int64), np.sort(sizes[sizes >= min_size])[::-1])


def spans(points: Floats, labels: Integers) -> Floats:
    """Return the span of each group of (n, k, 3) points. The n labels run from 0 without gaps.

    Two sweeps find it: to the point furthest from the group's mean, and to the one furthest from
    that. The result is exact for a triangle, a box or a circle, and never under half the span.
    """
    if not len(labels):
        return np.zeros(0)
    order = np.argsort(labels, kind="stable")
    group, flat = labels[order].repeat(points.shape[1]), points[order].reshape(-1, 3)
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    origins = np.add.reduceat(flat, starts) / np.bincount(group)[:, None]
    for _ in range(2):
        distances = lengths(flat - origins[group])
        furthest: Floats = np.maximum.reduceat(distances, starts)
        rows = distances == furthest[group]
        origins[group[rows]] = flat[rows]
    return furthest


def connected(nodes: Integers) -> Ints:
    """Label the rows of an (n, k) array from 0, so that rows with a common entry share a label."""
    if len(nodes) < 2:
        return np.zeros(len(nodes), np.int64)
    # A sound model never gets here, and is spared the time that scipy takes to import.
    from meshclash.builtin._graphs import component_labels

    distinct, numbers = np.unique(nodes.ravel(), return_inverse=True)
    first = numbers[:: nodes.shape[1]]
    return component_labels(len(distinct), first.repeat(nodes.shape[1]), numbers)[first]
