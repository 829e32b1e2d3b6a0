"""What a scene holds, and the edits that change it in place."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from meshclash.broadphase.tree import AABBTree
from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arguments import as_pose
from meshclash.kernel.arrays import Floats
from meshclash.motion.joint import Joint
from meshclash.motion.linkage import Linkage
from meshclash.scene.animation.clip import Clip, joined_by_name
from meshclash.scene.articulation import (
    Articulation,
    with_names_for_patterns,
)
from meshclash.scene.axes import as_up_axis
from meshclash.scene.georeference import Georeference
from meshclash.scene.index import PartIndex
from meshclash.scene.info import SceneInfo
from meshclash.scene.note import Note
from meshclash.scene.part import Part
from meshclash.scene.patterns import Matcher, unknown_part


class SceneContents:
    """The base of `Scene`: its parts, joints, clips and units, and the indices that follow them."""

    _stored_info: SceneInfo
    ignored: set[frozenset[str]]  # users edit it in place, so it overrides `_stored_info.ignored`
    _removed: set[str]  # overrides `_stored_info.removed`
    _cached_matcher: Matcher | None
    _cached_articulation: Articulation | None

    def __init__(self, parts: Iterable[Part], units: str | None) -> None:
        if not isinstance(parts, Iterable):
            kind = f"{type(parts).__module__}.{type(parts).__name__}"  # trimesh has a Scene too
            raise ArgumentError(f"parts must be a list of Parts, not a {kind}")
        self._info = SceneInfo(units=units)
        self._parts: dict[str, Part] = {}
        for part in parts:
            self._parts[self._new_name(part)] = part
        self._index = PartIndex(self._parts)

    @property
    def parts(self) -> list[Part]:
        return list(self._parts.values())

    @property
    def units(self) -> str | None:
        return self._stored_info.units

    @units.setter
    def units(self, units: str | None) -> None:
        self._stored_info = replace(self._stored_info, units=units)

    @property
    def display_units(self) -> str | None:
        """The unit that the first file was written in. People are shown lengths in it."""
        return self.units and (self._stored_info.display_units or self.units)

    @display_units.setter
    def display_units(self, units: str | None) -> None:
        distinct = None if units == self.units else units
        self._stored_info = replace(self._stored_info, display_units=distinct)

    @property
    def up(self) -> str | None:
        """The up axis, "x", "y" or "z", if a file states it."""
        return self._stored_info.up

    @up.setter
    def up(self, up: str | None) -> None:
        self._stored_info = replace(self._stored_info, up=as_up_axis(up))

    @property
    def georeference(self) -> Georeference | None:
        """Where the scene's coordinates lie on a map, if a file states it."""
        return self._stored_info.georeference

    @georeference.setter
    def georeference(self, georeference: Georeference | None) -> None:
        self._stored_info = replace(self._stored_info, georeference=georeference)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed or left out when the files were read."""
        return self._stored_info.notes

    @notes.setter
    def notes(self, notes: Iterable[Note]) -> None:
        self._stored_info = replace(self._stored_info, notes=tuple(notes))

    @property
    def missing_textures(self) -> Mapping[str, tuple[str, ...]]:
        """For each part's name, the images that could not be read, as its file names them."""
        return {name: files for name, files in self._stored_info.missing_textures if name in self}

    @property
    def _info(self) -> SceneInfo:
        """A snapshot of everything but the parts, with the current contents of `ignored`."""
        ignored = frozenset(self.ignored)
        removed = frozenset(name for pair in ignored for name in pair if name in self._removed)
        return replace(self._stored_info, ignored=ignored, removed=removed)

    @_info.setter
    def _info(self, info: SceneInfo) -> None:
        self._stored_info, self.ignored = info, set(info.ignored)
        self._removed, self._cached_matcher = set(info.removed), None
        self._cached_articulation = None

    @property
    def _matcher(self) -> Matcher:
        if (matcher := self._cached_matcher) is None:
            matcher = self._cached_matcher = Matcher(self.parts, self._stored_info.scene_files)
        return matcher

    @property
    def _articulation(self) -> Articulation:
        if (articulation := self._cached_articulation) is None:
            articulation = Articulation(self.parts, self.all_joints.values(), self._matcher)
            self._cached_articulation = articulation
        return articulation

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            if isinstance(name, str) and (members := self.select(name)):
                raise NotFoundError(
                    f"the scene has no part named {name!r}; "
                    f"as a pattern it selects parts such as {members[0]!r}"
                )
            raise unknown_part(name, self._parts)
        return self._parts[name]

    def select(self, pattern: str) -> list[str]:
        """Return the names of the parts that match a pattern, in the scene's order.

        A pattern is a name (`bolt*`), metadata (`class=IfcPipe*`), or a group or a file
        (`gearbox`, `machine/gear*`). If it matches any name, it selects by name alone.
        """
        matcher = self._matcher
        return [matcher.names[row] for row in matcher.rows(pattern)]

    def ignores(self, a: str, b: str) -> bool:
        """Test whether `ignored` leaves out the pair of these two parts, by name or by pattern."""
        matches = self._matcher.matches
        return frozenset((a, b)) in self.ignored or any(
            (matches(first, a) and matches(second, b)) or (matches(first, b) and matches(second, a))
            for first, second in self._ignored_patterns()
        )

    def _ignored_patterns(self) -> list[tuple[str, str]]:
        """Return the ignored pairs that are not just names of parts. One item pairs with itself."""
        names = self._parts.keys()
        pairs = ((min(pair), max(pair)) for pair in self.ignored if not names >= set(pair))
        return [p for p in pairs if not any(n in self._removed and n not in names for n in p)]

    @property
    def bounds(self) -> Floats:
        """The box round all parts, hidden ones too, (2, 3). It is zeros if there are no faces."""
        corners = [part.bounds for part in self if len(part.mesh.faces)] or [np.zeros((2, 3))]
        return np.array([np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))])

    @property
    def tree(self) -> AABBTree[str]:
        """An AABB tree with a named box for each part. The scene updates it, so only read it."""
        return self._index.tree

    def add(self, part: Part, *, index: int | None = None) -> None:
        """Add a part at the end of `parts`, or at `index`."""
        later = [] if index is None else list(self._parts)[index:]
        self._parts[self._new_name(part)] = part
        for name in later:
            self._parts[name] = self._parts.pop(name)
        self._index.added(part)
        self._cached_matcher = self._cached_articulation = None

    def _new_name(self, part: Part) -> str:
        if _as_part(part).name in self._parts:
            raise ArgumentError(f"the scene already has a part named {part.name!r}")
        return part.name

    def remove(self, name: str) -> Part:
        """Take a part out, and return it."""
        part = self._parts.pop(self[name].name)
        self._index.removed(part)
        self._removed.add(name)
        self._cached_matcher = self._cached_articulation = None
        return part

    def replace(self, part: Part) -> None:
        """Replace the part that has the same name, keeping its position in `parts`."""
        old = self[_as_part(part).name]
        self._parts[part.name] = part
        self._index.replaced(old, part)
        self._cached_articulation = None
        if (old.path, old.metadata, old.source) != (part.path, part.metadata, part.source):
            self._cached_matcher = None

    def move(self, name: str, pose: ArrayLike | None) -> None:
        """Give a part a new pose. No mesh's BVH is rebuilt."""
        self.replace(replace(self[name], pose=as_pose(pose, "pose")))

    @property
    def joints(self) -> dict[str, Joint]:
        """The joints that move on their own, in the order of a configuration's columns."""
        return {joint.name: joint for joint in self._stored_info.joints if joint._is_free}

    @property
    def all_joints(self) -> dict[str, Joint]:
        """Every joint, the fixed ones and the mimics too."""
        return {joint.name: joint for joint in self._stored_info.joints}

    def add_joint(self, *joints: Joint) -> None:
        """Add joints, all or none. Those of one call may refer to each other in any order."""
        added = [with_names_for_patterns(joint, self._matcher) for joint in joints]
        self._set_joints(Linkage([*self._stored_info.joints, *added]).joints.values())

    def _set_joints(self, joints: Iterable[Joint]) -> None:
        self._stored_info = replace(self._stored_info, joints=tuple(joints))
        self._cached_articulation = None

    @property
    def clips(self) -> dict[str, Clip]:
        """The clips of animation. Those of several files that have the same name play together."""
        rigs = self._stored_info.rigs
        return joined_by_name(clip for rig in rigs for clip in rig.player.clips.values())

    @property
    def moment(self) -> tuple[str, float] | None:
        """The clip and the time that the scene was posed at, or `None` if it is at rest."""
        return next(filter(None, (rig.shown.moment for rig in self._stored_info.rigs)), None)


def _as_part(part: Part) -> Part:
    if not isinstance(part, Part):
        raise ArgumentError(f"part must be a Part, not {type(part).__name__}")
    return part
