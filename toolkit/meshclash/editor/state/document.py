"""What commands change: the scene, the selection and the record of picks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from meshclash.editor.view.picking import Pick
from meshclash.kernel.arrays import Ints

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Selection:
    """The selected parts' names, oldest first, and for some of them their selected faces."""

    parts: tuple[str, ...] = ()
    faces: Mapping[str, Ints] = field(default_factory=dict)

    def within(self, scene: Scene) -> Selection:
        """Without what the scene no longer has."""
        parts = tuple(name for name in self.parts if name in scene)
        faces = {
            name: chosen[chosen < len(scene[name].mesh.faces)]
            for name, chosen in self.faces.items()
            if name in scene
        }
        return Selection(parts, faces)


@dataclass
class Document:
    """`picks` are the last few, oldest first. `message` goes in the status line."""

    scene: Scene
    selection: Selection = field(default_factory=Selection)
    picks: tuple[Pick, ...] = ()
    message: str = ""
