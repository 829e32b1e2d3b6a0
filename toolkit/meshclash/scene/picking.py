"""Ray casts against a scene, and their result. `ray_traversal.py` has the kernel."""

import math
from functools import partial

import numpy as np

from meshclash.broadphase.tree import storage_of
from meshclash.bvh.ray.exact_hits import FIRST, FIRST_FRONT, HIT
from meshclash.bvh.ray.queries import Rays
from meshclash.kernel.arrays import Indices, Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import IntOrArray, StrOrArray, in_kind
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.hits import RayHits, Targets
from meshclash.scene.index import PartIndex
from meshclash.scene.part import Part
from meshclash.scene.ray_traversal import trace_scene

_CHUNK = 1 << 12


class SceneHits(RayHits):
    """`RayHits` in world space, with the part that each ray hit."""

    _parts: dict[int, Part]

    def __init__(self, rows: Records, shape: tuple[int, ...], parts: dict[int, Part]) -> None:
        vars(self).update(_rows=rows, _shape=shape, _parts=parts)

    @lazy
    def _targets(self) -> Targets:
        return {row: (part.mesh, part.pose) for row, part in self._parts.items()}

    @lazy
    def part(self) -> StrOrArray:
        """The name of the part that was hit; `None` on a miss."""
        names = np.full(max(self._parts, default=0) + 2, None)  # a miss, -1, reads the last one
        for row, part in self._parts.items():
            names[row] = part.name
        shaped: StrOrArray = in_kind(names[self._rows["part"]], self._shape)
        return shaped

    @lazy
    def part_index(self) -> IntOrArray:
        """The part's index in `scene.parts` when the ray was cast; -1 on a miss."""
        indices: Indices = self._rows["part"]
        return in_kind(indices, self._shape)


def cast_rays(index: PartIndex, shape: tuple[int, ...], rays: Rays, cull: bool) -> SceneHits:
    table, mode = index.table, FIRST_FRONT if cull else FIRST
    if shape:
        work = partial(_first_hits, index, mode)
        pieces = run_chunks(lambda *span: work(rays.cut(*span)), math.prod(shape), _CHUNK)
        rows = np.concatenate(pieces)
        hit_parts = np.unique(rows["part"]).tolist()
    else:
        rows = _first_hits(index, mode, rays)
        hit_parts = rows["part"].tolist()
    return SceneHits(rows, shape, {row: table.parts[row] for row in hit_parts if row >= 0})


def _first_hits(index: PartIndex, mode: int, rays: Rays) -> Records:
    """Trace one chunk of rays, and again after building any BVHs that they turn out to need."""
    table, hits = index.table, np.empty(len(rays.origins), HIT)
    nodes, root = storage_of(index.tree)
    parts = table.directory, table.visible, table.needed, table.handles, table.poses
    while not trace_scene(nodes, root, *parts, *rays, mode, hits):
        table.open(np.flatnonzero(table.needed))
    return hits
