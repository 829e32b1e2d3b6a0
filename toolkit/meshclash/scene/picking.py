"""Rays against a scene: its tree finds the parts to try, and their trees find the faces."""

import math
from functools import partial
from typing import Any

import numpy as np

from meshclash.broadphase.tree import storage_of
from meshclash.bvh.ray.exact_hits import FIRST, FIRST_FRONT, HIT
from meshclash.bvh.ray.queries import Rays
from meshclash.kernel.arrays import Records
from meshclash.kernel.lazy import lazy
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.hits import RayHits, Targets
from meshclash.mesh.results import in_kind
from meshclash.scene.index import PartIndex
from meshclash.scene.part import Part
from meshclash.scene.ray_traversal import cast_through

_CHUNK = 1 << 12


class SceneHits(RayHits):
    """`RayHits` in the world, with the part that each ray hit."""

    _parts: dict[int, Part]

    def __init__(self, rows: Records, shape: tuple[int, ...], parts: dict[int, Part]) -> None:
        vars(self).update(_rows=rows, _shape=shape, _parts=parts)

    @lazy
    def _targets(self) -> Targets:
        return {row: (part.mesh, part.pose) for row, part in self._parts.items()}

    @lazy
    def part(self) -> Any:
        """Its name; `None` on a miss."""
        names = np.full(max(self._parts, default=0) + 2, None)
        for row, part in self._parts.items():
            names[row] = part.name
        return in_kind(names[self._rows["part"]], self._shape)

    @lazy
    def part_index(self) -> Any:
        """Its place in `scene.parts` when the ray was cast; -1 on a miss."""
        return self._column("part")


def cast_rays(index: PartIndex, shape: tuple[int, ...], rays: Rays, cull: bool) -> SceneHits:
    table, wanted = index.table, FIRST_FRONT if cull else FIRST
    if shape:
        work = partial(_first_hits, index, wanted)
        pieces = run_chunks(lambda *span: work(rays.cut(*span)), math.prod(shape), _CHUNK)
        rows = np.concatenate(pieces)
        struck = np.unique(rows["part"]).tolist()
    else:
        rows = _first_hits(index, wanted, rays)
        struck = rows["part"].tolist()
    return SceneHits(rows, shape, {row: table.parts[row] for row in struck if row >= 0})


def _first_hits(index: PartIndex, wanted: int, rays: Rays) -> Records:
    table, hits = index.table, np.empty(len(rays.origins), HIT)
    nodes, root = storage_of(index.tree)
    parts = table.directory, table.visible, table.needed, table.handles, table.poses
    while not cast_through(nodes, root, *parts, *rays, wanted, hits):
        table.open(np.flatnonzero(table.needed))
    return hits
