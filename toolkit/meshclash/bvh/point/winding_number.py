"""Winding numbers, and the verdict inside or outside.

A kernel reaches a mesh's inside through a `SOLID` record, a row of `mesh._interior.handle`:

    is_inside(solid, point), winding_number(solid, point)
    nearest_face(solid.tree, ...)  # `solid.tree` is the mesh's `layout.HANDLE`

Points are in the mesh's own coordinates: take a world point through `poses.inverse` first. The
verdict is exact for the point as given, so under a pose it is in doubt within that map's rounding.
"""

import numpy as np

from meshclash.bvh.layout import HANDLE
from meshclash.bvh.point.boundary_integral import MOMENT_WORDS, rim_share
from meshclash.bvh.point.ray_crossings import TALLY, count_crossings
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import array_at, stack_array, stack_points
from meshclash.kernel.vectors import Vec3, store3

# A closed mesh has a blank `rim`, and no `moments`.
SOLID = np.dtype([("tree", HANDLE), ("rim", HANDLE), ("moments", np.int64)], align=True)

_SHORT_RIM = 1 << 12  # edges; up to here a winding number sums every one
_COARSE, _FINE = 5e-3, 5e-5  # tolerances for each series of `rim_share`
_DOUBT = 25.0  # the error of a whole sum, in tolerances, with a wide margin
_HALF = 0.5 + 2.0**-32  # in the plane of a flat hole, rounding must not decide


@out_of_line
def is_inside(solid: Record, point: Vec3) -> bool:
    """A point on the surface is inside."""
    count, on_surface = _tally(solid, point)
    return on_surface or verdict(solid, point, count)


@out_of_line
def winding_number(solid: Record, point: Vec3) -> float:
    """On the surface, that of one side."""
    return winding(solid, point, _tally(solid, point)[0])


@inlined
def verdict(solid: Record, point: Vec3, crossings: int) -> bool:
    """For a point off the surface. The rim is summed only as finely as the verdict needs."""
    if solid.rim.face_count == 0:
        return crossings != 0
    for tolerance in (_COARSE, _FINE, 0.0):
        excess = abs(crossings + _share(solid, point, tolerance)) - _HALF
        if abs(excess) > _DOUBT * tolerance:
            break
    return excess > 0.0


@inlined
def winding(solid: Record, point: Vec3, crossings: int) -> float:
    edges = solid.rim.face_count
    if edges == 0:
        return float(crossings)
    return crossings + _share(solid, point, _FINE if edges > _SHORT_RIM else 0.0)


@compiled
def _tally(solid: Record, point: Vec3) -> tuple[int, bool]:
    points, tallies = stack_points(1), stack_array(1, TALLY)
    store3(points, 0, point)
    count_crossings(solid.tree, points, tallies)
    return int(tallies[0].count), bool(tallies[0].on_surface)


@inlined
def _share(solid: Record, point: Vec3, tolerance: float) -> float:
    moments = array_at(solid.moments, (solid.rim.node_count * MOMENT_WORDS,), np.float32)
    return rim_share(solid.rim, moments, point, tolerance)
