"""The openings of a surface: its boundary edges, grouped into loops."""

from typing import NamedTuple

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import Integers, connected
from meshclash.builtin.rules._triangles import lengths


class Loops(NamedTuple):
    """n boundary edges in k loops, in the mesh's coordinates."""

    half_edges: Ints  # (n,)
    ends: Floats  # (n, 2, 3)
    of_edge: Ints  # (n,)
    centre: Floats  # (k, 3)
    area_vector: Floats  # (k, 3): the outward normal of a patch over the loop, times its area
    perimeter: Floats  # (k,)

    @classmethod
    def of(cls, surface: "plugins.Surface") -> "Loops":
        half_edges = surface.open_edges
        vertices = surface.endpoints(half_edges)
        ends, loop = surface.vertices[vertices], _loop_labels(vertices)
        centre = _sums(loop, ends.mean(axis=1)) / np.bincount(loop)[:, None]
        start, end = (ends - centre[loop, None]).transpose(1, 0, 2)
        perimeter = np.bincount(loop, lengths(end - start)).astype(float)
        return cls(half_edges, ends, loop, centre, _sums(loop, np.cross(end, start)) / 2, perimeter)


def _loop_labels(ends: Integers) -> Ints:
    """Label (n, 2) edges. A loop that touches others in more than one vertex is joined to them."""
    is_junction = np.bincount(ends.ravel())[ends] > 2
    # Cut the boundary at its junctions, by giving each edge a vertex of its own there.
    cut = np.where(is_junction, ends.max(initial=0) + 1 + np.arange(len(ends))[:, None], ends)
    chain = connected(cut)
    junctions = np.column_stack([chain.repeat(2), ends.ravel()])[is_junction.ravel()]
    junction_count = np.bincount(np.unique(junctions, axis=0)[:, 0], minlength=len(ends))
    return connected(np.where(junction_count[chain, None] > 1, ends, cut))


def _sums(labels: Ints, vectors: Floats) -> Floats:
    return np.column_stack([np.bincount(labels, column) for column in vectors.T]).astype(float)
