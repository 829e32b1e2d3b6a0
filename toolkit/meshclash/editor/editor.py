"""The scene editor's state and behaviour, independent of any window."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

from meshclash.editor.appearance import Appearance, pair_styles
from meshclash.editor.controls import ControlValues
from meshclash.editor.events import Event, KeyEvent, PointerEvent, StartEvent
from meshclash.editor.failures import PLUGIN_ERRORS, checked_drawings, explain, valid_plugins
from meshclash.editor.framing import extent_of, initial_view, view_of
from meshclash.editor.layers import Layers
from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.review.background_checks import Checker, Review
from meshclash.editor.review.issues import Issue, identity, parts_of
from meshclash.editor.state.commands import Command, Select, SetStatus, SetVisible
from meshclash.editor.state.document import Document, Selection
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import History, Snapshot, Step
from meshclash.editor.tool import Tool, ToolContext
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing
from meshclash.editor.view.viewport import Viewport
from meshclash.errors import NotFoundError
from meshclash.kernel.arguments import as_length
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_PAUSE_SECONDS = 0.3  # clashes are classified when a drag pauses for this long


class Editor(Viewport):
    """A scene with its selection, tools, overlays, history, clashes and findings.

    The editor changes `scene` in place. `send` takes input events, `tick` advances time,
    `wait_until_idle` waits for all background work, and `draw` returns what to show. An error in a
    plugin is added to `problems` and leaves the scene unchanged.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        tools: Iterable[Tool] = (),
        overlays: Iterable[Overlay] = (),
        checker: Checker | None = None,
        camera: Camera | None = None,
        tolerance: float | None = None,
        clearance: float = 0.0,
    ) -> None:
        super().__init__(camera)
        self.revision = 0  # incremented whenever anything but the camera changes
        self.tools: dict[str, Tool] = {t.name: t for t in valid_plugins(tools, Tool, self.report)}
        self.tool_settings = {name: ControlValues(t.controls) for name, t in self.tools.items()}
        self.tool: Tool | None = None
        self._drawing_failed: Tool | None = None
        self.layers = Layers(valid_plugins(overlays, Overlay, self.report), self.report)
        self.shortcuts: dict[str, tuple[str, Callable[[], None]]] = {
            "ctrl+z": ("Undo", self.undo),
            "ctrl+shift+z": ("Redo", self.redo),
            "ctrl+y": ("Redo", self.redo),
            "ctrl+a": ("Select all", self.select_all),
            "f": ("Frame the selection", self.frame_selection),
            "h": ("Hide the selection", self.hide),
            "i": ("Isolate the selection", self.isolate),
            "shift+h": ("Show all parts", self.show_all),
            "n": ("Look at the next clash or finding", self.look_at_next),
            "u": ("Put another axis up", self._next_up),
            "escape": ("Cancel the drag, or select nothing", self.cancel),
        }
        self._begin_scene(scene, checker, camera, tolerance, clearance)

    def replace_scene(
        self, scene: Scene, *, checker: Checker | None = None, camera: Camera | None = None
    ) -> None:
        """Switch to another scene, and reset the selection, the history and the clash limits."""
        self.layers.clear_drawings()
        self._begin_scene(scene, checker, camera, None, 0.0)

    def _begin_scene(
        self,
        scene: Scene,
        checker: Checker | None,
        camera: Camera | None,
        tolerance: float | None,
        clearance: float,
    ) -> None:
        self.document = Document(scene)
        self.history = History()
        self.review = Review(checker, self.report)
        self._appearance = Appearance()
        self._solids: tuple[int, list[Drawing]] = -1, []
        self._focus: tuple[Hashable, tuple[str, ...]] | None = None
        self._drag_start: Snapshot | None = None
        self._finite_scene, self._paused_seconds = finite_scene(scene), 0.0
        size = self.camera.size
        self._set_camera(
            replace(camera, size=size) if camera else initial_view(self._finite_scene, size)
        )
        self._initial_camera = None if camera else self.camera
        self.set_limits(tolerance, clearance)
        if first := next((name for name, tool in self.tools.items() if not tool.instant), None):
            self.use_tool(first)

    @property
    def scene(self) -> Scene:
        return self.document.scene

    @property
    def selection(self) -> Selection:
        return self.document.selection

    @property
    def focus(self) -> Issue | None:
        """The clash or finding being looked at. It stays in focus until an edit resolves it."""
        if self._focus is None:
            return None
        return next((i for i in self.review.issues if identity(i) == self._focus[0]), None)

    @property
    def busy(self) -> bool:
        return self.review.busy or self.layers.worker.busy

    def do(self, *commands: Command, label: str = "edit") -> None:
        """Apply commands as one undo step. If one of them raises, none has any effect."""
        before = Snapshot.of(self.document)
        try:
            for command in commands:
                command.apply(self.document)
        except BaseException:
            before.restore(self.document)
            raise
        after = Snapshot.of(self.document)
        if self._drag_start is None:
            self.history.record(Step(label, before, after))
        self._changed(scene=before != after)

    def undo(self) -> None:
        self._step_history(self.history.undo, "undo", "Undid")

    def redo(self) -> None:
        self._step_history(self.history.redo, "redo", "Redid")

    def use_tool(self, name: str) -> None:
        """Make a tool the active one, or run it once if it is an instant tool."""
        if name not in self.tools:
            raise NotFoundError(f"there is no tool named {name!r}")
        self._end_drag()
        try:
            tool = deepcopy(self.tools[name])
        except PLUGIN_ERRORS as error:
            self.report(f"The tool {name!r} cannot be copied: {explain(error)}")
            return
        if not tool.instant:
            self.tool = tool
            self.do(SetStatus(""))
        self._run(tool, StartEvent())

    def set_limits(self, tolerance: float | None, clearance: float) -> None:
        """Set the tolerance (`None` for the default) and the clearance of the clash search."""
        tolerance = None if tolerance is None else as_length(tolerance, "tolerance")
        self.review.tolerance, self.review.clearance = tolerance, as_length(clearance, "clearance")
        self._changed(scene=True)

    def set_up(self, axis: str) -> None:
        """Reset the camera, with the axis "x", "y" or "z" pointing up."""
        self._set_camera(initial_view(self._finite_scene, self.camera.size, axis))
        self._initial_camera = self.camera

    def look_at(self, issue: Issue) -> None:
        """Move the camera to a clash or a finding, show its parts and fade the others."""
        names = parts_of(issue)
        self._focus = identity(issue), names
        self.do(SetVisible(dict.fromkeys(names, True)), Select(), label="show")
        self.fly_to(view_of(issue, self.scene, self.camera))

    def look_at_next(self) -> None:
        if issues := self.review.issues:
            focus = self.focus
            index = next((i for i, issue in enumerate(issues) if issue is focus), -1)
            self.look_at(issues[(index + 1) % len(issues)])

    def select_all(self) -> None:
        self.do(Select(part.name for part in self.scene if part.visible))

    def frame_selection(self) -> None:
        points = extent_of(self._finite_scene[name] for name in self._selected_or_focused())
        self.fly_to(self.camera.framing(points if len(points) else self.extent()))

    def hide(self) -> None:
        self.do(
            SetVisible(dict.fromkeys(self._selected_or_focused(), False)), Select(), label="hide"
        )

    def isolate(self) -> None:
        if chosen := set(self._selected_or_focused()):
            self.do(SetVisible({p.name: p.name in chosen for p in self.scene}), label="isolate")

    def show_all(self) -> None:
        self.do(SetVisible({part.name: True for part in self.scene}), label="show all")

    def cancel(self) -> None:
        """Cancel the current drag. If there is none, clear the focus, selection and picks."""
        if self._drag_start is not None:
            self._drag_start.restore(self.document)
            self._changed(scene=True)
        else:
            self._focus, self.document.picks = None, ()
            self.do(Select())
        if self.tool:
            self.use_tool(self.tool.name)

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        if isinstance(event, KeyEvent):
            return self._handle_key(event)
        if self.tool is None:
            return False
        if event.action == "press":
            self._drag_start = Snapshot.of(self.document)
        elif event.action in ("drag", "release") and self._drag_start is None:
            return True  # the drag was cancelled, so the rest of the gesture is dropped
        used = self._run(self.tool, event)
        if event.action == "release" or (event.action == "press" and not used):
            self._end_drag()
        return used

    def advance(self, seconds: float) -> bool:
        if self._drag_start is not None:
            before = self._paused_seconds
            self._paused_seconds += seconds
            if before < _PAUSE_SECONDS <= self._paused_seconds:
                self.review.start(self.scene)
        reviewed = [worker.poll() for worker in self.review.workers]
        if any(reviewed):
            self._apply_review()
        drawn = self.layers.worker.poll()
        self.layers.refresh(self.revision, self.camera, self._overlay_context)
        return any(reviewed) or drawn

    def wait_until_idle(self) -> None:
        super().wait_until_idle()
        for worker in self.review.workers:
            worker.finish()
        self._apply_review()
        self.layers.worker.finish()
        self.layers.refresh(self.revision, self.camera, self._overlay_context)
        self.layers.worker.finish()

    def draw(self) -> list[Drawing]:
        if self._solids[0] != self.revision:
            solids = self._appearance.draw(self.document, self._focused(), self.focus)
            self._solids = self.revision, list(solids)
        return [*self._solids[1], *self.layers.drawings(), *self._draw_tool()]

    def status(self) -> str:
        return self.document.message or (self.tool.help if self.tool else "")

    def extent(self) -> Floats:
        return extent_of(part for part in self._finite_scene if part.visible)

    def _next_up(self) -> None:
        axis = "yzx"[abs(self.camera.up).argmax()]
        self.set_up(axis)
        self.do(SetStatus(f"The {axis} axis is up"))

    def _handle_key(self, event: KeyEvent) -> bool:
        chosen = next((name for name, tool in self.tools.items() if tool.key == event.key), None)
        if event.key in self.shortcuts:
            self.shortcuts[event.key][1]()
        elif chosen:
            self.use_tool(chosen)
        else:
            return self.tool is not None and self._run(self.tool, event)
        return True

    def _run(self, tool: Tool, event: Event) -> bool:
        try:
            if commands := list(tool.handle(self._tool_context(tool, event)) or ()):
                self.do(*commands, label=tool.name)
        except PLUGIN_ERRORS as error:
            self.report(f"The tool {tool.name!r} failed: {explain(error)}")
            return False
        return bool(commands)

    def _draw_tool(self) -> list[Drawing]:
        # A tool whose `draw` failed is not asked again, since it would fail in every frame.
        if self.tool is None or self.tool is self._drawing_failed:
            return []
        try:
            return checked_drawings(self.tool.draw(self._tool_context(self.tool, None)))
        except PLUGIN_ERRORS as error:
            self.report(f"The tool {self.tool.name!r} failed to draw: {explain(error)}")
            self._drawing_failed = self.tool
            return []

    def _tool_context(self, tool: Tool, event: Event | None) -> ToolContext:
        return ToolContext(
            scene=self._finite_scene,
            selection=self.selection,
            clashes=self.review.clashes,
            settings=self.tool_settings[tool.name],
            camera=self.camera,
            event=event,
            _pick_groups=self._pick_groups(),
        )

    def _pick_groups(self) -> list[list[str]]:
        """Return the groups of parts that a click tries while there is a focus, opaque first."""
        if not (focused := self._focused()):
            return []
        styles = pair_styles([self.scene[name] for name in focused], self.focus)
        translucent = [name for name, (_, opacity) in styles.items() if opacity < 1]
        kept = dict.fromkeys((*focused, *self.selection.parts))
        return [[name for name in kept if name not in translucent], translucent]

    def _overlay_context(self) -> OverlayContext:
        focused = self._focused()
        kept = {*focused, *self.selection.parts}
        return OverlayContext(
            scene=self._finite_scene.copy(),
            camera=self.camera,
            selection=self.selection,
            settings=ControlValues(),
            picks=self.document.picks,
            clashes=self.review.clashes,
            pending_clashes=self.review.pending_clashes,
            findings=self.review.findings,
            focus=self.focus,
            faded=frozenset(p.name for p in self.scene if focused and p.name not in kept),
        )

    def _focused(self) -> tuple[str, ...]:
        return tuple(name for name in self._focus[1] if name in self.scene) if self._focus else ()

    def _selected_or_focused(self) -> tuple[str, ...]:
        return self.selection.parts or self._focused()

    def _end_drag(self) -> None:
        start, self._drag_start = self._drag_start, None
        if start is not None and self.tool:
            self.history.record(Step(self.tool.name, start, Snapshot.of(self.document)))
            self.review.start(self.scene)

    def _step_history(self, move: Callable[[Document], Step | None], verb: str, past: str) -> None:
        self._end_drag()
        step = move(self.document)
        self.document.message = f"{past} {step.label}" if step else f"Nothing to {verb}"
        self._changed(scene=step is not None)

    def _changed(self, *, scene: bool) -> None:
        """Note a change. `scene` says whether it affects the scene, or only the editor's state."""
        self.revision += 1
        if scene:
            document = self.document
            document.selection = document.selection.within(self.scene)
            self._finite_scene, self._paused_seconds = finite_scene(self.scene), 0.0
            document.picks = tuple(
                each for each in document.picks if each.lies_on(self._finite_scene)
            )
            self.review.update(self.scene)
            if self._drag_start is None:
                self.review.start(self.scene)

    def _apply_review(self) -> None:
        """Take in the results of background work, and drop the focus if its issue is resolved."""
        self.revision += 1
        self.review.update(self.scene)
        if self._drag_start is None and not self.review.busy and self.focus is None:
            self._focus = None
