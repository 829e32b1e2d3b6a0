"""Drives a real window with xdotool's mouse and keys, and reads the screen.

Import it only in a process of its own, under Xvfb, because Open3D aborts on some errors.
"""

import subprocess
import time

import numpy as np
from open3d.visualization import gui
from PIL import ImageGrab

_TIMEOUT = 240  # seconds; kernels may be compiling
_BUTTONS = {"left": "1", "middle": "2", "right": "3"}


class Person:
    """A simulated user. Positions are window pixels. Open3D needs a few frames between actions."""

    def __init__(self, window):
        self.window, self.viewport = window, window.viewport
        self.open = True
        self.wait(lambda: self.screen().any() and not self.viewport.busy)

    def wait(self, done=lambda: True):
        deadline = time.monotonic() + _TIMEOUT
        while self.open:
            for _ in range(4):
                self.open = self.open and self.window.step()
            if done():
                return
            assert time.monotonic() < deadline, "the window never got there"

    def screen(self):
        frame = self.window.native.os_frame
        box = frame.x, frame.y, frame.x + frame.width, frame.y + frame.height
        return np.array(ImageGrab.grab(box))

    def in_view(self, x, y):
        frame = self.window.view.frame
        return frame.x + round(x), frame.y + round(y)

    def at(self, point):
        """Return the window pixel at which a world point is drawn."""
        return self.in_view(*self.viewport.camera.project(point))

    def widgets(self, kind):
        dialog = self.window.dialogs.current
        waiting = [dialog] if dialog is not None else list(self.window.chrome.widgets)
        while waiting:
            widget = waiting.pop(0)
            if widget.visible:
                waiting[:0] = widget.get_children()
                if isinstance(widget, kind):
                    yield widget

    def texts(self):
        return [widget.text for widget in self.widgets((gui.Label, gui.Button))]

    def press(self, text):
        self.click(*centre(next(w for w in self.widgets(gui.Button) if w.text == text)))

    def point(self, x, y):
        frame = self.window.native.os_frame
        self._do("mousemove", frame.x + x, frame.y + y)

    def click(self, x, y):
        self.drag((x, y))

    def drag(self, start, *path, button="left"):
        self.hold(start, *path, button=button)
        self.release(button)

    def hold(self, start, *path, button="left"):
        self.point(*start)
        self._do("mousedown", _BUTTONS[button])
        for pixel in path:
            self.point(*pixel)

    def release(self, button="left"):
        self._do("mouseup", _BUTTONS[button])

    def scroll_up(self):
        self._do("click", 4)

    def key(self, combination):
        keys = combination.split("+")
        for key in keys:
            self._do("keydown", key)
        for key in reversed(keys):
            self._do("keyup", key)

    def tick(self, checkbox):
        self.click(checkbox.frame.x + 8, centre(checkbox)[1])

    def fill(self, field, text):
        self.click(*centre(field))
        self.key("ctrl+a")
        self._do("type", text)

    def enter(self, field, text):
        self.fill(field, text)
        self.key("Return")

    def _do(self, *arguments):
        process = subprocess.Popen(["xdotool", *map(str, arguments)])
        self.wait(lambda: process.poll() is not None)
        self.wait()


def centre(widget):
    frame = widget.frame
    return frame.x + frame.width // 2, frame.y + frame.height // 2
