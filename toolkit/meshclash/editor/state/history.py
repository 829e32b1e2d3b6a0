"""Undo and redo by snapshots, which are cheap because parts are immutable and share meshes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

from meshclash.editor.section.plane import Plane
from meshclash.editor.state.document import Document, Selection

if TYPE_CHECKING:
    from meshclash.scene.info import SceneInfo
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene


@dataclass(frozen=True)
class Snapshot:
    """A document at one moment. Snapshots of equal scenes are equal, whatever was selected."""

    parts: tuple[Part, ...]
    info: SceneInfo
    selection: Selection = field(compare=False)

    @classmethod
    def of(cls, document: Document) -> Self:
        scene = document.scene
        return cls(tuple(scene.parts), scene._info, document.selection)

    def restore(self, document: Document) -> None:
        self.restore_scene(document.scene)
        document.selection = self.selection

    def restore_scene(self, scene: Scene) -> None:
        """Replace only the parts that differ, so that the scene keeps its caches for the rest."""
        kept = [part.name for part in self.parts if part.name in scene]
        staying = set(kept)
        if kept != [part.name for part in scene if part.name in staying]:  # they were reordered
            staying.clear()
        for part in scene.parts:
            if part.name not in staying:
                scene.remove(part.name)
        for index, part in enumerate(self.parts):
            if part.name not in staying:
                scene.add(part, index=index if index < len(scene) else None)
            elif scene[part.name] is not part:
                scene.replace(part)
        scene._info = self.info


class Step(NamedTuple):
    label: str
    before: Snapshot
    after: Snapshot


@dataclass
class OpenStep:
    """A step that is still being made, by a drag in the view or on a slider."""

    label: str
    before: Snapshot
    section: Plane | None
    ends_at_pause: bool = False  # a slider does not say when it is released
    paused_seconds: float = 0.0


class History:
    """The stacks of steps that can be undone and redone."""

    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []

    def record(self, step: Step, *, merge: bool = False) -> None:
        """Add a step, unless it changed nothing. With `merge`, it extends a last one like it."""
        if step.before == step.after:
            return
        if merge and self.done and not self.undone and self.done[-1].label == step.label:
            step = step._replace(before=self.done.pop().before)
        self.done.append(step)
        self.undone.clear()

    def undo(self, document: Document) -> Step | None:
        if not self.done:
            return None
        self.undone.append(step := self.done.pop())
        step.before.restore(document)
        return step

    def redo(self, document: Document) -> Step | None:
        if not self.undone:
            return None
        self.done.append(step := self.undone.pop())
        step.after.restore(document)
        return step
