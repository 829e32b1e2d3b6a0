"""The scene editor without a window: the actions that a user takes, and their keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from meshclash.editor.core import EditorCore
from meshclash.editor.events import KeyEvent, PointerEvent
from meshclash.editor.framing import extent_of, initial_view, view_of
from meshclash.editor.overlay import Overlay
from meshclash.editor.review.background_checks import Checker
from meshclash.editor.review.decisions import needs_review
from meshclash.editor.review.focus import Focus
from meshclash.editor.review.issues import Issue, parts_of, point_of
from meshclash.editor.section.plane import default_section
from meshclash.editor.state.commands import Select, SetSection, SetStatus, SetVisible
from meshclash.editor.tool import Tool
from meshclash.editor.view.camera import Camera

if TYPE_CHECKING:
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.scene import Scene


class Editor(EditorCore):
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
        self.reason = ""  # the text with which `accept_focus` accepts a clash
        self.shortcuts: dict[str, tuple[str, Callable[[], None]]] = {
            "ctrl+z": ("Undo", self.undo),
            "ctrl+shift+z": ("Redo", self.redo),
            "ctrl+y": ("Redo", self.redo),
            "ctrl+a": ("Select all", self.select_all),
            "f": ("Frame the selection", self.frame_selection),
            "h": ("Hide the selection", self.hide),
            "i": ("Isolate the selection", self.isolate),
            "shift+h": ("Show all parts", self.show_all),
            "n": ("Next clash or finding", self.look_at_next),
            "t": ("Fade or hide around a clash", lambda: self.set_fading(not self.fades)),
            "u": ("Put another axis up", self._next_up),
            "escape": ("Cancel, or select nothing", self.cancel),
            "ctrl+.": ("Stop the background work", self.stop),
        }
        # A tool that has one of these keys, or answers it, comes first.
        self.review_shortcuts: dict[str, tuple[str, Callable[[], None]]] = {
            "shift+n": ("Previous clash or finding", partial(self._look_along, -1)),
            "a": ("Accept, with the typed reason", self.accept_focus),
            "shift+a": ("Take the acceptance back", self.revoke_focus),
            "k": ("Preview the fix", self.preview_fix),
            "enter": ("Apply the fix", lambda: self.mending.apply()),
            "space": ("Play or pause the clip", lambda: self.timeline.toggle()),
        }
        super().__init__(scene, tools, overlays, checker, camera, tolerance, clearance)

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

    def look_at(self, issue: Issue) -> None:
        """Move the camera and any section to a clash or a finding, and show only its parts."""
        self._focus, self.document.message = Focus.on(issue, self._finite_scene), ""
        self.do(SetVisible(dict.fromkeys(parts_of(issue), True)), Select(), label="show")
        if self.section and (point := point_of(issue)) is not None:
            self.do(SetSection(self.section.through(point)))
        self.listing.reveal(issue)
        self.fly_to(view_of(issue, self.scene, self.camera))

    def look_at_next(self) -> None:
        self._look_along(1)

    def accept(self, clashes: Sequence[Clash], reason: str) -> None:
        """Write clashes to the baseline of `decisions`, and look at the next one that is open."""
        following = self.listing.open_clash_after(self.focus, clashes)
        self.decisions.accept(clashes, reason)
        if following and self.focus in clashes:
            self.look_at(following)
        subject = (
            " and ".join(parts_of(clashes[0])) if len(clashes) == 1 else f"{len(clashes):,} clashes"
        )
        self.do(SetStatus(f"Accepted {subject}: {reason.strip()}"))

    def accept_focus(self, *, with_group: bool = False) -> None:
        """Accept the clash in focus with `reason`, and with it the open clashes of its group."""
        if not needs_review(focus := self.focus):
            self.do(SetStatus("Choose a clash to accept"))
        elif self.decisions.status(focus) == "accepted":
            self.do(SetStatus("This clash is accepted already"))
        elif not self.reason.strip():
            self.do(SetStatus("Type the reason why this clash is meant, at the lower right"))
        else:
            self.accept(self.listing.open_in_group(focus) if with_group else [focus], self.reason)

    def revoke_focus(self) -> None:
        """Take the clash in focus out of the baseline."""
        if needs_review(focus := self.focus) and self.decisions.status(focus) != "new":
            self.decisions.revoke([focus])
            self.do(SetStatus(f"{focus.a} and {focus.b} are no longer accepted"))
        else:
            self.do(SetStatus("Choose a clash that was accepted"))

    def preview_fix(self) -> None:
        """Show what `fix` would do to the selected parts, or else the focused ones, or else all."""
        self.mending.preview(self._selected_or_focused() or [part.name for part in self.scene])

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

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        return self._handle_key(event) if isinstance(event, KeyEvent) else super().handle(event)

    def _look_along(self, step: int) -> None:
        if (issue := self.listing.after(self.focus, step)) is not None:
            self.look_at(issue)

    def _next_up(self) -> None:
        axis = "yzx"[abs(self.camera.up).argmax()]
        self.set_up(axis)
        self.do(SetStatus(f"The {axis} axis is up"))

    def _handle_key(self, event: KeyEvent) -> bool:
        if event.key in self.shortcuts:
            self.shortcuts[event.key][1]()
        elif name := self._host.name_for_key(event.key):
            self.use_tool(name)
        elif not super().handle(event):
            if event.key not in self.review_shortcuts:
                return False
            self.review_shortcuts[event.key][1]()
        return True

    def _selected_or_focused(self) -> tuple[str, ...]:
        return self.selection.parts or self._focused()
