"""Ray casts against one BVH. A batch is split into chunks, which run on all threads.

`wavefront.py` traverses the tree with the float32 tests of `traversal.py`. `exact_hits.py` then
tests the remaining faces exactly, and `sort_hits.py` orders the hits where all are wanted.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.ray.exact_hits import ANY, EVERY, HIT
from meshclash.bvh.ray.sort_hits import sort_and_merge
from meshclash.bvh.ray.wavefront import trace
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_stack, broadcast
from meshclash.kernel.arrays import Bools, Floats, Records
from meshclash.kernel.threads import run_chunks

_CHUNK = 1 << 13
_UNPOSED = np.empty((0, 4, 4))
_UNLIMITED = np.array([math.inf])


class Rays(NamedTuple):
    """Each array has a row for each ray, or one row for all."""

    origins: Floats
    directions: Floats
    limits: Floats

    def cut(self, start: int, stop: int) -> "Rays":
        """Return a range of the rays, with a row for each ray in every array."""
        count = stop - start
        if count == len(self.origins) == len(self.directions) == len(self.limits):
            return self
        return Rays(
            *(rows.repeat(count, 0) if len(rows) == 1 else rows[start:stop] for rows in self)
        )


def as_rays(
    origins: ArrayLike, directions: ArrayLike, t_max: ArrayLike
) -> tuple[tuple[int, ...], Rays]:
    """Check a user's arguments, and return their broadcast shape and the flattened rays."""
    origins = as_stack(origins, "origins", (3,))
    directions = as_stack(directions, "directions", (3,))
    if t_max is math.inf and origins.shape == directions.shape:  # the quick path, for picking
        rows = origins.reshape(-1, 3), directions.reshape(-1, 3), _UNLIMITED
        return origins.shape[:-1], Rays._make(rows)
    limits = as_floats(t_max, "t_max")
    if not (limits >= 0).all():
        raise ArgumentError(f"t_max must be 0 or more, not {limits[~(limits >= 0)][0]}")
    shape, arrays = broadcast(origins=(origins, 1), directions=(directions, 1), t_max=(limits, 0))
    return shape, Rays(*arrays)


def first_hits(handle: Records, rays: Rays, count: int, mode: int) -> Records:
    """Return one `HIT` for each ray. A miss has an infinite t and the face -1."""
    hits = np.empty(count, HIT)
    if count > _CHUNK:

        def work(start: int, stop: int) -> None:
            trace(handle, _UNPOSED, *rays.cut(start, stop), mode, hits[start:stop])

        run_chunks(work, count, _CHUNK)
    elif count:
        trace(handle, _UNPOSED, *rays.cut(0, count), mode, hits)
    return hits


def any_hits(handle: Records, rays: Rays, count: int) -> Bools:
    def work(start: int, stop: int) -> Bools:
        return first_hits(handle, rays.cut(start, stop), stop - start, ANY)["face"] >= 0

    return np.concatenate(run_chunks(work, count, _CHUNK))


def every_hit(handle: Records, rays: Rays, count: int) -> Records:
    """Return all hits, sorted by ray, then t, then face."""

    def work(start: int, stop: int) -> Records:
        chunk, hits = rays.cut(start, stop), np.empty(4 * (stop - start), HIT)
        if (found := trace(handle, _UNPOSED, *chunk, EVERY, hits)) > len(hits):
            trace(handle, _UNPOSED, *chunk, EVERY, hits := np.empty(found, HIT))
        hits = hits[:found]
        rows = np.lexsort((hits["face"], hits["t"], hits["ray"]))
        hits = hits[rows[: sort_and_merge(handle, _UNPOSED, *chunk, hits, rows)]]
        hits["ray"] += start
        return hits

    return np.concatenate(run_chunks(work, count, _CHUNK)) if count else np.empty(0, HIT)
