"""Putting all of a ray's hits in their exact order, and merging those on a shared edge."""

from meshclash.bvh.ray.exact_hits import EVERY, RayBatch, order_of, precedes, triangle_of
from meshclash.geometry.ray_hits import surely_before
from meshclash.geometry.triangle_triangle import OVERLAPPING, classify_intersection
from meshclash.kernel.arrays import Floats, Ints, Record, Records
from meshclash.kernel.jit import compiled, kernel


@kernel
def settle(
    handles: Records,
    poses: Floats,
    origins: Floats,
    directions: Floats,
    limits: Floats,
    hits: Records,
    rows: Ints,
) -> int:
    """`rows` sorts `hits` by ray and rounded t. Leaves the rows to keep in it; returns how many."""
    cast = RayBatch(handles, poses, origins, directions, limits, EVERY, hits)
    start = kept = 0
    for stop in range(1, len(rows) + 1):
        if stop == len(rows) or _clearly_apart(hits[rows[stop - 1]], hits[rows[stop]]):
            _sort_exactly(cast, rows[start:stop])
            kept, start = _merge(cast, rows, start, stop, kept), stop
    return kept


@compiled
def _clearly_apart(hit: Record, following: Record) -> bool:
    return bool(hit.ray != following.ray or surely_before(hit.t, following.t))


@compiled
def _sort_exactly(cast: RayBatch, rows: Ints) -> None:
    """Shell's sort: a ray through the hub of a fan makes a long run of ties."""
    stride = len(rows)
    while stride > 1:
        stride = max(stride // 3, 1)
        for position in range(stride, len(rows)):
            row, place = rows[position], position
            hit = cast.hits[row]
            while place >= stride and precedes(
                cast, hit.t, 0, hit.face, cast.hits[rows[place - stride]]
            ):
                rows[place], place = rows[place - stride], place - stride
            rows[place] = row


@compiled
def _merge(cast: RayBatch, rows: Ints, start: int, stop: int, kept: int) -> int:
    first_here = kept  # of the hits kept at the current point
    for position in range(start, stop):
        hit = cast.hits[rows[position]]
        if position > start:
            last = cast.hits[rows[kept - 1]]
            if order_of(cast, hit.t, 0, hit.face, last):
                first_here, hit.t = kept, max(hit.t, last.t)
            else:
                hit.t = last.t
        if not (hit.on_edge and _has_neighbour(cast, hit, rows[first_here:kept])):
            rows[kept], kept = rows[position], kept + 1
    return kept


@compiled
def _has_neighbour(cast: RayBatch, hit: Record, rows: Ints) -> bool:
    """Whether another face is hit on its edge too, and is beside this one rather than on it."""
    triangle = triangle_of(cast, 0, hit.face)
    for row in rows:
        other = cast.hits[row]
        if (
            other.on_edge
            and classify_intersection(triangle, triangle_of(cast, 0, other.face)) != OVERLAPPING
        ):
            return True
    return False
