"""What ties a scene's parts to the clips of the model that they came from.

A frame has the model's parts in the model's own space. A scene has placed each of them since, by a
change of unit, a joint or an edit. That placement is the part's pose times the inverse of its pose
in the frame that is shown, and it is applied to the next frame. So nothing else need track clips.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash.scene.animation.clip import Clip
from meshclash.scene.names import unused_names
from meshclash.scene.note import Note
from meshclash.scene.part import Part

_TIME_ROUNDING = 1e-5  # a duration is printed with six digits


class Moment(NamedTuple):
    clip: str
    time: float


class Frame(NamedTuple):
    """A model's parts at one moment, or at rest. A part has the same key in every frame."""

    parts: Mapping[Hashable, Part]
    moment: Moment | None = None
    notes: tuple[Note, ...] = ()


class Player(Protocol):
    """Evaluates the clips of one model."""

    path: str  # names the model in notes and errors

    @property
    def rest(self) -> Frame: ...

    @property
    def clips(self) -> Mapping[str, Clip]: ...

    @property
    def no_faces(self) -> Mesh:
        """The mesh of a part that a frame lacks. It is the player's, so a pickle keeps it one."""

    def frame(self, moment: Moment) -> Frame: ...


@dataclass(frozen=True, eq=False)
class Rig:
    """A model's player, the frame that a scene shows, and the key of each of its parts' names."""

    player: Player
    shown: Frame
    keys: Mapping[str, Hashable]

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, keys={names[n]: key for n, key in self.keys.items() if n in names})

    def original(self, name: str) -> Part:
        """Return a part as the shown frame has it."""
        return self._part_in(self.shown, self.keys[name])

    def pose(self, parts: dict[str, Part], moment: Moment, duration: float) -> Self:
        """Change `parts` to a moment, and return their new rig. Without that clip, they rest."""
        player, rest = self.player, self.player.rest
        frame = player.frame(moment) if moment.clip in player.clips else rest
        keys = {name: key for name, key in self.keys.items() if name in parts}
        arrivals, notes = self._arrivals(frame, parts), list(frame.notes)
        if frame is not rest and moment.time > duration * (1 + _TIME_ROUNDING):
            text = f"its clip {moment.clip!r} ends at {duration:g} s, so its last frame is held"
            notes.append(Note(player.path, text))
        for name, key in list(keys.items()):
            if key not in frame.parts and key not in rest.parts:
                del parts[name], keys[name]
                continue
            part, old, new = parts[name], self.original(name), self._part_in(frame, key)
            if part.mesh is not old.mesh and new.mesh is not rest.parts.get(key, old).mesh:
                text = f"the mesh of {name!r} was replaced, so the clip does not deform it"
                notes.append(Note(player.path, text, lossy=True))
            parts[name] = _changed(part, old, new)
        for key, part in arrivals.items():
            parts[part.name], keys[part.name] = part, key
        return replace(self, shown=frame._replace(notes=tuple(notes)), keys=keys)

    def _part_in(self, frame: Frame, key: Hashable) -> Part:
        """A part that a frame lacks keeps its name and its place at rest, with no faces."""
        player = self.player
        return frame.parts.get(key) or replace(player.rest.parts[key], mesh=player.no_faces)

    def _arrivals(self, frame: Frame, parts: Mapping[str, Part]) -> dict[Hashable, Part]:
        """Return the parts that only the new frame has. Each is placed as its nearest relative."""
        known = {*self.keys.values(), *self.shown.parts, *self.player.rest.parts}
        new = {key: part for key, part in frame.parts.items() if key not in known}
        if not new or not (relatives := [name for name in self.keys if name in parts]):
            return {}

        def placed(part: Part, name: str) -> Part:
            nearest = max(relatives, key=lambda n: _shared_depth(self.original(n).path, part.path))
            pose = _placed_like(parts[nearest], self.original(nearest), part.pose)
            return replace(part, name=name, pose=pose)

        names = unused_names([part.name for part in new.values()], parts)
        return {key: placed(part, name) for (key, part), name in zip(new.items(), names)}


def _changed(part: Part, old: Part, new: Part) -> Part:
    """Change a scene's part as the model's part changes. One that does not is the same object."""
    if old.visible != new.visible:
        part = replace(part, visible=new.visible)
    mesh = new.mesh if part.mesh is old.mesh else part.mesh
    if not np.array_equal(old.pose, new.pose):
        return replace(part, mesh=mesh, pose=_placed_like(part, old, new.pose))
    return part if mesh is part.mesh else replace(part, mesh=mesh)


def _placed_like(part: Part, original: Part, pose: Floats) -> Floats:
    """Apply to a pose the placement that takes the model's `original` to the scene's `part`."""
    if np.array_equal(part.pose, original.pose):
        return pose
    placement = np.eye(4)
    placement[:3, :3] = linear = part.pose[:3, :3] @ np.linalg.inv(original.pose[:3, :3])
    placement[:3, 3] = part.pose[:3, 3] - linear @ original.pose[:3, 3]
    return placement @ pose


def _shared_depth(a: Sequence[str], b: Sequence[str]) -> int:
    return sum(a[:depth] == b[:depth] for depth in range(1, min(len(a), len(b)) + 1))
