"""The data for winding numbers and point-in-mesh tests. A mesh keeps it as `mesh._interior`.

A closed mesh needs only its BVH. An open mesh also needs a BVH of its boundary edges, with the
moments of each node; `bvh/point/boundary_integral.py` explains their use.
"""

import numpy as np

from meshclash.bvh.build.bounds import measure
from meshclash.bvh.layout import ROOT, face_corners
from meshclash.bvh.point.boundary_integral import MOMENT_WORDS, compute_boundary_moments
from meshclash.bvh.point.queries import winding_numbers
from meshclash.bvh.point.winding_number import SOLID
from meshclash.bvh.tree import BVH
from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.jit import compiled, kernel
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import (
    Triangle,
    Vec3,
    add,
    along,
    cross,
    greater,
    length,
    magnitude,
    scaled,
    store3,
    sub,
    unit,
)
from meshclash.mesh.topology import EdgeKind, Topology

_NODE_CHUNK = 1 << 10
_SAMPLES, _FIRST_STEP = 128, 16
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
        points = np.empty((_SAMPLES, 2, 3))
        if not _sample_sides(self._vertices, self._faces, self._tree._space.scale, points):
            return True
        needed = _MIN_WALL_FRACTION * _SAMPLES
        # A few of the samples are enough for most solids.
        return all(self._count_walls(each) < needed for each in (points[::_FIRST_STEP], points))

    def _count_walls(self, points: Floats) -> int:
        windings = winding_numbers(self.handle, points.reshape(-1, 3))
        return int(np.count_nonzero(np.abs(windings[::2] + windings[1::2]) > _WALL_THRESHOLD))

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


@kernel
def _sample_sides(vertices: Floats, faces: Indices, scale: float, points: Floats) -> bool:
    """Sample faces evenly by area, and fill (n, 2, 3) points just in front and just behind.

    `scale` brings the mesh to about the size 1. Return whether the faces have any area.
    """
    total, reach = 0.0, 0.0
    for face in range(len(faces)):
        corners = face_corners(vertices, faces, face)
        total += length(_area_vector(corners, scale))
        reach = greater(reach, magnitude(corners[0]))
    step, covered, sample = greater(1e-7 / scale, 1e-14 * reach), 0.0, 0
    for face in range(len(faces) if total > 0.0 else 0):
        a, b, c = corners = face_corners(vertices, faces, face)
        normal = _area_vector(corners, scale)
        covered += length(normal)
        while sample < len(points) and (sample + 0.5) / len(points) * total <= covered:
            centre = scaled(add(add(a, b), c), 1 / 3)
            store3(points[sample], 0, along(centre, unit(normal), step))
            store3(points[sample], 1, along(centre, unit(normal), -step))
            sample += 1
    return total > 0.0


@compiled
def _area_vector(corners: Triangle, scale: float) -> Vec3:
    a, b, c = corners
    return cross(scaled(sub(b, a), scale), scaled(sub(c, a), scale))


def boundary_edges(topology: Topology) -> Indices:
    """Return the oriented boundary: the half-edges that no opposite half-edge cancels, as (k, 2).

    Each edge of a flipped face is listed twice, once for that face and once for its neighbour.
    """
    if topology.is_manifold:
        return np.empty((0, 2), np.int32)
    kinds = EdgeKind.OPEN, EdgeKind.INCONSISTENT, EdgeKind.NONMANIFOLD
    half_edges = np.concatenate([topology.half_edges(kind) for kind in kinds])
    edges, edge_of = np.unique(topology.edge[half_edges], return_inverse=True)
    ends = topology.ends(edges.astype(np.int64))
    agrees = topology.ends(half_edges)[:, 0] == ends[edge_of, 0]
    surplus = np.bincount(edge_of, np.where(agrees, 1, -1)).astype(np.int64)
    return np.repeat(np.where(surplus[:, None] > 0, ends, ends[:, ::-1]), np.abs(surplus), axis=0)
