"""The changes that a tool can ask for.

A command has no undo method. The editor undoes it by restoring a snapshot of the scene, so undo is
exact for every command, including a plugin's own.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.section.plane import Plane
from meshclash.editor.state.document import Document, Selection
from meshclash.editor.state.history import Snapshot
from meshclash.editor.view.picking import Pick
from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

_PICKS_KEPT = 8


class Command(Protocol):
    def apply(self, document: Document) -> None:
        """Make the change. If this raises, the editor puts everything back."""


class Edits(Protocol):
    """What the parts of an editor that make changes need of it. `Editor` describes each member."""

    @property
    def scene(self) -> Scene: ...

    def do(self, *commands: Command, label: str = ...) -> None: ...

    def adjust(self, *commands: Command, label: str) -> None: ...

    def report(self, problem: str) -> None: ...


@dataclass(frozen=True)
class Move:
    """Give parts new 4x4 poses, by name. A joint follows if all that it carries moves as one."""

    poses: Mapping[str, ArrayLike]

    def apply(self, document: Document) -> None:
        scene = document.scene
        former = {name: scene[name].pose for name in self.poses}
        former = {n: pose for n, pose in former.items() if not np.array_equal(pose, self.poses[n])}
        for name in former:
            scene.move(name, self.poses[name])
        if scene.all_joints:
            # Imported here, since it loads Numba and every command loads the tools.
            from meshclash.editor.state.carried_joints import carry_joints

            carry_joints(scene, former)


@dataclass(frozen=True)
class SetMesh:
    """Give parts new meshes, by name."""

    meshes: Mapping[str, Mesh]

    def apply(self, document: Document) -> None:
        for name, mesh in self.meshes.items():
            document.scene.replace(replace(document.scene[name], mesh=mesh))


@dataclass(frozen=True)
class SetScene:
    """Make the scene equal to another, with its joints, notes and ignored pairs."""

    scene: Scene

    def apply(self, document: Document) -> None:
        Snapshot.of(Document(self.scene)).restore_scene(document.scene)


@dataclass(frozen=True)
class Add:
    """Add parts, whose names must be new."""

    parts: Sequence[Part]

    def apply(self, document: Document) -> None:
        for part in self.parts:
            document.scene.add(part)


@dataclass(frozen=True)
class Remove:
    """Remove parts, along with the ignored pairs that name them."""

    names: Sequence[str]

    def apply(self, document: Document) -> None:
        scene, gone = document.scene, set(self.names)
        for name in self.names:
            scene.remove(name)
        scene.ignored -= {pair for pair in scene.ignored if pair & gone}


@dataclass(frozen=True)
class SetVisible:
    """Show or hide parts, by name."""

    visible: Mapping[str, bool]

    def apply(self, document: Document) -> None:
        for name, visible in self.visible.items():
            if document.scene[name].visible != visible:
                # A copy skips the checks of a new part, and keeps its pose and its bounds.
                part = copy(document.scene[name])
                vars(part)["visible"] = visible
                document.scene.replace(part)


@dataclass(frozen=True)
class SetIgnored:
    """Exclude a pair of parts from the clash search, or include it again."""

    a: str
    b: str
    ignored: bool = True

    def apply(self, document: Document) -> None:
        scene, pair = document.scene, frozenset((self.a, self.b))
        if pair not in scene.ignored:
            for name in pair:  # a name may be a pattern; one that matches nothing is refused
                _ = scene.select(name) or scene[name]
        if self.ignored:
            scene.ignored.add(pair)
        else:
            scene.ignored.discard(pair)


@dataclass(frozen=True)
class Select:
    """Select `parts`, and the `faces` of any parts. With `extend`, keep the current selection."""

    parts: Iterable[str] = ()
    _: KW_ONLY
    faces: Mapping[str, ArrayLike] = field(default_factory=dict)
    extend: bool = False

    def apply(self, document: Document) -> None:
        old = document.selection if self.extend else Selection()
        names = [document.scene[name].name for name in (*old.parts, *self.parts, *self.faces)]
        faces = dict(old.faces)
        for name, chosen in self.faces.items():
            indices = np.unique(np.asarray(chosen, np.int64))
            if ((indices < 0) | (indices >= len(document.scene[name].mesh.faces))).any():
                raise ArgumentError(f"a selected face of {name!r} is out of range")
            faces[name] = np.union1d(faces.get(name, indices), indices)
        document.selection = Selection(tuple(dict.fromkeys(names)), faces)


@dataclass(frozen=True)
class Toggle:
    """Add a part to the selection, or remove it if it is already selected."""

    name: str

    def apply(self, document: Document) -> None:
        old = document.selection
        if self.name in old.parts:
            parts = tuple(name for name in old.parts if name != self.name)
            faces = {name: old.faces[name] for name in parts if name in old.faces}
            document.selection = Selection(parts, faces)
        else:
            Select([self.name], extend=True).apply(document)


@dataclass(frozen=True)
class AddPick:
    """Store a pick, for the inspector and the overlays to show."""

    pick: Pick

    def apply(self, document: Document) -> None:
        document.picks = (*document.picks, self.pick)[-_PICKS_KEPT:]


@dataclass(frozen=True)
class SetSection:
    """Cut the view open with a plane, or close it again with `None`."""

    plane: Plane | None

    def apply(self, document: Document) -> None:
        if not isinstance(self.plane, Plane | None):
            raise ArgumentError(f"a section must be a Plane, not {type(self.plane).__name__}")
        document.section = self.plane


@dataclass(frozen=True)
class SetStatus:
    """Put a message in the status line."""

    message: str

    def apply(self, document: Document) -> None:
        document.message = str(self.message)
