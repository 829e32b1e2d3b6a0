"""Generalised winding numbers (Jacobson, Kavan and Sorkine-Hornung 2013), and the inside test.

The winding number is an exact signed count of ray crossings (`ray_crossings.py`), plus an integral
along the boundary if the mesh is open (`boundary_integral.py`). Compiled code passes a `SOLID`
record, a row of `mesh._interior.handle`:

    is_inside(solid, point)
    winding_number(solid, point)

Points are in the mesh's own coordinates, so map a world point by the inverse pose first. For a
closed mesh the answer is exact for the point as given, which includes the rounding of that map.
"""

import numpy as np

from meshclash.bvh.layout import HANDLE
from meshclash.bvh.margins.point import BOUNDARY_SUM_ERROR
from meshclash.bvh.point.boundary_integral import MOMENT_WORDS, boundary_integral
from meshclash.bvh.point.ray_crossings import CROSSINGS, count_crossings
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import array_at, stack_array, stack_points
from meshclash.kernel.vectors import Vec3, store3

# A mesh's BVH, the BVH of its boundary edges, and the address of that one's moments. The last two
# are zero for a closed mesh.
SOLID = np.dtype([("tree", HANDLE), ("boundary", HANDLE), ("moments", np.int64)], align=True)

_SHORT_BOUNDARY = 1 << 12  # up to this many edges, a winding number sums each edge
_COARSE, _FINE = 5e-3, 5e-5  # tolerances for each cluster of edges in `boundary_integral`
# In the plane of a flat hole the winding number is exactly 0.5. Rounding must not make it inside.
_THRESHOLD = 0.5 + 2.0**-32


@out_of_line
def is_inside(solid: Record, point: Vec3) -> bool:
    """Return whether a point is inside the mesh or on its surface."""
    count, on_surface = _crossings(solid, point)
    return on_surface or inside_from_crossings(solid, point, count)


@out_of_line
def winding_number(solid: Record, point: Vec3) -> float:
    """Return the winding number. On the surface, it is that of one of the two sides."""
    return winding_from_crossings(solid, point, _crossings(solid, point)[0])


@inlined
def inside_from_crossings(solid: Record, point: Vec3, crossings: int) -> bool:
    """Decide for a point off the surface, and sum the boundary only as finely as that needs."""
    if solid.boundary.face_count == 0:
        return crossings != 0
    for tolerance in (_COARSE, _FINE, 0.0):
        excess = abs(crossings + _boundary_term(solid, point, tolerance)) - _THRESHOLD
        if abs(excess) > BOUNDARY_SUM_ERROR * tolerance:
            break
    return excess > 0.0


@inlined
def winding_from_crossings(solid: Record, point: Vec3, crossings: int) -> float:
    edges = solid.boundary.face_count
    if edges == 0:
        return float(crossings)
    return crossings + _boundary_term(solid, point, _FINE if edges > _SHORT_BOUNDARY else 0.0)


@compiled
def _crossings(solid: Record, point: Vec3) -> tuple[int, bool]:
    points, results = stack_points(1), stack_array(1, CROSSINGS)
    store3(points, 0, point)
    count_crossings(solid.tree, solid.boundary.face_count == 0, points, results)
    return int(results[0].count), bool(results[0].on_surface)


@inlined
def _boundary_term(solid: Record, point: Vec3, tolerance: float) -> float:
    moments = array_at(solid.moments, (solid.boundary.node_count * MOMENT_WORDS,), np.float32)
    return boundary_integral(solid.boundary, moments, point, tolerance)
