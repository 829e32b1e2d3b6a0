"""Ray casts against one BVH. A batch is split into chunks, which run on all threads.

`wavefront.py` traverses the tree with the float32 tests of `traversal.py`. `exact_hits.py` then
tests the remaining faces exactly, and `sort_hits.py` orders the hits where all are wanted.
`bundles.py` takes the wavefront's place for a large batch that `coherence.py` finds fit for it.
`upright.py` builds a better tree for a large batch at a tilted CAD part.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.ray.bundles import trace_bundles
from meshclash.bvh.ray.coherence import find_coherence
from meshclash.bvh.ray.exact_hits import ANY, EVERY, HIT
from meshclash.bvh.ray.sort_hits import sort_and_merge
from meshclash.bvh.ray.traversal import RAY_STATES
from meshclash.bvh.ray.upright import Target
from meshclash.bvh.ray.wavefront import trace
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_stack, broadcast
from meshclash.kernel.arrays import Bools, Floats, Records
from meshclash.kernel.memory import aligned_empty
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


_Tracer = Callable[[Rays, int, Records], int]  # takes rays, a mode and the hits to fill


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


def first_hits(target: Target, rays: Rays, count: int, mode: int) -> Records:
    """Return one `HIT` for each ray. A miss has an infinite t and the face -1."""
    hits = np.empty(count, HIT)
    if count > _CHUNK:
        tracer, chunk = _choose_tracer(target, rays)
        run_chunks(lambda a, b: tracer(rays.cut(a, b), mode, hits[a:b]), count, chunk)
    elif count:
        trace(*target, *rays.cut(0, count), mode, hits)
    return hits


def any_hits(target: Target, rays: Rays, count: int) -> Bools:
    tracer, chunk = _choose_tracer(target, rays)

    def work(start: int, stop: int) -> Bools:
        tracer(rays.cut(start, stop), ANY, hits := np.empty(stop - start, HIT))
        return hits["face"] >= 0

    return np.concatenate(run_chunks(work, count, chunk))


def _choose_tracer(target: Target, rays: Rays) -> tuple[_Tracer, int]:
    """Return the quicker way to trace a batch, and the number of rays to give it at a time."""
    coherence = find_coherence(target, rays.origins, rays.directions)
    if coherence is None:
        return lambda chunk, mode, hits: trace(*target, *chunk, mode, hits), _CHUNK
    sequence, max_width = coherence

    def in_bundles(chunk: Rays, mode: int, hits: Records) -> int:
        count, scratch = len(chunk.origins), aligned_empty(1, RAY_STATES)
        own = sequence if count == len(sequence) else sequence[sequence < count]
        return trace_bundles(*target, *chunk, mode, hits, own, max_width, scratch)

    return in_bundles, len(sequence)


def every_hit(target: Target, rays: Rays, count: int) -> Records:
    """Return all hits, sorted by ray, then t, then face."""

    def work(start: int, stop: int) -> Records:
        chunk, hits = rays.cut(start, stop), np.empty(4 * (stop - start), HIT)
        if (found := trace(*target, *chunk, EVERY, hits)) > len(hits):
            trace(*target, *chunk, EVERY, hits := np.empty(found, HIT))
        hits = hits[:found]
        rows = np.lexsort((hits["face"], hits["t"], hits["ray"]))
        hits = hits[rows[: sort_and_merge(target.handle, _UNPOSED, *chunk, hits, rows)]]
        hits["ray"] += start
        return hits

    return np.concatenate(run_chunks(work, count, _CHUNK)) if count else np.empty(0, HIT)
