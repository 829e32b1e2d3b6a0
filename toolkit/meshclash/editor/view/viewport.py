"""What a window or a screenshot shows: drawings, seen through a camera that the user steers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.controls import Control, ControlValues
from meshclash.editor.events import KeyEvent, PointerEvent
from meshclash.editor.view.camera import Camera, perpendicular
from meshclash.editor.view.drawing import Drawing

_CLICK_PIXELS = 3  # a hand is not perfectly still
_ZOOM_PER_NOTCH = 0.85
_FLIGHT_SECONDS = 0.35
# Where the eye goes, as right, front and up. The top view leans a hair, to keep its heading.
_VIEWS = {"0": (0.6, 0.8, 0.62), "1": (0, 1, 0), "3": (1, 0, 0), "7": (0, 1e-4, 1)}

NAVIGATION_KEYS = (
    ("Drag, or middle drag", "Orbit"),
    ("Right drag, or Shift + drag", "Pan"),
    ("Wheel", "Zoom to the pointer"),
    ("Home", "Frame everything"),
    ("1, 3, 7, 0", "Front, side, top and corner view"),
)


@dataclass
class _Gesture:
    press: PointerEvent
    last: PointerEvent
    taken: bool  # by `handle`, so that the camera stays
    moved: bool = False


class Viewport:
    """The base of the editor and of each demo. It needs no window.

    A subclass sets `title`, `help` and `controls`, and overrides `draw` and any of `handle`,
    `advance`, `status`, `readout` and `extent`. It reads its controls' values from `settings`.
    """

    title = "meshclash"
    help = ""
    controls: Sequence[Control] = ()
    orbits = True  # a flat viewport pans instead

    def __init_subclass__(cls, **options: object) -> None:
        """Make an override of `wait_until_idle`, or of its alias `settle`, serve for both names."""
        super().__init_subclass__(**options)
        names = "wait_until_idle", "settle"
        nearest = next(vars(base) for base in cls.__mro__ if vars(base).keys() & names)
        for name, other in names, names[::-1]:
            if name not in nearest:
                setattr(cls, name, nearest[other])

    def __init__(self, camera: Camera | None = None) -> None:
        self.camera = camera or Camera()
        self.settings = ControlValues(self.controls)
        self.problems: list[str] = []
        self._gesture: _Gesture | None = None
        self._flight: tuple[Camera, Camera] | None = None
        self._flown = 0.0
        self._opening: Camera | None = None  # until the user moves it, it follows the window's size

    def draw(self) -> Iterable[Drawing]:
        """Everything to show now. Called after each event and each change of a control."""
        return ()

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        """React to a key or to the left button, and say whether it was used.

        Using a press takes the drags and the release that follow; else they move the camera.
        """
        return False

    def advance(self, seconds: float) -> bool:
        """Let time pass, and say whether there is anything new to draw."""
        return False

    def status(self) -> str:
        """One line, for the foot of the window."""
        return ""

    def readout(self) -> Mapping[str, str]:
        """Figures by name, to show under the controls."""
        return {}

    def extent(self) -> ArrayLike:
        """The (..., 3) points to have in view when asked for everything."""
        return ()

    @property
    def busy(self) -> bool:
        """Whether work is going on in the background."""
        return False

    def report(self, problem: str) -> None:
        """Add to `problems`, which the window shows, unless it is there already."""
        if problem not in self.problems:
            self.problems.append(problem)

    def send(self, event: PointerEvent | KeyEvent) -> None:
        """Take an event from the window. What `handle` does not use steers the camera."""
        if isinstance(event, KeyEvent):
            if not self.handle(event):
                self._navigate_by_key(event.key)
        elif event.action == "scroll":
            self._steer(self.camera.zoom(_ZOOM_PER_NOTCH**event.scroll, event.x, event.y))
        elif event.action == "press":
            self._press(event)
        elif event.action == "drag":
            self._drag(event)
        elif event.action == "release":
            self._release(event)
        else:
            self.handle(event)

    def tick(self, seconds: float) -> bool:
        """Let time pass for the camera and for `advance`. True if the picture has changed."""
        flight = self._flight
        if flight:
            self._flown += seconds / _FLIGHT_SECONDS
            if self._flown < 1:
                camera = flight[0].towards(flight[1], (1 - math.cos(math.pi * self._flown)) / 2)
            else:
                camera, self._flight = flight[1], None
            self.camera = replace(camera, size=self.camera.size)
        return self.advance(seconds) or bool(flight)

    def wait_until_idle(self) -> None:
        """Finish whatever is under way, as before a screenshot."""
        if self._flight:
            self._steer(replace(self._flight[1], size=self.camera.size))

    settle = wait_until_idle

    def resize(self, width: int, height: int) -> None:
        untouched = self.camera is self._opening and self._flight is None
        self.camera = replace(self.camera, size=(width, height))
        if untouched:
            self.frame_all()
            self._opening = self.camera

    def fly_to(self, camera: Camera) -> None:
        """Start a short flight, which `tick` carries on."""
        self._flight, self._flown = (self.camera, camera), 0.0

    def fly_to_all(self) -> None:
        self.fly_to(self.camera.framing(self.extent()))

    def frame_all(self) -> None:
        """Show all of `extent`, at once."""
        self._steer(self.camera.framing(self.extent()))

    def _steer(self, camera: Camera) -> None:
        self.camera, self._flight = camera, None

    def _press(self, event: PointerEvent) -> None:
        if self._gesture and self._gesture.press.button != event.button:
            return
        if self._gesture:  # its release went to another window
            self._release(replace(self._gesture.last, action="release"))
        self._gesture = _Gesture(event, event, event.button == "left" and self.handle(event))

    def _drag(self, event: PointerEvent) -> None:
        if not (gesture := self._gesture):
            return
        press = gesture.press
        gesture.moved |= math.hypot(event.x - press.x, event.y - press.y) > _CLICK_PIXELS
        if not gesture.moved:
            return
        dx, dy, gesture.last = event.x - gesture.last.x, event.y - gesture.last.y, event
        if gesture.taken:
            self.handle(event)
        elif press.button == "right" or press.shift or not self.orbits:
            self._steer(self.camera.pan(dx, dy))
        else:
            self._steer(self.camera.orbit(dx, dy))

    def _release(self, event: PointerEvent) -> None:
        gesture = self._gesture
        if not gesture or event.button != gesture.press.button:
            return
        self._gesture = None
        if gesture.taken:
            self.handle(event)
        if not gesture.moved and event.button == "left":
            self.handle(replace(gesture.press, action="click"))

    def _navigate_by_key(self, key: str) -> None:
        if key in ("home", "f"):
            self.fly_to_all()
        elif key in _VIEWS and self.orbits:
            self.fly_to(standard_view(self.camera, key))


def standard_view(camera: Camera, key: str = "0") -> Camera:
    """The camera turned to one of the views that the number keys give."""
    right = perpendicular(camera.up)
    basis = np.array([right, np.cross(right, camera.up), camera.up])
    return camera.seen_from(np.array(_VIEWS[key]) @ basis)
