"""Input events, independent of any window toolkit."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

Action = Literal["press", "drag", "release", "click", "hover", "scroll"]
Button = Literal["left", "middle", "right"]


@dataclass(frozen=True)
class PointerEvent:
    """A pointer event at (`x`, `y`), in pixels from the top left corner of the 3D view.

    A gesture is a press, any number of drags and a release. A click follows the release if the
    pointer stayed where it was pressed. `scroll` counts wheel notches away from the user.
    """

    action: Action
    x: float
    y: float
    _: KW_ONLY
    button: Button = "left"
    shift: bool = False
    ctrl: bool = False
    scroll: float = 0.0


@dataclass(frozen=True)
class KeyEvent:
    """A key press, such as "x", "escape" or "ctrl+shift+z": lower case, with ctrl before shift."""

    key: str


@dataclass(frozen=True)
class StartEvent:
    """The event that a tool receives when it is chosen, by its button or its key."""


Event = PointerEvent | KeyEvent | StartEvent
