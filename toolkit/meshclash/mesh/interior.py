"""The data for winding numbers and point-in-mesh tests. A mesh keeps it as `mesh._interior`.

A closed mesh needs only its BVH. An open mesh also needs a BVH of its boundary edges, with the
moments of each node; `bvh/point/boundary_integral.py` explains their use.
"""

import numpy as np

from meshclash.bvh.build.bounds import measure
from meshclash.bvh.layout import ROOT
from meshclash.bvh.point.boundary_integral import MOMENT_WORDS, compute_boundary_moments
from meshclash.bvh.point.queries import winding_numbers
from meshclash.bvh.point.winding_number import SOLID
from meshclash.bvh.tree import BVH
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.faces import normalised
from meshclash.mesh.topology import EdgeKind, Topology

_NODE_CHUNK = 1 << 10
_SAMPLES = 128
# The winding numbers on the two sides of a flat sheet sum to 0, and those of a solid's wall to 1.
# A sample counts as a wall if the sum is above this threshold in magnitude.
_WALL_THRESHOLD = 0.2
_MIN_WALL_FRACTION = 0.05


class Interior:
    """The inside of a mesh.

    `handle` holds one `SOLID` record for kernels, whose addresses are valid while this object
    lives. `is_closed` says that the mesh has no boundary, so its winding numbers are exact.
    """

    def __init__(self, vertices: Floats, faces: Indices, tree: BVH, topology: Topology) -> None:
        self._vertices, self._faces, self._tree = vertices, faces, tree
        self.handle = np.zeros(1, SOLID)
        self.handle["tree"] = tree._handle
        edges = boundary_edges(topology)
        self.is_closed = not len(edges)
        if not self.is_closed:
            self._index_boundary(np.ascontiguousarray(edges[:, [0, 1, 1]]))

    @lazy
    def is_sheet(self) -> bool:
        """Whether the mesh encloses almost nothing: under 5% of its area is the wall of a solid.

        A flat or gently curved patch is a sheet, and so is a closed mesh that is the two sides of
        one surface. A bowl, a tube or a box without a lid is an open solid.
        """
        windings = winding_numbers(self.handle, self._sample_points()).reshape(2, -1)
        walls = np.count_nonzero(np.abs(windings.sum(axis=0)) > _WALL_THRESHOLD)
        return bool(walls < _MIN_WALL_FRACTION * _SAMPLES)

    def _sample_points(self) -> Floats:
        """Sample faces evenly by area. Return the points just in front, then those just behind."""
        a, b, c = (self._vertices[corners] for corners in self._faces.T)
        scale = self._tree._space.scale
        normals = np.cross((b - a) * scale, (c - a) * scale)
        areas = np.cumsum(np.linalg.norm(normals, axis=1))
        if not areas.any():
            return np.empty((0, 3))
        chosen = np.searchsorted(areas, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas[-1])
        centres = (a[chosen] + b[chosen] + c[chosen]) / 3
        step = normalised(normals[chosen]) * max(1e-7 / scale, 1e-14 * np.abs(centres).max())
        return np.concatenate([centres + step, centres - step])

    def _index_boundary(self, edges: Indices) -> None:
        """Build the BVH of the boundary edges, each given as a triangle that repeats its end."""
        self._boundary = BVH(self._vertices, edges, measure(self._vertices, edges).bounds)
        boundary = self._boundary._handle
        nodes = int(boundary["node_count"][0])
        self._moments = moments = aligned_empty(nodes * MOMENT_WORDS, np.float32)
        run_chunks(
            lambda a, b: compute_boundary_moments(boundary, moments, max(a, ROOT), b),
            nodes,
            _NODE_CHUNK,
        )
        self.handle["boundary"], self.handle["moments"] = boundary, address_of(moments)


def boundary_edges(topology: Topology) -> Indices:
    """Return the oriented boundary: the half-edges that no opposite half-edge cancels, as (k, 2).

    Each edge of a flipped face is listed twice, once for that face and once for its neighbour.
    """
    kinds = EdgeKind.OPEN, EdgeKind.INCONSISTENT, EdgeKind.NONMANIFOLD
    half_edges = np.concatenate([topology.half_edges(kind) for kind in kinds])
    edges, edge_of = np.unique(topology.edge[half_edges], return_inverse=True)
    ends = topology.ends(edges.astype(np.int64))
    agrees = topology.ends(half_edges)[:, 0] == ends[edge_of, 0]
    surplus = np.bincount(edge_of, np.where(agrees, 1, -1)).astype(np.int64)
    return np.repeat(np.where(surplus[:, None] > 0, ends, ends[:, ::-1]), np.abs(surplus), axis=0)
