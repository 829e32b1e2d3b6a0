"""What a tool implements, and what it is given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from meshclash.editor.controls import Control, ControlValues
from meshclash.editor.events import Event, PointerEvent
from meshclash.editor.section.plane import Plane, default_section
from meshclash.editor.state.commands import Command
from meshclash.editor.state.document import Selection
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing
from meshclash.editor.view.picking import Pick, Snap, pick
from meshclash.files.units import format_length, format_point
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene


@dataclass(frozen=True, kw_only=True)
class SceneContext:
    """What tools and overlays both see. Neither may change `scene`."""

    scene: Scene
    selection: Selection
    camera: Camera
    clashes: Sequence[Clash]
    """The clashes that are known so far. A part's clashes are left out while it moves."""
    settings: ControlValues
    """The values of the plugin's own `controls`."""
    focus_point: Floats | None = None
    """Where the clash or finding is that the user is looking at."""
    section: Plane | None = None
    """The plane that cuts the view open."""

    @property
    def selected(self) -> list[Part]:
        return [self.scene[name] for name in self.selection.parts]

    def default_section(self, axis: str | None = None) -> Plane:
        """Return a plane that faces the camera, through the focus or else the scene's middle."""
        return default_section(self.scene, self.camera, self.focus_point, axis)

    def length(self, value: float) -> str:
        """Format a length for people to read, in the scene's display unit."""
        return format_length(value, self.scene.units, self.scene.display_units)

    def place(self, point: Floats) -> str:
        """Format a point or an offset for people to read, in the scene's display unit."""
        return format_point(point, self.scene.units, self.scene.display_units)


@dataclass(frozen=True, kw_only=True)
class ToolContext(SceneContext):
    """What a tool is given with each event."""

    event: Event | None
    """The event to react to. It is `None` in `Tool.draw`."""
    _pick_groups: Sequence[Sequence[str]] = ()
    """The groups of parts that `pick` tries in turn, opaque first. If empty, it tries all."""

    def pick(self, snap: Snap = "face") -> Pick | None:
        """Pick what is under the pointer, past faded parts and what the section removes.

        Other events give `None`.
        """
        if not isinstance(self.event, PointerEvent):
            return None
        scene = self.scene
        groups = [scene.with_parts(scene[name] for name in names) for names in self._pick_groups]
        x, y = self.event.x, self.event.y
        hits = (pick(group, self.camera, x, y, snap, self.section) for group in groups or [scene])
        return next(filter(None, hits), None)


class Tool(Protocol):
    """Turns events into commands. Derive from this class to get the defaults.

    The editor works on a fresh copy each time the tool is chosen, so a tool may keep the state of
    a gesture in its attributes.
    """

    name: str
    help: str = ""
    """How to use it, in one line."""
    key: str = ""
    """The key that chooses it, as in `KeyEvent`."""
    instant: bool = False
    """True if it acts on its `StartEvent` alone, and leaves the active tool as it is."""
    controls: Sequence[Control] = ()

    def handle(self, context: ToolContext) -> Iterable[Command]:
        """Return the commands that `context.event` calls for.

        A tool that answers a press with any command receives the drags and the release that follow,
        and they make one undo step. Otherwise those events move the camera.
        """

    def draw(self, context: ToolContext) -> Iterable[Drawing]:
        """Return the handles or measurements to show while the tool is active."""
        return ()
