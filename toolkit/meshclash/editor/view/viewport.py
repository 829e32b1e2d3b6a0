"""What a window or a screenshot shows: drawings, seen through a camera that the user moves."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.controls import Control, ControlValues
from meshclash.editor.events import KeyEvent, PointerEvent
from meshclash.editor.view.camera import Camera, perpendicular
from meshclash.editor.view.drawing import Drawing

_CLICK_PIXELS = 3  # a press that moves no further than this is still a click
_ZOOM_PER_NOTCH = 0.85
_ANIMATION_SECONDS = 0.35


class StandardView(NamedTuple):
    name: str
    direction: tuple[float, float, float]  # of the eye, as (right, front, up)


# The views by their keys. The top and bottom are tilted slightly, so that their heading is defined.
STANDARD_VIEWS = {
    "1": StandardView("Front", (0, 1, 0)),
    "3": StandardView("Right", (1, 0, 0)),
    "7": StandardView("Top", (0, 1e-4, 1)),
    "ctrl+1": StandardView("Back", (0, -1, 0)),
    "ctrl+3": StandardView("Left", (-1, 0, 0)),
    "ctrl+7": StandardView("Bottom", (0, 1e-4, -1)),
    "0": StandardView("Corner", (0.6, 0.8, 0.62)),
}


@dataclass
class _Gesture:
    press: PointerEvent
    last: PointerEvent
    captured: bool  # `handle` used the press, so the gesture does not move the camera
    moved: bool = False


class Viewport:
    """A camera and what it shows: the base of the editor and of each demo. It needs no window.

    A subclass sets `title`, `help` and `controls`, and overrides `draw` and any of `handle`,
    `advance`, `status`, `readout` and `extent`. It reads its controls' values from `settings`.
    """

    title = "meshclash"
    help = ""
    controls: Sequence[Control] = ()
    orbits = True  # if False, as for a 2D scene, a drag pans instead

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
        self._camera_animation: tuple[Camera, Camera] | None = None
        self._camera_progress = 0.0
        # While the camera is still this one, a resize frames the scene again.
        self._initial_camera: Camera | None = None

    def draw(self) -> Iterable[Drawing]:
        """Return everything to show. This is called after each event or change of a control."""
        return ()

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        """React to a key or to the left button, and return whether the event was used.

        If a press is used, the drags and the release that follow come here too. Otherwise they move
        the camera.
        """
        return False

    def advance(self, seconds: float) -> bool:
        """Advance time, and return whether there is anything new to draw."""
        return False

    def status(self) -> str:
        """Return the text of the status line."""
        return ""

    def readout(self) -> Mapping[str, str]:
        """Return named figures to show under the controls."""
        return {}

    def extent(self) -> ArrayLike:
        """Return the (..., 3) points that must be in view when everything is framed."""
        return ()

    @property
    def busy(self) -> bool:
        """Whether work is going on in the background."""
        return False

    def progress(self) -> str:
        """Return a line that says what the background work is, and how far it has got."""
        return "Working..." * self.busy

    def view_keys(self) -> dict[str, tuple[str, Callable[[], None]]]:
        """Return the keys that move the camera, each with its description and its action."""
        keys: dict[str, tuple[str, Callable[[], None]]] = {
            "home": ("Frame everything", self.fly_to_all)
        }
        if self.orbits:
            for key, view in STANDARD_VIEWS.items():
                keys[key] = f"{view.name} view", partial(self._turn_to, key)
            keys["5"] = "Orthographic or perspective", lambda: self.set_ortho(not self.camera.ortho)
        return keys

    def report(self, problem: str) -> None:
        """Add to `problems`, which the window shows, unless it is there already."""
        if problem not in self.problems:
            self.problems.append(problem)

    def send(self, event: PointerEvent | KeyEvent) -> None:
        """Take an event from the window. An event that `handle` does not use moves the camera."""
        if isinstance(event, KeyEvent):
            if not self.handle(event):
                self._navigate_by_key(event.key)
        elif event.action == "scroll":
            self._set_camera(self.camera.zoom(_ZOOM_PER_NOTCH**event.scroll, event.x, event.y))
        elif event.action == "press":
            self._press(event)
        elif event.action == "drag":
            self._drag(event)
        elif event.action == "release":
            self._release(event)
        else:
            self.handle(event)

    def tick(self, seconds: float) -> bool:
        """Animate the camera and call `advance`. Return whether the picture has changed."""
        animation = self._camera_animation
        if animation:
            start, end = animation
            self._camera_progress += seconds / _ANIMATION_SECONDS
            if self._camera_progress < 1:
                camera = start.towards(end, (1 - math.cos(math.pi * self._camera_progress)) / 2)
            else:
                camera, self._camera_animation = end, None
            self.camera = replace(camera, size=self.camera.size, ortho=self.camera.ortho)
        return self.advance(seconds) or bool(animation)

    def wait_until_idle(self) -> None:
        """Finish any camera animation and background work, as a screenshot needs."""
        if self._camera_animation:
            end, camera = self._camera_animation[1], self.camera
            self._set_camera(replace(end, size=camera.size, ortho=camera.ortho))

    settle = wait_until_idle

    def resize(self, width: int, height: int) -> None:
        untouched = self.camera is self._initial_camera and self._camera_animation is None
        self.camera = replace(self.camera, size=(width, height))
        if untouched:
            self.frame_all()
            self._initial_camera = self.camera

    def set_ortho(self, ortho: bool) -> None:
        """Switch between the orthographic and the perspective view."""
        untouched = self.camera is self._initial_camera
        self.camera = replace(self.camera, ortho=ortho)
        if untouched:
            self._initial_camera = self.camera

    def fly_to(self, camera: Camera) -> None:
        """Start a short camera animation towards `camera`, which `tick` carries out."""
        self._camera_animation, self._camera_progress = (self.camera, camera), 0.0

    def fly_to_all(self) -> None:
        self.fly_to(self.camera.framing(self.extent()))

    def frame_all(self) -> None:
        """Show all of `extent` at once, without an animation."""
        self._set_camera(self.camera.framing(self.extent()))

    def _set_camera(self, camera: Camera) -> None:
        self.camera, self._camera_animation = camera, None

    def _press(self, event: PointerEvent) -> None:
        if self._gesture and self._gesture.press.button != event.button:
            return
        if self._gesture:  # the previous gesture's release went to another window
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
        if gesture.captured:
            self.handle(event)
        elif press.button == "right" or press.shift or not self.orbits:
            self._set_camera(self.camera.pan(dx, dy))
        else:
            self._set_camera(self.camera.orbit(dx, dy))

    def _release(self, event: PointerEvent) -> None:
        gesture = self._gesture
        if not gesture or event.button != gesture.press.button:
            return
        self._gesture = None
        if gesture.captured:
            self.handle(event)
        if not gesture.moved and event.button == "left":
            self.handle(replace(gesture.press, action="click"))

    def _navigate_by_key(self, key: str) -> None:
        keys, key = self.view_keys(), "home" if key == "f" else key
        if key in keys:
            keys[key][1]()

    def _turn_to(self, key: str) -> None:
        destination = self._camera_animation[1] if self._camera_animation else self.camera
        self.fly_to(standard_view(destination, key))


def standard_view(camera: Camera, key: str = "0") -> Camera:
    """Return the camera turned to one of the views that the number keys give."""
    right = perpendicular(camera.up)
    basis = np.array([right, np.cross(right, camera.up), camera.up])
    return camera.seen_from(np.array(STANDARD_VIEWS[key].direction) @ basis)
