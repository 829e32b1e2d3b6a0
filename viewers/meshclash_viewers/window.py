"""The window. It forwards input events to a viewport, and draws what has changed."""

import time
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import numpy as np
from open3d.visualization import gui, rendering
from PIL import Image

from meshclash.editor import Editor, KeyEvent, PointerEvent, Viewport
from meshclash.editor.failures import PLUGIN_ERRORS, explain
from meshclash.editor.worker import jobs_may_start
from meshclash_viewers import fonts
from meshclash_viewers.canvas import Canvas
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.files.actions import FileActions, take_screenshot
from meshclash_viewers.input import CloseRequests, Input
from meshclash_viewers.keymap import WINDOW_KEYS, key_groups
from meshclash_viewers.panels.chrome import Chrome, Entry, Menu
from meshclash_viewers.system import draws_in_software, short_pauses
from meshclash_viewers.widgets import Action, Kit
from meshclash_viewers.workspace import Workspace

_MAX_TICK = 0.1  # seconds; after a stall, an animation continues without a jump
# Open3D drops a frame while the previous one is being drawn, which would leave an old picture up.
# So for a while after each change, the redraw is requested again at growing intervals. These times
# are in seconds.
_FIRST_REDRAW, _MAX_REDRAW_INTERVAL, _LAST_REDRAW = 0.05, 0.5, 30.0
_UPLOAD_BUDGET = 0.05  # seconds that a frame spends on new geometry
_EDIT_BUDGET = 0.05  # seconds of actions and results after which the drawing waits a frame
_MAX_PROBLEMS = 6


