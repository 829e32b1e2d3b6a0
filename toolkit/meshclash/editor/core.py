"""The editor's state: its document, undo steps, active tool, background work and drawings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from meshclash.editor.appearance import Appearance
from meshclash.editor.controls import ControlValues
from meshclash.editor.events import Event, KeyEvent, PointerEvent
from meshclash.editor.failures import valid_plugins
from meshclash.editor.framing import extent_of, initial_view
from meshclash.editor.layers import Layers
from meshclash.editor.mending import Mending
from meshclash.editor.outline import Outline
from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.posing.joints import Posing
from meshclash.editor.posing.timeline import Timeline
from meshclash.editor.preparation import Preparation
from meshclash.editor.review.background_checks import Checker, Review
from meshclash.editor.review.decisions import Decisions
from meshclash.editor.review.focus import Focus
from meshclash.editor.review.issues import Issue, point_of
from meshclash.editor.review.listing import IssueListing
from meshclash.editor.section.cutter import Cutter
from meshclash.editor.section.plane import Plane
from meshclash.editor.state.commands import Command, Select, SetSection
from meshclash.editor.state.document import Document, Selection
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import History, OpenStep, Snapshot, Step
from meshclash.editor.tool import Tool, ToolContext
from meshclash.editor.tool_host import ToolHost
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing, placed
from meshclash.editor.view.viewport import Viewport
from meshclash.editor.worker import Worker
from meshclash.kernel.arguments import as_length
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

_PAUSE_SECONDS = 0.3  # clashes are classified when a drag pauses for this long


class EditorCore(Viewport):
    """Applies commands to a document, and keeps the history, the review and the drawings current.

    `Editor` adds the user's actions and their keys.
    """

    def __init__(
        self,
        scene: Scene,
        tools: Iterable[Tool],
        overlays: Iterable[Overlay],
        checker: Checker | None,
        camera: Camera | None,
        tolerance: float | None,
        clearance: float,
    ) -> None:
        super().__init__(camera)
        self.revision = 0  # incremented whenever anything but the camera changes
        self._host = ToolHost(tools, self, self._tool_context)
        self.tools, self.tool_settings = self._host.tools, self._host.settings
        self.layers = Layers(valid_plugins(overlays, Overlay, self.report), self.report)
        self.preparation = Preparation(self.report)
        self.outline = Outline(scene)
        self._fades = True
        self._focus: Focus | None = None
        self._begin_scene(scene, checker, camera, tolerance, clearance)

    def replace_scene(
        self, scene: Scene, *, checker: Checker | None = None, camera: Camera | None = None
    ) -> None:
        """Switch to another scene, and reset the selection, the history and the clash limits."""
        self.layers.clear_drawings()
        self._begin_scene(scene, checker, camera, None, 0.0)

    def _revise_scene(self, scene: Scene, *, checker: Checker | None = None) -> None:
        """Switch to a new revision of the scene, keeping the view, the selection and the review."""
        old, review, listing, focus = self.document, self.review, self.listing, self._focus
        baseline, tool = self.decisions.baseline, self.tool
        limits = (
            (review.tolerance, review.clearance) if scene.units == old.scene.units else (None, 0)
        )
        self.layers.clear_drawings()
        review.stop()
        self._begin_scene(scene, checker, self.camera, *limits)
        self.listing.settings, self.listing.folding = listing.settings, listing.folding
        self.document.selection = Selection(old.selection.parts).within(scene)
        self._focus = focus
        if baseline:
            self.decisions.try_baseline(baseline.path)
        if tool and tool.name in self.tools:
            self._host.choose(tool.name)
        self.do(SetSection(old.section))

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
        self.decisions = Decisions(scene, self.review, self.report)
        self.listing = IssueListing(self.review, self.decisions, scene)
        self.outline.scene = scene
        self.mending, self.posing = Mending(self), Posing(self)
        self.timeline = Timeline(self, self.review)
        self._appearance, self._cutter = Appearance(), Cutter(self.report)
        self._solids: tuple[int, list[Drawing]] = -1, []
        self._focus = None
        self._open_step: OpenStep | None = None
        self._finite_scene = finite_scene(scene)
        self.preparation.restart(self._finite_scene)
        self._set_camera(
            replace(camera, size=self.camera.size)
            if camera
            else initial_view(self._finite_scene, self.camera)
        )
        self._initial_camera = None if camera else self.camera
        self.set_limits(tolerance, clearance)
        self._host.choose_first()

    @property
    def scene(self) -> Scene:
        return self.document.scene

    @property
    def tool(self) -> Tool | None:
        """The active tool."""
        return self._host.active

    @tool.setter
    def tool(self, tool: Tool | None) -> None:
        self._host.active = tool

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
        drawing = self.layers.worker, self._cutter.worker
        return any(worker.busy for worker in (*self._workers(), *drawing))

    @property
    def stoppable(self) -> bool:
        """Whether there is background work that `stop` would end."""
        return any(work.busy for work in self._stoppable_work())

    def progress(self) -> str:
        return (
            self.mending.worker.progress("Working out the fix")
            or self.posing.worker.progress("Looking for a contact")
            or self.timeline.searcher.progress("Looking for clashes in the clip")
            or self.preparation.progress()
            or self.review.progress()
        )

    def stop(self) -> None:
        """Stop the background work. The next edit, or `review.start`, resumes search and check."""
        for work in self._stoppable_work():
            work.stop()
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
        step = self._open_step
        if step and step.ends_at_pause and label != step.label and before != after:
            self._close_step(before)  # another edit has come before the slider's pause
        if self._open_step is None:
            self.history.record(Step(label, before, after))
        self._changed(scene=before != after)

    def adjust(self, *commands: Command, label: str) -> None:
        """Apply commands as a slider does. Calls in a row with one label make one undo step."""
        if self._open_step is None or self._open_step.label != label:
            self._close_step()
            before = Snapshot.of(self.document)
            self._open_step = OpenStep(label, before, self.section, ends_at_pause=True)
        self.do(*commands, label=label)

    def undo(self) -> None:
        self._step_history(self.history.undo, "undo", "Undid")

    def redo(self) -> None:
        self._step_history(self.history.redo, "redo", "Redid")

    def use_tool(self, name: str) -> None:
        """Make a tool the active one, or run it once if it is an instant tool."""
        self._close_step()
        self._host.choose(name)

    def set_limits(self, tolerance: float | None, clearance: float) -> None:
        """Set the tolerance (`None` for the default) and the clearance of the clash search."""
        tolerance = None if tolerance is None else as_length(tolerance, "tolerance")
        self.review.tolerance, self.review.clearance = tolerance, as_length(clearance, "clearance")
        self._changed(scene=True)

    def set_fading(self, fades: bool) -> None:
        self._fades = fades
        self._changed(scene=False)

    def cancel(self) -> None:
        """Cancel the drag or the fix. If there is neither, clear the focus, selection and picks."""
        if self._open_step and not self._open_step.ends_at_pause:
            self._open_step.before.restore(self.document)
            self.document.section = self._open_step.section
            self._changed(scene=True)
        elif self.mending.parts or self.mending.worker.busy:
            self.mending.discard()
        else:
            self._focus, self.document.picks = None, ()
            self.do(Select())
        if self.tool:  # choosing the tool again resets its state, which ends the gesture
            section = self.section
            self.use_tool(self.tool.name)
            self.document.section = section

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        if isinstance(event, KeyEvent):
            return self._host.send(event)
        if self.tool is None or not self.preparation.ready:
            return False
        if event.action == "press":
            self.timeline.stop()  # showing a clip's next frame would end the drag's undo step
            self._close_step()
            self._open_step = OpenStep(self.tool.name, Snapshot.of(self.document), self.section)
        elif event.action in ("drag", "release") and self._open_step is None:
            return True  # the drag was cancelled, so the rest of the gesture is dropped
        used = self._host.send(event)
        if event.action == "release" or (event.action == "press" and not used):
            self._close_step()
        return used

    def advance(self, seconds: float) -> bool:
        self.timeline.advance(seconds)
        if step := self._open_step:
            before, step.paused_seconds = step.paused_seconds, step.paused_seconds + seconds
            if before < _PAUSE_SECONDS <= step.paused_seconds:
                self._pause()
        reviewed = [worker.poll() for worker in self._workers()]
        if any(reviewed):
            self._apply_review()
        drawn = [worker.poll() for worker in (self.layers.worker, self._cutter.worker)]
        self.layers.refresh(self.revision, self.camera, self._overlay_context)
        self._refresh_section()
        return any(reviewed) or any(drawn)

    def wait_until_idle(self) -> None:
        super().wait_until_idle()
        for worker in (self.posing.worker, self.timeline.searcher, self.timeline.poser):
            worker.finish()
        if self._open_step and self._open_step.ends_at_pause:
            self._close_step()
        for worker in self._workers():
            worker.finish()
        self._apply_review()
        self.decisions.worker.finish()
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
            *self.mending.draw(),
            *self.posing.draw(),
            *placed(self._host.draw(), self.camera),
        ]

    def status(self) -> str:
        return self.document.message or (self.tool.help if self.tool else "")

    def extent(self) -> Floats:
        return extent_of(part for part in self._finite_scene if part.visible)

    def _workers(self) -> list[Worker]:
        """Return the workers whose results change the editor's state."""
        owners = self.posing, self.mending, self.preparation, self.decisions
        timeline = self.timeline.searcher, self.timeline.poser
        return [*timeline, *(owner.worker for owner in owners), *self.review.workers]

    def _stoppable_work(self) -> list[Review | Worker]:
        return [self.review, self.mending.worker, self.posing.worker, self.timeline.searcher]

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

    def _tool_context(self, settings: ControlValues, event: Event | None) -> ToolContext:
        return ToolContext(
            scene=self._finite_scene,
            selection=self.selection,
            clashes=self.review.clashes,
            settings=settings,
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
            focus=None if self.mending.parts else self.focus,  # in a fix, red means deleted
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

    def _pause(self) -> None:
        """Classify the clashes, now that the drag stands still."""
        if self._open_step and self._open_step.ends_at_pause:
            self._close_step()
        self.review.start(self.scene)

    def _close_step(self, after: Snapshot | None = None) -> None:
        step, self._open_step = self._open_step, None
        if step is not None:
            made = Step(step.label, step.before, after or Snapshot.of(self.document))
            self.history.record(made, merge=step.ends_at_pause)
            self.review.start(self.scene)

    def _step_history(self, move: Callable[[Document], Step | None], verb: str, past: str) -> None:
        self.timeline.stop()
        self._close_step()
        step = move(self.document)
        self.document.message = f"{past} {step.label}" if step else f"Nothing to {verb}"
        self._changed(scene=step is not None)

    def _changed(self, *, scene: bool) -> None:
        """Note a change. `scene` says whether it affects the scene, or only the editor's state."""
        self.revision += 1
        if scene:
            document = self.document
            document.selection = document.selection.within(self.scene)
            self._finite_scene = finite_scene(self.scene)
            document.picks = tuple(
                each for each in document.picks if each.lies_on(self._finite_scene)
            )
            if self._open_step:
                self._open_step.paused_seconds = 0.0
            else:
                self.review.start(self.scene)
            self._update_review()

    def _apply_review(self) -> None:
        """Take in the results of background work, and drop the focus if its issue is resolved."""
        self.revision += 1
        self._update_review()
        if self._open_step is None and not self.review.busy and self.focus is None:
            self._focus = None

    def _update_review(self) -> None:
        self.review.finds_pending = self.preparation.ready
        self.review.update(self.scene, self._finite_scene)
        self.decisions.refresh()
