"""Recognizing a part in another revision of its assembly, by its id or else its path.

A part's name in the scene is of no use for that, because repeated names are numbered in the order
of the file. Instances that have one path and no id cannot be told apart, and share an identity.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from meshclash.scene.part import BODY_OF, Part
from meshclash.scene.scene import Scene


@dataclass(frozen=True, kw_only=True)
class PartId:
    """What a baseline keeps of a part."""

    path: tuple[str, ...]
    id: str | None = None
    file: str | None = None
    """The name of its file, if another file has a part with the same path and id."""
    name: str | None = field(default=None, compare=False)
    """Its name in the scene, if that is not the end of its path. It is for messages."""

    @property
    def label(self) -> str:
        return self.name or "".join(self.path[-1:])


class Found(NamedTuple):
    """The parts of a scene that a `PartId` stands for."""

    names: list[str]
    are_bodies: bool = False  # The part has been split into these.


class PartFinder:
    """Converts between the parts of a scene and their `PartId`s.

    `former_files` are the models that the baseline was made from. An exporter often names the top
    of an assembly after its file. If such a file was renamed, the rest of the path decides.
    """

    def __init__(self, scene: Scene, former_files: Collection[str] = ()) -> None:
        self._by_id: dict[str | None, list[Part]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[Part]] = defaultdict(list)
        self._bodies: dict[tuple[str, ...], list[Part]] = defaultdict(list)
        for part in scene:
            self._by_id[_id_of(part)].append(part)
            self._by_path[part.path].append(part)
            if BODY_OF in part.metadata:
                self._bodies[part.path[:-1]].append(part)
        former = {PurePath(file).stem for file in former_files}
        tops = {part.path[0] for part in scene}
        self._former_tops = former - tops
        self._new_tops = sorted(tops & {p.source.path.stem for p in scene if p.source} - former)

    def identify(self, part: Part) -> PartId:
        alike = (each for each in self._by_path[part.path] if _id_of(each) == _id_of(part))
        file = _file_of(part)
        return PartId(
            path=tuple(part.path),
            id=_id_of(part),
            file=file if any(_file_of(each) != file for each in alike) else None,
            name=None if part.name == part.path[-1] else part.name,
        )

    def find(self, wanted: PartId) -> Found:
        parts = self._by_id.get(wanted.id, []) if wanted.id else []
        parts = [part for part in parts if part.path == wanted.path] or parts
        paths = self._paths(wanted.path)
        # An id that is gone belonged to another part, even if the path is the same.
        parts = parts or [
            part
            for path in paths
            for part in self._by_path.get(path, ())
            if not (wanted.id and _id_of(part))
        ]
        bodies = [] if parts else [body for path in paths for body in self._bodies.get(path, ())]
        candidates = parts or bodies
        in_file = [part for part in candidates if _file_of(part) == wanted.file]
        return Found([part.name for part in in_file or candidates], bool(bodies))

    def is_unsplit(self, wanted: PartId) -> bool:
        """Whether this is a body of a part that the scene holds whole."""
        return any(path[:-1] in self._by_path for path in self._paths(wanted.path))

    def _paths(self, path: tuple[str, ...]) -> list[tuple[str, ...]]:
        if len(path) > 1 and path[0] in self._former_tops:
            return [(top, *path[1:]) for top in self._new_tops]
        return [path]


def _id_of(part: Part) -> str | None:
    return part.metadata.get("id") or None


def _file_of(part: Part) -> str:
    return part.source.path.name if part.source else ""
