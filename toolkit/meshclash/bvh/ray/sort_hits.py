"""The last step of `raycast_all`: sort each ray's hits exactly, and merge duplicates.

The hits arrive sorted by rounded t, so only runs of nearly equal t need exact comparisons. A ray
through a shared edge or vertex hits every face around it, and that counts as one hit. Faces that
lie on top of each other remain separate hits.
"""

from meshclash.bvh.ray.exact_hits import EVERY, RayBatch, exact_order, precedes, world_triangle
from meshclash.geometry.ray_hits import surely_before
from meshclash.geometry.triangle_triangle import OVERLAPPING, classify_intersection
from meshclash.kernel.arrays import Floats, Ints, Record, Records
from meshclash.kernel.jit import compiled, kernel


@kernel
def sort_and_merge(
    handles: Records,
    poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    hits: Records,
    rows: Ints,
) -> int:
    """Move the rows to keep to the front of `rows`, in exact order, and return their number.

    On entry, `rows` must sort `hits` by ray and then by rounded t.
    """
    batch = RayBatch(handles, poses, origins, directions, limits, EVERY, hits)
    start = kept = 0
    for stop in range(1, len(rows) + 1):
        if stop == len(rows) or _clearly_apart(hits[rows[stop - 1]], hits[rows[stop]]):
            _sort_exactly(batch, rows[start:stop])
            kept, start = _merge(batch, rows, start, stop, kept), stop
    return kept


@compiled
def _clearly_apart(hit: Record, following: Record) -> bool:
    return bool(hit.ray != following.ray or surely_before(hit.t, following.t))


@compiled
def _sort_exactly(batch: RayBatch, rows: Ints) -> None:
    """Sort by Shell's method, since a ray through a vertex of many faces makes a long run."""
    stride = len(rows)
    while stride > 1:
        stride = max(stride // 3, 1)
        for position in range(stride, len(rows)):
            row, hole = rows[position], position
            hit = batch.hits[row]
            while hole >= stride and precedes(
                batch, hit.t, 0, hit.face, batch.hits[rows[hole - stride]]
            ):
                rows[hole], hole = rows[hole - stride], hole - stride
            rows[hole] = row


@compiled
def _merge(batch: RayBatch, rows: Ints, start: int, stop: int, kept: int) -> int:
    """Append the distinct hits of a sorted run to `rows[:kept]`, and return the new length.

    The rounded t are adjusted to agree with the exact order.
    """
    first_here = kept  # where the hits kept at the current point begin
    for position in range(start, stop):
        hit = batch.hits[rows[position]]
        if position > start:
            last = batch.hits[rows[kept - 1]]
            if exact_order(batch, hit.t, 0, hit.face, last):
                first_here, hit.t = kept, max(hit.t, last.t)
            else:
                hit.t = last.t
        if not (hit.edges and _has_neighbour(batch, hit, rows[first_here:kept])):
            rows[kept], kept = rows[position], kept + 1
    return kept


@compiled
def _has_neighbour(batch: RayBatch, hit: Record, rows: Ints) -> bool:
    """Return whether one of `rows` is an edge hit on a face that does not overlap this one.

    All of `rows` are at the same point as `hit`, so such a face is its neighbour across that edge.
    """
    triangle = world_triangle(batch, 0, hit.face)
    for row in rows:
        other = batch.hits[row]
        if (
            other.edges
            and classify_intersection(triangle, world_triangle(batch, 0, other.face)) != OVERLAPPING
        ):
            return True
    return False
