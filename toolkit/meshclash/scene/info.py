"""Everything that a scene holds besides its parts, as one immutable record.

Pickling, copying, undoing and combining scenes all handle the record whole, so a field added here
is carried through each of them. A field needs a default and an immutable value. A field that holds
the names of parts also needs a line in `SceneInfo.renamed`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from meshclash.motion.joint import Joint, with_joint_names, with_part_names
from meshclash.scene.animation.rig import Rig
from meshclash.scene.georeference import Georeference
from meshclash.scene.names import unique_names
from meshclash.scene.note import Note


@dataclass(frozen=True, kw_only=True)
class SceneInfo:
    units: str | None = None  # the symbol of the length unit, such as "mm"
    display_units: str | None = None  # `None` where it is the same as `units`
    up: str | None = None
    georeference: Georeference | None = None
    ignored: frozenset[frozenset[str]] = frozenset()  # pairs of names or patterns that never clash
    joints: tuple[Joint, ...] = ()  # their patterns are replaced by names of parts
    rigs: tuple[Rig, ...] = ()  # one for each model that has clips
    notes: tuple[Note, ...] = ()
    missing_textures: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a part's name and its images
    scene_files: tuple[tuple[Path, frozenset[str]], ...] = ()  # each with the names of its parts
    path: str | None = field(default=None, compare=False)  # of the first file, as it was given
    # The names of parts that were taken out. In `ignored`, they must not turn into patterns.
    removed: frozenset[str] = field(default=frozenset(), compare=False)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Map old part names to new ones. Drop whatever refers to a part that `names` lacks."""
        pairs = (pair for pair in self.ignored if pair <= names.keys())
        return replace(
            self,
            ignored=frozenset(frozenset(names[n] for n in pair) for pair in pairs),
            joints=tuple(with_part_names(joint, names) for joint in self.joints),
            rigs=tuple(rig.renamed(names) for rig in self.rigs),
            missing_textures=tuple((names[n], i) for n, i in self.missing_textures if n in names),
            scene_files=tuple(
                (path, frozenset(names[n] for n in members if n in names))
                for path, members in self.scene_files
            ),
            removed=frozenset(),
        )

    @classmethod
    def merged(cls, infos: Sequence["SceneInfo"]) -> Self:
        """Join the records of several scenes whose parts have distinct names.

        Sets are united and tuples are concatenated. Any other field takes the first stated value.
        A joint's name that repeats gets a number, as a part's does.
        """
        merged: dict[str, Any] = {}
        for each in fields(cls):
            values = [getattr(info, each.name) for info in infos]
            if isinstance(each.default, frozenset | tuple):
                merged[each.name] = type(each.default)(chain.from_iterable(values))
            else:
                merged[each.name] = next(filter(None, values), each.default)
        unique = iter(unique_names([joint.name for joint in merged["joints"]]))
        renamings = [{joint.name: next(unique) for joint in info.joints} for info in infos]
        merged["joints"] = tuple(
            with_joint_names(joint, names)
            for info, names in zip(infos, renamings)
            for joint in info.joints
        )
        return cls(**merged)
