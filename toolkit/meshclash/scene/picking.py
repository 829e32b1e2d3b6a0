"""Rays against a scene: its tree finds the parts to try, and their trees find the faces."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from meshclash.broadphase.tree import storage_of
from meshclash.bvh.casting import Rays
from meshclash.bvh.ray_verdicts import FIRST, FIRST_FRONT, HIT
from meshclash.kernel.arrays import Records
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.hits import RayHits
from meshclash.mesh.results import in_kind
from meshclash.scene.index import PartIndex
from meshclash.scene.part import Part
from meshclash.scene.ray_walk import cast_through

_CHUNK = 1 << 12


class SceneHits(RayHits):
    """`RayHits` in the world, with the part that each ray hit."""

    _parts: dict[int, Part]

    def __init__(self, rows: Records, shape: tuple[int, ...], parts: dict[int, Part]) -> None:
        targets = {row: (part.mesh, part.pose) for row, part in parts.items()}
        vars(self).update(_rows=rows, _shape=shape, _targets=targets, _parts=parts)

    @cached_property
    def part(self) -> Any:
        """Its name; `None` on a miss."""
        names = np.full(max(self._parts, default=0) + 2, None)
        for row, part in self._parts.items():
            names[row] = part.name
        return in_kind(names[self._rows["part"]], self._shape)

    @cached_property
    def part_index(self) -> Any:
        """Its place in `scene.parts` when the ray was cast; -1 on a miss."""
        return self._column("part")


def cast_rays(index: PartIndex, shape: tuple[int, ...], rays: Rays, cull: bool) -> SceneHits:
    (nodes, root), table = storage_of(index.tree), index.table
    wanted, count = FIRST_FRONT if cull else FIRST, math.prod(shape)

    def work(start: int, stop: int) -> Records:
        hits, own = np.empty(stop - start, HIT), rays.cut(start, stop)
        parts = table.directory, table.visible, table.needed, table.handles, table.poses
        while not cast_through(nodes, root, *parts, *own, wanted, hits):
            table.open(np.flatnonzero(table.needed))
        return hits

    rows = work(0, count) if count <= _CHUNK else np.concatenate(run_chunks(work, count, _CHUNK))
    struck = rows["part"].tolist() if count <= _CHUNK else np.unique(rows["part"]).tolist()
    return SceneHits(rows, shape, {row: table.parts[row] for row in struck if row >= 0})
