"""Rays against a scene: its tree finds the parts to try, and their trees find the faces."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from meshclash.bvh.casting import Rays, first_posed_hits
from meshclash.bvh.ray_verdicts import FIRST, FIRST_FRONT
from meshclash.kernel.arrays import Records
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.hits import RayHits
from meshclash.mesh.results import in_kind
from meshclash.scene.index import PartIndex
from meshclash.scene.part import Part

_CHUNK = 1 << 12


class SceneHits(RayHits):
    """`RayHits` in the world, with the part that each ray hit."""

    _parts: dict[int, Part]

    def __init__(self, rows: Records, shape: tuple[int, ...], parts: dict[int, Part]) -> None:
        super().__init__(rows, shape, {row: (part.mesh, part.pose) for row, part in parts.items()})
        vars(self).update(_parts=parts)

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
    tree, table, wanted = index.tree, index.table, FIRST_FRONT if cull else FIRST

    def work(start: int, stop: int) -> Records:
        own = rays.cut(start, stop)
        meetings = tree.raycast_many(*own).rows
        meetings = np.column_stack([meetings[:, 0], table.rows_of(meetings[:, 1])])
        meetings = meetings[table.visible[meetings[:, 1]]]
        table.open(meetings[:, 1])
        return first_posed_hits(table.handles, table.poses, own, meetings, wanted)

    pieces = run_chunks(work, math.prod(shape), _CHUNK)
    rows = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    struck = set(rows["part"].tolist()) - {-1}
    return SceneHits(rows, shape, {row: table.parts[row] for row in struck})
