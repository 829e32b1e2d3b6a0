"""What commands change: the scene, the selection and the record of picks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from meshclash.editor.section.plane import Plane
from meshclash.editor.view.picking import Pick
from meshclash.kernel.arrays import Ints

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Selection:
    """The names of the selected parts, oldest first, and the selected faces of some of them."""

    parts: tuple[str, ...] = ()
    faces: Mapping[str, Ints] = field(default_factory=dict)

    def within(self, scene: Scene) -> Selection:
        """Return the selection without the parts and faces that are not in `scene`."""
        parts = tuple(name for name in self.parts if name in scene)
        faces = {
            name: chosen[chosen < len(scene[name].mesh.faces)]
            for name, chosen in self.faces.items()
            if name in scene
        }
        return Selection(parts, faces)


@dataclass
class Document:
    """The state that commands change.

    `picks` holds the most recent picks, oldest first. `message` is shown in the status line.
    `section` is the plane that cuts the view open. Like the camera, it is not part of the history.
    """

    scene: Scene
    selection: Selection = field(default_factory=Selection)
    picks: tuple[Pick, ...] = ()
    message: str = ""
    section: Plane | None = None
