"""The base of the demos: objects to drag, and a figure that is rebuilt only after a change."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor import Camera, Color, Drawing, KeyEvent, PointerEvent, Viewport
from meshclash.kernel.arrays import Floats

_GRAB_PIXELS = 12


class Movable:
    """Something that can be dragged. Its position is replaced, never changed in place."""

    def __init__(self, position: ArrayLike) -> None:
        self.position: Floats = np.array(position, float)


class Grip(NamedTuple):
    """A grabbed object, and its point that is under the pointer."""

    thing: Movable
    point: Floats


@dataclass
class Figure:
    """What to draw, and the numbers that go in the panel."""

    drawings: list[Drawing] = field(default_factory=list)
    readout: dict[str, str] = field(default_factory=dict)

    def add(self, *drawings: Drawing) -> None:
        self.drawings += drawings


class Demo(Viewport):
    """A subclass defines `reset`, `compose` and `extent`, and `grip` if objects can be dragged."""

    hint = ""

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera)
        self._held: tuple[Grip, Floats] | None = None  # the grip, and the position at the press
        self._composed: tuple[dict[str, object], Figure] | None = None
        self.reset()
        self.frame_all()
        self._initial_camera = self.camera

    def reset(self) -> None:
        """Put everything where it starts."""
        raise NotImplementedError

    def compose(self, figure: Figure) -> None:
        """Run the demo's queries on the current state, and put the results in `figure`."""
        raise NotImplementedError

    def grip(self, x: float, y: float) -> Grip | None:
        """Return what a press at this pixel grabs."""
        return None

    def move(self, thing: Movable, position: ArrayLike) -> None:
        thing.position = np.array(position, float)
        self.changed()

    def changed(self) -> None:
        self._composed = None

    def handle_near(self, x: float, y: float, handles: Iterable[Movable]) -> Grip | None:
        """Grab the handle that is nearest to a pixel, if one is close enough."""
        distances = {
            each: math.dist(self.camera.project(each.position), (x, y)) for each in handles
        }
        near = [each for each in distances if distances[each] <= _GRAB_PIXELS]
        nearest = min(near, key=distances.__getitem__, default=None)
        return Grip(nearest, nearest.position) if nearest else None

    def draw(self) -> list[Drawing]:
        return self._figure().drawings

    def readout(self) -> Mapping[str, str]:
        return self._figure().readout

    def status(self) -> str:
        return f"{self.hint} R starts again."

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        if isinstance(event, KeyEvent):
            if event.key == "r":
                self._held = None
                self.reset()
                self.changed()
            return event.key == "r"
        if event.action == "press":
            grip = self.grip(event.x, event.y)
            self._held = (grip, grip.thing.position) if grip else None
        elif event.action == "drag" and self._held:
            grip, start = self._held
            if (point := self.camera.on_plane(event.x, event.y, grip.point)) is not None:
                self.move(grip.thing, start + (point - grip.point))
        elif event.action == "release":
            self._held = None
        return self._held is not None

    def _figure(self) -> Figure:
        settings = dict(self.settings)
        if self._composed is None or self._composed[0] != settings:
            self.compose(figure := Figure())
            self._composed = settings, figure
        return self._composed[1]


def mixed(a: Color, b: Color, share: float) -> Color:
    """Interpolate from the colour `a` to `b` by the fraction `share`."""
    red, green, blue = (min(x + (y - x) * share, 1.0) for x, y in zip(a, b))
    return red, green, blue
