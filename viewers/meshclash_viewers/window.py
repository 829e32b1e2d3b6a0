"""The window. It passes events in and draws what has changed; the editor does the rest."""

import time
from functools import partial
from typing import Any, Self

import numpy as np
from open3d.visualization import gui, rendering
from PIL import Image

from meshclash.editor import Editor, KeyEvent, PointerEvent, Viewport
from meshclash.editor.failures import PLUGIN_ERRORS, explain
from meshclash.editor.view.viewport import NAVIGATION_KEYS
from meshclash_viewers import theme
from meshclash_viewers.canvas import Canvas
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.file_actions import FileActions, take_screenshot
from meshclash_viewers.input import Input
from meshclash_viewers.panels.chrome import Chrome, Entry, Menu
from meshclash_viewers.system import draws_in_software
from meshclash_viewers.widgets import Action, Kit, key_title, title_of
from meshclash_viewers.workspace import Workspace

_LONGEST_TICK = 0.1  # seconds; after a stall, an animation should go on and not leap
# Open3D drops a frame when the one before is still being drawn, and would leave the old picture
# up. So we ask again at growing intervals, in seconds, for a while after each change.
_FIRST_ECHO, _SLOWEST_ECHO, _LAST_ECHO = 0.05, 0.5, 30.0
_PATIENCE = 0.03  # seconds that a frame waits for a new mesh
_MOST_PROBLEMS = 6


