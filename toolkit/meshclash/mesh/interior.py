"""What a mesh encloses. Each mesh keeps one `Interior`, as `mesh._interior`."""

from functools import cached_property

import numpy as np

from meshclash.bvh.build.bounds import measure
from meshclash.bvh.layout import ROOT
from meshclash.bvh.point.boundary_integral import MOMENT_WORDS, compute_boundary_moments
from meshclash.bvh.point.queries import winding_numbers
from meshclash.bvh.point.winding_number import SOLID
from meshclash.bvh.tree import BVH
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.faces import normalised
from meshclash.mesh.topology import EdgeKind, Topology

_NODE_CHUNK = 1 << 10
_PROBES = 128
# The winding numbers on the two sides of a flat sheet sum to 0, and those of a solid's wall to 1.
_ENCLOSED = 0.2
_LEAST_SHARE = 0.05


class Interior:
    """`handle` has one `winding.SOLID` record for kernels, valid for as long as this lives.

    `is_closed` says that the mesh has no rim, so that its winding numbers are whole and exact.
    """

    def __init__(self, vertices: Floats, faces: Indices, tree: BVH, topology: Topology) -> None:
        self._vertices, self._faces, self._tree = vertices, faces, tree
        self.handle = np.zeros(1, SOLID)
        self.handle["tree"] = tree._handle
        edges = rim_edges(topology)
        self.is_closed = not len(edges)
        if not self.is_closed:
            self._index_rim(np.ascontiguousarray(edges[:, [0, 1, 1]]))

    @cached_property
    def is_sheet(self) -> bool:
        """Whether it has next to no inside: under a twentieth of its area borders on any.

        A flat or gently curved patch is a sheet, and so is a closed mesh that is the two sides of
        one surface. A bowl, a tube or a box without a lid is an open solid.
        """
        sides = winding_numbers(self.handle, self._probes()).reshape(2, -1)
        enclosed = np.count_nonzero(np.abs(sides.sum(axis=0)) > _ENCLOSED)
        return bool(enclosed < _LEAST_SHARE * _PROBES)

    def _probes(self) -> Floats:
        """Points just in front of faces that are spread evenly by area, then those just behind."""
        a, b, c = (self._vertices[corners] for corners in self._faces.T)
        scale = self._tree._space.scale
        normals = np.cross((b - a) * scale, (c - a) * scale)
        areas = np.cumsum(np.linalg.norm(normals, axis=1))
        if not areas.any():
            return np.empty((0, 3))
        chosen = np.searchsorted(areas, (np.arange(_PROBES) + 0.5) / _PROBES * areas[-1])
        centres = (a[chosen] + b[chosen] + c[chosen]) / 3
        step = normalised(normals[chosen]) * max(1e-7 / scale, 1e-14 * np.abs(centres).max())
        return np.concatenate([centres + step, centres - step])

    def _index_rim(self, edges: Indices) -> None:
        self._rim = BVH(self._vertices, edges, measure(self._vertices, edges).bounds)
        rim, nodes = self._rim._handle, int(self._rim._handle["node_count"][0])
        self._moments = moments = aligned_empty(nodes * MOMENT_WORDS, np.float32)
        run_chunks(
            lambda a, b: compute_boundary_moments(rim, moments, max(a, ROOT), b), nodes, _NODE_CHUNK
        )
        self.handle["rim"], self.handle["moments"] = rim, address_of(moments)


def rim_edges(topology: Topology) -> Indices:
    """The (k, 2) sides of faces that no side in the opposite direction cancels.

    Vertices with equal coordinates are one. Each edge of a flipped face is there twice.
    """
    kinds = EdgeKind.OPEN, EdgeKind.INCONSISTENT, EdgeKind.NONMANIFOLD
    sides = np.concatenate([topology.half_edges(kind) for kind in kinds])
    edges, edge_of = np.unique(topology.edge[sides], return_inverse=True)
    ends = topology.ends(edges.astype(np.int64))
    agrees = topology.ends(sides)[:, 0] == ends[edge_of, 0]
    surplus = np.bincount(edge_of, np.where(agrees, 1, -1)).astype(np.int64)
    return np.repeat(np.where(surplus[:, None] > 0, ends, ends[:, ::-1]), np.abs(surplus), axis=0)