class Window:
    """Shows a `Viewport`, such as an `Editor`. Call `step` until it is false, inside a `with`."""

    def __init__(self, viewport: Viewport, size: tuple[int, int]) -> None:
        self.viewport = viewport
        self._cleanup = ExitStack()
        self._app = gui.Application.instance
        font_ids = fonts.start_application()
        self.native = self._app.create_window("meshclash", *size)
        self._input, self._close_requests = Input(), CloseRequests()
        self._kit = kit = Kit(self.native.scaling, font_ids, self._input.forget)
        self._pending: PointerEvent | None = None
        self._open = self._stale = True
        self._put_off = False
        # An error that recurs in every frame is reported once, or its dialog would block saving.
        self._frame_errors: set[str] = set()
        self._clock = self._changed_at = self._update_began = time.monotonic()
        self._next_redraw = _FIRST_REDRAW
        self.dialogs = Dialogs(kit, self.native)
        self._files = (
            FileActions(viewport, self.dialogs) if isinstance(viewport, Workspace) else None
        )
        self._menu = self._entries()

        self.view = gui.SceneWidget()
        self.view.scene = rendering.Open3DScene(self.native.renderer)
        self.view.enable_scene_caching(True)
        self.view.set_on_mouse(self._on_mouse)
        self._canvas = Canvas(
            self.view.scene,
            antialias=not draws_in_software(),
            scaling=self.native.scaling,
            budget=_UPLOAD_BUDGET,
        )
        if isinstance(viewport, Editor):  # first, since the panels call kernels once it is ready
            viewport.preparation.start(viewport.scene)
        self.chrome = Chrome(
            kit, viewport, self._menu, self._input, self.progress, self.dialogs, self._files
        )
        for widget in (self.view, *self.chrome.widgets):
            self.native.add_child(widget)
        self.native.set_on_layout(self._on_layout)
        self.native.set_on_key(self._on_key)
        self.native.set_on_close(self._on_close)

    def __enter__(self) -> Self:
        self._cleanup.enter_context(short_pauses())
        return self

    def __exit__(self, *_: object) -> None:
        """Close the window. Open3D hangs or crashes at exit if one is still open."""
        self._open = False
        jobs_may_start.set()
        self._cleanup.close()
        self._canvas.close()
        self.dialogs.close()
        self.native.close()
        self._app.run_one_tick()

    def step(self) -> bool:
        """Process events, advance time and draw. Return false once the window is closed."""
        self._app.run_one_tick()
        return self.update()

    def update(self) -> bool:
        """Do all of a step but Open3D's own part, which is to collect events and to render."""
        self._update_began = time.monotonic()
        jobs_may_start.clear()
        self._flush_pointer()
        if self._close_requests.confirmed(time.monotonic()):
            self.queue(self.ask_to_close)
        while self._kit.actions and self._open:
            self._attempt(self._kit.actions.popleft(), set())
            self._stale = True
        if self._open:
            self._attempt(self._advance, self._frame_errors)
            self._show_problems()
        if not (self._put_off and self._open):
            jobs_may_start.set()
        return self._open

    def queue(self, action: Action) -> None:
        """Run an action in the next update, as those of the widgets and the keys are."""
        self._kit.actions.append(action)

    def ask_to_close(self) -> None:
        close = partial(setattr, self, "_open", False)
        if self._files:
            self._files.when_saved(close)
        else:
            close()

    def _entries(self) -> Menu:
        viewport, files = self.viewport, self._files
        shoot = partial(take_screenshot, viewport, self.dialogs, self._picture)
        groups: list[dict[str, Action]] = [{"Screenshot": shoot}, {"Keys": self._list_keys}]
        if files:
            opening = {"Open": files.open, "Add": files.add, "Reload": files.reload}
            saving = {"Save": files.save, "Save as": files.save_as, "Export": files.export}
            groups[0] = {**opening, **saving, **groups[0], "Baseline": files.choose_baseline}
        menu = [[Entry(name, WINDOW_KEYS[name], group[name]) for name in group] for group in groups]
        if isinstance(viewport, Editor):
            menu.insert(
                1, [Entry("Undo", "ctrl+z", viewport.undo), Entry("Redo", "ctrl+y", viewport.redo)]
            )
        return menu

    def progress(self) -> str:
        """Return the progress line, which is empty when no long work is going on."""
        canvas = self._canvas
        if canvas.complete:
            return self.viewport.progress()
        return f"Drawing: {canvas.fraction_done:.0%}" if canvas.fraction_done < 1 else "Drawing"

    def _advance(self) -> None:
        before, self._clock = self._clock, time.monotonic()
        changed = self.viewport.tick(min(self._clock - before, _MAX_TICK)) or self._stale
        # After a slow edit, Open3D gets a turn before the drawing, but not twice in a row.
        is_late = time.monotonic() - self._update_began > _EDIT_BUDGET
        self._stale = self._put_off = changed and is_late and not self._put_off
        if self._put_off:
            return
        if changed and self._canvas.show(self.viewport.camera, self.viewport.draw()):
            self.view.force_redraw()
        self._stale = not self._canvas.complete
        rebuilt = self.chrome.refresh() if changed else self.chrome.refresh_status()
        if rebuilt:
            self.native.title = self.chrome.title
            self.native.set_needs_layout()
        if changed or rebuilt:
            self._changed_at, self._next_redraw = self._clock, _FIRST_REDRAW
            self.native.post_redraw()
        elif self._next_redraw < min(self._clock - self._changed_at, _LAST_REDRAW):
            self._next_redraw += min(self._next_redraw, _MAX_REDRAW_INTERVAL)
            self.native.post_redraw()

    def _attempt(self, action: Action, reported: set[str]) -> None:
        """Run an action. If it fails, report the error, unless it is in `reported` already."""
        try:
            action()
        except PLUGIN_ERRORS as error:
            if (problem := explain(error)) not in reported:
                reported.add(problem)
                self.viewport.report(problem)

    def _show_problems(self) -> None:
        problems = self.viewport.problems
        if problems and self.dialogs.current is None:
            self.dialogs.ask(
                "Something went wrong", "\n".join(problems[:_MAX_PROBLEMS]), {"OK": None}
            )
            del problems[:_MAX_PROBLEMS]

    def _picture(self) -> Image.Image:
        """Render the view with the window's own renderer.

        Freeing an offscreen renderer would destroy the engine that the window uses.
        """
        drawn = self._app.render_to_image(self.view.scene, *self.viewport.camera.size)
        self.view.force_redraw()
        return Image.fromarray(np.array(drawn))

    def _list_keys(self) -> None:
        names = [entry.name for group in self._menu for entry in group]
        self.dialogs.list_keys(key_groups(self.viewport, [*names, "Quit"]))

    def _on_layout(self, _: Any) -> None:
        self.view.frame = rect = self.chrome.lay_out(self.native.content_rect)
        if (size := (rect.width, rect.height)) != self.viewport.camera.size:
            self.queue(partial(self.viewport.resize, *size))

    def _on_mouse(self, event: Any) -> Any:
        pointer = self._input.pointer(event, self.view.frame)
        if self._pending and self._pending.action != pointer.action:
            self._flush_pointer()
        self._pending = pointer
        if pointer.action not in ("hover", "drag"):  # of several in a row, only the last matters
            self._flush_pointer()
        return gui.Widget.EventCallbackResult.CONSUMED

    def _flush_pointer(self) -> None:
        if self._pending:
            self.queue(partial(self.viewport.send, self._pending))
        self._pending = None

    def _on_key(self, event: Any) -> bool:
        if event.key == gui.KeyName.ESCAPE:
            self._close_requests.escape_reported()
        if key := self._input.key(event):
            self._flush_pointer()
            self.queue(partial(self._press, key))
        return True

    def _press(self, event: KeyEvent) -> None:
        actions = {entry.key: entry.action for group in self._menu for entry in group}
        actions[WINDOW_KEYS["Quit"]] = self.ask_to_close
        if self.dialogs.current is None:
            actions.get(event.key, partial(self.viewport.send, event))()
        elif event.key == "escape":
            self.dialogs.close()

    def _on_close(self) -> bool:
        if self._open and self._close_requests.request(time.monotonic()):
            self.queue(self.dialogs.close)
        return not self._open