class Window:
    """Shows a `Viewport`, such as an `Editor`. Call `step` until it is false, inside a `with`."""

    def __init__(self, viewport: Viewport, size: tuple[int, int]) -> None:
        self.viewport = viewport
        self._app = gui.Application.instance
        fonts = theme.start_application()
        self.native = self._app.create_window("meshclash", *size)
        self._kit = kit = Kit(self.native.scaling, fonts)
        self._input = Input()
        self._pending: PointerEvent | None = None
        self._open = self._stale = True
        self._frame_faults: set[str] = set()  # told at every frame, one would bar the way to Save
        self._clock = self._changed_at = time.monotonic()
        self._echo = _FIRST_ECHO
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
            fine=not draws_in_software(),
            scaling=self.native.scaling,
            patience=_PATIENCE,
        )
        self.chrome = Chrome(kit, viewport, self._menu, self._input)
        for widget in (self.view, *self.chrome.widgets):
            self.native.add_child(widget)
        self.native.set_on_layout(self._on_layout)
        self.native.set_on_key(self._on_key)
        self.native.set_on_close(self._on_close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Open3D hangs or crashes at exit if a window is still open."""
        self._open = False
        self._canvas.close()
        self.dialogs.close()
        self.native.close()
        self._app.run_one_tick()

    def step(self) -> bool:
        """Take the waiting events, let time pass and draw. False once the user has closed it."""
        self._app.run_one_tick()
        self._flush_pointer()
        while self._kit.actions and self._open:
            self._attempt(self._kit.actions.popleft(), set())
            self._stale = True
        if self._open:
            self._attempt(self._advance, self._frame_faults)
            self._tell_problems()
        return self._open

    def refresh(self) -> None:
        """Look at the viewport again, after a change that did not come through the window."""
        self._stale = True

    def ask_to_close(self) -> None:
        close = partial(setattr, self, "_open", False)
        if self._files:
            self._files.when_saved(close)
        else:
            close()

    def _entries(self) -> Menu:
        viewport, files = self.viewport, self._files
        shot = Entry(
            "Screenshot", "f12", partial(take_screenshot, viewport, self.dialogs, self._picture)
        )
        menu = [[shot], [Entry("Keys", "f1", self._list_keys)]]
        if files:
            menu[0][:0] = [
                Entry("Open", "ctrl+o", files.open),
                Entry("Add", "ctrl+shift+o", files.add),
                Entry("Save", "ctrl+s", files.save),
                Entry("Save as", "ctrl+shift+s", files.save_as),
                Entry("Export", "ctrl+e", files.export),
            ]
        if isinstance(viewport, Editor):
            menu.insert(
                1, [Entry("Undo", "ctrl+z", viewport.undo), Entry("Redo", "ctrl+y", viewport.redo)]
            )
        return menu

    def _advance(self) -> None:
        before, self._clock = self._clock, time.monotonic()
        changed = self.viewport.tick(min(self._clock - before, _LONGEST_TICK)) or self._stale
        self._stale = False
        if changed and self._canvas.show(self.viewport.camera, self.viewport.draw()):
            self.view.force_redraw()
        self._stale = not self._canvas.complete
        if changed and self.chrome.refresh():
            self.native.title = self.chrome.title
            self.native.set_needs_layout()
        if changed:
            self._changed_at, self._echo = self._clock, _FIRST_ECHO
            self.native.post_redraw()
        elif self._echo < min(self._clock - self._changed_at, _LAST_ECHO):
            self._echo += min(self._echo, _SLOWEST_ECHO)
            self.native.post_redraw()

    def _attempt(self, action: Action, told: set[str]) -> None:
        """Whatever fails, the window and the work in it stay. What was `told` is not repeated."""
        try:
            action()
        except PLUGIN_ERRORS as error:
            if (problem := explain(error)) not in told:
                told.add(problem)
                self.viewport.report(problem)

    def _tell_problems(self) -> None:
        problems = self.viewport.problems
        if problems and self.dialogs.current is None:
            self.dialogs.ask(
                "Something went wrong", "\n".join(problems[:_MOST_PROBLEMS]), {"OK": None}
            )
            del problems[:_MOST_PROBLEMS]

    def _picture(self) -> Image.Image:
        """An offscreen renderer will not do: when it goes, it takes the window's engine with it."""
        drawn = self._app.render_to_image(self.view.scene, *self.viewport.camera.size)
        self.view.force_redraw()
        return Image.fromarray(np.array(drawn))

    def _list_keys(self) -> None:
        viewport = self.viewport
        files = [(entry.key, entry.name) for entry in self._menu[0]] + [("ctrl+q", "Quit")]
        groups = {"Files": files}
        if isinstance(viewport, Editor):
            tools = [
                (tool.key, title_of(name)) for name, tool in viewport.tools.items() if tool.key
            ]
            edits = [(key, text) for key, (text, _) in viewport.shortcuts.items()]
            groups = {"Editing": edits, "Tools": tools, **groups}
        titled = {name: [(key_title(key), text) for key, text in groups[name]] for name in groups}
        self.dialogs.list_keys({"View": NAVIGATION_KEYS, **titled})

    def _on_layout(self, _: Any) -> None:
        self.view.frame = frame = self.chrome.lay_out(self.native.content_rect)
        if (size := (frame.width, frame.height)) != self.viewport.camera.size:
            self._kit.actions.append(partial(self.viewport.resize, *size))

    def _on_mouse(self, event: Any) -> Any:
        pointer = self._input.pointer(event, self.view.frame)
        if self._pending and self._pending.action != pointer.action:
            self._flush_pointer()
        self._pending = pointer
        if pointer.action not in ("hover", "drag"):  # of a run of those, only the last matters
            self._flush_pointer()
        return gui.Widget.EventCallbackResult.CONSUMED

    def _flush_pointer(self) -> None:
        if self._pending:
            self._kit.actions.append(partial(self.viewport.send, self._pending))
        self._pending = None

    def _on_key(self, event: Any) -> bool:
        if key := self._input.key(event):
            self._flush_pointer()
            self._kit.actions.append(partial(self._press, key))
        return True

    def _press(self, event: KeyEvent) -> None:
        actions = {entry.key: entry.action for group in self._menu for entry in group}
        actions["ctrl+q"] = self.ask_to_close
        if self.dialogs.current is None:
            actions.get(event.key, partial(self.viewport.send, event))()
        elif event.key == "escape":
            self.dialogs.close()

    def _on_close(self) -> bool:
        if self._open:
            self._kit.actions.append(self.ask_to_close)
        return not self._open
