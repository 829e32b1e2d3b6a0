"""The scene editor's state and behaviour, independent of any window."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from meshclash.editor.appearance import Appearance
from meshclash.editor.controls import ControlValues
from meshclash.editor.events import Event, KeyEvent, PointerEvent, StartEvent
from meshclash.editor.failures import PLUGIN_ERRORS, checked_drawings, explain, valid_plugins
from meshclash.editor.framing import extent_of, initial_view, view_of
from meshclash.editor.layers import Layers
from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.preparation import Preparation
from meshclash.editor.review.background_checks import Checker, Review
from meshclash.editor.review.focus import Focus
from meshclash.editor.review.issues import Issue, parts_of, point_of
from meshclash.editor.review.listing import IssueListing
from meshclash.editor.section.cutter import Cutter
from meshclash.editor.section.plane import Plane, default_section
from meshclash.editor.state.commands import Command, Select, SetSection, SetStatus, SetVisible
from meshclash.editor.state.document import Document, Selection
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import History, Snapshot, Step
from meshclash.editor.tool import Tool, ToolContext
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing, placed
from meshclash.editor.view.viewport import Viewport
from meshclash.errors import NotFoundError
from meshclash.kernel.arguments import as_length
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.part import Part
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
        self.preparation = Preparation(self.report)
        self._fades = True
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
            "t": ("Fade or hide the parts around a clash", lambda: self.set_fading(not self.fades)),
            "u": ("Put another axis up", self._next_up),
            "escape": ("Cancel the drag, or select nothing", self.cancel),
            "ctrl+.": ("Stop the background work", self.stop),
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
        self.listing = IssueListing(self.review, scene)
        self._appearance, self._cutter = Appearance(), Cutter(self.report)
        self._solids: tuple[int, list[Drawing]] = -1, []
        self._focus: Focus | None = None
        self._drag_start: Snapshot | None = None
        self._section_before_drag: Plane | None = None
        self._finite_scene, self._paused_seconds = finite_scene(scene), 0.0
        self.preparation.restart(self._finite_scene)
        self._set_camera(
            replace(camera, size=self.camera.size)
            if camera
            else initial_view(self._finite_scene, self.camera)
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
        return self.review.find(self._focus.key) if self._focus else None

    @property
    def section(self) -> Plane | None:
        return self.document.section

    @property
    def fades(self) -> bool:
        """Whether the parts around a focus are faded. Otherwise they are left out."""
        return self._fades

    @property
    def busy(self) -> bool:
        workers = self.layers.worker, self._cutter.worker, self.preparation.worker
        return self.review.busy or any(worker.busy for worker in workers)

    @property
    def stoppable(self) -> bool:
        """Whether there is background work that `stop` would end."""
        return self.review.busy

    def progress(self) -> str:
        return self.preparation.progress() or self.review.progress()

    def stop(self) -> None:
        """Stop the clash search and the check. The next edit, or `review.start`, resumes them."""
        self.review.stop()
        self._changed(scene=False)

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
        self._set_camera(initial_view(self._finite_scene, self.camera, axis))
        self._initial_camera = self.camera

    def set_section(self, axis: str, position: float | None = None) -> None:
        """Cut across "x", "y" or "z": at `position`, or else through the focus or the middle."""
        plane = default_section(self._finite_scene, self.camera, self._focus_point(), axis)
        if position is not None:
            plane = plane.through(np.where(plane.normal, position, plane.point))
        self.do(SetSection(plane))

    def set_fading(self, fades: bool) -> None:
        self._fades = fades
        self._changed(scene=False)

    def look_at(self, issue: Issue) -> None:
        """Move the camera and any section to a clash or a finding, and show only its parts."""
        self._focus = Focus.on(issue, self._finite_scene)
        self.do(SetVisible(dict.fromkeys(parts_of(issue), True)), Select(), label="show")
        if self.section and (point := point_of(issue)) is not None:
            self.do(SetSection(self.section.through(point)))
        self.listing.reveal(issue)
        self.fly_to(view_of(issue, self.scene, self.camera))

    def look_at_next(self) -> None:
        if (issue := self.listing.after(self.focus)) is not None:
            self.look_at(issue)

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
            self.document.section = self._section_before_drag
            self._changed(scene=True)
        else:
            self._focus, self.document.picks = None, ()
            self.do(Select())
        if self.tool:  # a fresh copy has forgotten the gesture
            section = self.section
            self.use_tool(self.tool.name)
            self.document.section = section

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        if isinstance(event, KeyEvent):
            return self._handle_key(event)
        if self.tool is None or not self.preparation.ready:
            return False
        if event.action == "press":
            self._drag_start, self._section_before_drag = Snapshot.of(self.document), self.section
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
        reviewed = [worker.poll() for worker in (*self.review.workers, self.preparation.worker)]
        if any(reviewed):
            self._apply_review()
        drawn = [worker.poll() for worker in (self.layers.worker, self._cutter.worker)]
        self.layers.refresh(self.revision, self.camera, self._overlay_context)
        self._refresh_section()
        return any(reviewed) or any(drawn)

    def wait_until_idle(self) -> None:
        super().wait_until_idle()
        for worker in (*self.review.workers, self.preparation.worker):
            worker.finish()
        self._apply_review()
        self.layers.worker.finish()
        self.layers.refresh(self.revision, self.camera, self._overlay_context)
        self.layers.worker.finish()
        self._refresh_section()
        self._cutter.worker.finish()

    def draw(self) -> list[Drawing]:
        in_scene = self._cutter.drawings if self.section else None
        return [
            *(self._draw_uncut() if in_scene is None else in_scene),
            *self.layers.drawings_on_top(self.camera),
            *placed(self._draw_tool(), self.camera),
        ]

    def status(self) -> str:
        return self.document.message or (self.tool.help if self.tool else "")

    def extent(self) -> Floats:
        return extent_of(part for part in self._finite_scene if part.visible)

    def _draw_uncut(self) -> list[Drawing]:
        if self._solids[0] != self.revision:
            solids = self._appearance.draw(self.document, self._focus, self._fades)
            self._solids = self.revision, list(solids)
        return [*self._solids[1], *self.layers.drawings()]

    def _refresh_section(self) -> None:
        self._cutter.refresh(self.section, self.revision, self._draw_uncut, self._overlaps_shown)

    def _overlaps_shown(self) -> list[tuple[Part, ...]]:
        """Return the pairs of parts whose overlap is marked on the cap of a section."""
        pairs = [self._focused()] if self._focused() else self.review.overlapping_pairs()
        parts = (tuple(self._finite_scene[name] for name in pair) for pair in pairs)
        return [pair for pair in parts if len(pair) == 2 and all(p.visible for p in pair)]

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
            focus_point=self._focus_point(),
            section=self.section,
            _pick_groups=self._focus.pick_groups(self.document) if self._focus else (),
        )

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
            focus_point=self._focus_point(),
            section=self.section,
            faded=frozenset(p.name for p in self.scene if focused and p.name not in kept),
        )

    def _focus_point(self) -> Floats | None:
        return None if (focus := self.focus) is None else point_of(focus)

    def _focused(self) -> tuple[str, ...]:
        return (
            tuple(name for name in self._focus.parts if name in self.scene) if self._focus else ()
        )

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
            self._update_review()
            if self._drag_start is None:
                self.review.start(self.scene)

    def _apply_review(self) -> None:
        """Take in the results of background work, and drop the focus if its issue is resolved."""
        self.revision += 1
        self._update_review()
        if self._drag_start is None and not self.review.busy and self.focus is None:
            self._focus = None

    def _update_review(self) -> None:
        self.review.finds_pending = self.preparation.ready
        self.review.update(self.scene)
