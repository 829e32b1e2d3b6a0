"""What a loaded part remembers of its model, so that a scene file can refer to it."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from meshclash.files.options import LoadOptions
from meshclash.kernel.arrays import Floats
from meshclash.scene.info import SceneInfo
from meshclash.scene.part import Part, Source
from meshclash.scene.scene import Scene


class PartKey(NamedTuple):
    """Identifies a part in its model, in a way that does not depend on the other parts' bodies."""

    part: str  # the name that it has when the model is not split
    body: str | None = None


class Body(NamedTuple):
    key: PartKey
    offset: Floats | None  # maps the body's space to that of the unsplit part


@dataclass(eq=False)
class ModelRecord:
    """How a model was read, and what it held. All its parts share one record."""

    options: LoadOptions
    info: SceneInfo
    keys: tuple[PartKey, ...]


class LoadedSource(Source):
    """A `Source` that can tell whether its part was edited. As a tuple it is still two items."""

    original: Part
    key: PartKey
    offset: Floats | None
    model: ModelRecord

    @classmethod
    def of(cls, source: Source, original: Part, body: Body, model: ModelRecord) -> LoadedSource:
        loaded = cls(*source)
        loaded.original, loaded.model = original, model
        loaded.key, loaded.offset = body
        return loaded

    @classmethod
    def _make(cls, items: Iterable[Any]) -> Source:  # type: ignore[override]
        """`_replace` calls this. A source that was changed is only a reference."""
        return Source(*items)

    def __repr__(self) -> str:
        return repr(Source(*self))


def record_sources(
    scene: Scene, path: Path, options: LoadOptions, bodies: Mapping[str, Body]
) -> None:
    """Give the parts that a reader made their sources. A part of another model keeps its own."""
    own = [part for part in scene if not isinstance(part.source, LoadedSource)]
    places = [bodies.get(part.name) or Body(PartKey(part.name), None) for part in own]
    model = ModelRecord(options, scene._info, tuple(place.key for place in places))
    for part, place in zip(own, places):
        if part.source is None or part.source == (path, part.name):
            loaded = copy.copy(part)  # `replace` would check the pose again
            vars(loaded)["source"] = LoadedSource.of(Source(path, part.name), part, place, model)
            scene.replace(loaded)
