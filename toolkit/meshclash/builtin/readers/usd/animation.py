"""A USD stage's timeline, as one clip. A frame is the stage read again at another time code."""

from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

import numpy as np

from meshclash import Clip, Mesh
from meshclash.builtin.readers._arrays import Ints
from meshclash.builtin.readers.usd import worker
from meshclash.builtin.readers.usd.hierarchy import root_nodes
from meshclash.builtin.readers.usd.meshes import Meshes, original_points
from meshclash.builtin.readers.usd.records import Points, Polygons, Timeline
from meshclash.plugins import Node, ReadContext, run_isolated


class UsdAnimation:
    """`rest` has each mesh that was read, with its polygons. `unit` is in metres."""

    def __init__(
        self, context: ReadContext, rest: Iterable[tuple[Polygons, Mesh]], unit: float
    ) -> None:
        self._rest = {polygons.prim_path: (polygons, mesh) for polygons, mesh in rest}
        self._unit, self._token = unit, uuid4().hex
        self._stamps = {p: _stamp(p) for p in (context.path.absolute(), *context.dependencies)}
        self._timeline: Timeline | None = None
        self._originals: dict[str, Ints] = {}

    def clips(self, context: ReadContext) -> list[Clip]:
        self._timeline = timeline = run_isolated(
            worker.timeline, self._request(context), library="OpenUSD", seconds=worker.SECONDS
        )
        if timeline is None:
            return []
        start, end, per_second, codes = timeline
        return [
            Clip("", (end - start) / per_second, tuple((c - start) / per_second for c in codes))
        ]

    def nodes(self, context: ReadContext, clip: int, time: float) -> list[Node]:
        assert self._timeline
        # Rounding must not put a key's own time just before it, since a token holds its old value.
        code = round(self._timeline.start + time * self._timeline.per_second, 9)
        sizes = {path: len(polygons.points) for path, (polygons, _) in self._rest.items()}
        meshes, made = Meshes(context), list[Mesh]()

        def take(record: object) -> None:
            if isinstance(record, Points):
                made.append(self._moved(record))
            elif isinstance(record, Polygons):
                made.append(meshes.of_polygons(record))

        arguments = self._request(context), code, sizes
        stage = run_isolated(
            worker.frame, *arguments, library="OpenUSD", seconds=worker.SECONDS, on_yield=take
        )
        for text, lossy in stage.notes:
            context.note(text, lossy=lossy)
        return root_nodes(context, stage, meshes, made, self._unit)

    def _request(self, context: ReadContext) -> worker.Request:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise ValueError(f"{path.name} has changed since it was loaded; load it again")
        return worker.Request.of(context, self._token)

    def _moved(self, record: Points) -> Mesh:
        path, points = record
        polygons, mesh = self._rest[path]
        if points is None or np.array_equal(points, polygons.points):
            return mesh
        if path not in self._originals:
            self._originals[path] = original_points(polygons, mesh)
        return mesh.with_vertices(points[self._originals[path]])


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
