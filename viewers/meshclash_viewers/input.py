"""Translates Open3D's mouse and key events into the editor's."""

import math
from typing import Any

from open3d.visualization import gui

from meshclash.editor import KeyEvent, PointerEvent
from meshclash.editor.events import Action, Button

_Mouse = gui.MouseEvent.Type
_ACTIONS: dict[Any, Action] = {
    _Mouse.MOVE: "hover",
    _Mouse.BUTTON_DOWN: "press",
    _Mouse.DRAG: "drag",
    _Mouse.BUTTON_UP: "release",
    _Mouse.WHEEL: "scroll",
}
_BUTTONS: dict[Button, Any] = {
    "left": gui.MouseButton.LEFT,
    "middle": gui.MouseButton.MIDDLE,
    "right": gui.MouseButton.RIGHT,
}
_KEY_NAMES = {int(key): name.lower() for name, key in gui.KeyName.__members__.items()}
_MODIFIERS = {
    "left_shift": "shift",
    "right_shift": "shift",
    "left_control": "ctrl",
    "right_control": "ctrl",
    "meta": "ctrl",  # a Mac's Command key
}
_TRACKPAD_NOTCHES = 0.1
_KEY_REPEAT_DELAY = 0.75  # seconds; a key that is held down repeats within this time


class CloseRequests:
    """Tells the window's close button from the Escape key.

    Open3D asks to close the window when Escape goes down, repeats or comes up. It reports the key
    itself only while no text field or dialog is active. But the button asks once, and the key at
    least twice in quick succession. So a request counts only if it stays alone.
    """

    def __init__(self) -> None:
        self._latest = -math.inf
        self._alone = False

    def request(self, now: float) -> bool:
        """Note a request. Return whether it reveals a press of Escape that was not reported."""
        revealed = self._alone
        self._alone = not revealed and now - self._latest > _KEY_REPEAT_DELAY
        self._latest = now
        return revealed

    def escape_reported(self) -> None:
        self._alone = False

    def confirmed(self, now: float) -> bool:
        """Return true, once, when a request has stayed alone for long enough."""
        confirmed = self._alone and now - self._latest > _KEY_REPEAT_DELAY
        self._alone &= not confirmed
        return confirmed


class Input:
    """Keeps track of Shift and Ctrl, which Open3D leaves out of its key events."""

    def __init__(self) -> None:
        self.held: set[str] = set()

    def forget(self) -> None:
        self.held = set()

    def key(self, event: Any) -> KeyEvent | None:
        down = event.type == gui.KeyEvent.Type.DOWN
        printable = ord("!") <= event.key <= ord("~")
        name = chr(event.key) if printable else _KEY_NAMES.get(event.key, "unknown")
        if name in _MODIFIERS:
            (self.held.add if down else self.held.discard)(_MODIFIERS[name])
        elif down:
            return KeyEvent("+".join([*sorted(self.held), name]))
        return None

    def pointer(self, event: Any, view: Any) -> PointerEvent:
        """Translate a mouse event. `view` is the 3D view's rectangle in the window."""
        down, modifier = event.is_modifier_down, gui.KeyModifier
        shift, ctrl = down(modifier.SHIFT), down(modifier.CTRL) or down(modifier.META)
        action = _ACTIONS[event.type]
        # A key's release is not reported while another window, or a text field, has the focus.
        self.held = {name for name, held in (("shift", shift), ("ctrl", ctrl)) if held}
        pressed = [name for name, button in _BUTTONS.items() if event.buttons & int(button)]
        scroll = 0.0
        if action == "scroll":
            scroll = event.wheel_dy * (_TRACKPAD_NOTCHES if event.wheel_is_trackpad else 1)
        x, y = event.x - view.x, event.y - view.y
        button: Button = pressed[0] if pressed else "left"
        return PointerEvent(action, x, y, button=button, shift=shift, ctrl=ctrl, scroll=scroll)
