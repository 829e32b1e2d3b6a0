"""The overlays of one editor: which are on, their settings, and what they last drew."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace

from meshclash.editor.controls import ControlValues
from meshclash.editor.failures import PLUGIN_ERRORS, checked_drawings, explain
from meshclash.editor.memo import Memo
from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing, is_on_top, placed
from meshclash.editor.worker import Worker
from meshclash.errors import NotFoundError


@dataclass(eq=False)
class Layer:
    """The state of one overlay in one editor. A change to `shown` or `settings` redraws it."""

    overlay: Overlay
    shown: bool
    settings: ControlValues
    drawings: list[Drawing] = field(default_factory=list)
    memo: Memo = field(default_factory=Memo, repr=False)
    in_scene: list[Drawing] = field(default_factory=list, repr=False)
    on_top: list[Drawing] = field(default_factory=list, repr=False)

    def keep(self, drawings: list[Drawing]) -> None:
        self.drawings = drawings
        self.in_scene, self.on_top = [], []
        for each in drawings:
            (self.on_top if is_on_top(each) else self.in_scene).append(each)

    def render(self, context: OverlayContext) -> list[Drawing] | BaseException:
        self.memo = Memo(self.memo.current)
        try:
            return checked_drawings(self.overlay.draw(replace(context, _memo=self.memo)))
        except PLUGIN_ERRORS as error:
            return error


class Layers(dict[str, Layer]):
    """The layers by their overlays' names. They are drawn in the background."""

    def __init__(self, overlays: Iterable[Overlay], report: Callable[[str], None]) -> None:
        for overlay in overlays:
            self[overlay.name] = Layer(overlay, overlay.shown, ControlValues(overlay.controls))
        self.worker = Worker(lambda error: report(explain(error)))
        self._report = report
        self._drawn_state: object = None
        self._context: OverlayContext | None = None

    def __missing__(self, name: str) -> Layer:
        raise NotFoundError(f"there is no overlay named {name!r}; use one of {', '.join(self)}")

    def drawings(self) -> list[Drawing]:
        """Return the drawings that are in the scene, and so are cut by a section."""
        return [each for layer in self.values() if layer.shown for each in layer.in_scene]

    def drawings_on_top(self, camera: Camera) -> list[Drawing]:
        """Return the labels and the drawings that are in front of everything."""
        on_top = [each for layer in self.values() if layer.shown for each in layer.on_top]
        return placed(on_top, camera)

    def clear_drawings(self) -> None:
        for layer in self.values():
            layer.keep([])

    def refresh(
        self, revision: int, camera: Camera, make_context: Callable[[], OverlayContext]
    ) -> None:
        """Start a redraw if the editor or a setting has changed and the worker is idle.

        If only the camera has moved, only the layers that follow it are drawn again.
        """
        if self.worker.busy:
            return
        shown = [layer for layer in self.values() if layer.shown]
        state = revision, [(layer, dict(layer.settings)) for layer in shown]
        if state != self._drawn_state or self._context is None:
            self._drawn_state, self._context = state, make_context()
            for layer in self.values():
                if not layer.shown:
                    layer.keep([])
        elif camera is not self._context.camera:
            self._context = replace(self._context, camera=camera)
            shown = [layer for layer in shown if layer.overlay.follows_camera]
        else:
            return
        context = self._context
        jobs = {layer: replace(context, settings=copy(layer.settings)) for layer in shown}
        self.worker.submit(lambda: {each: each.render(jobs[each]) for each in jobs}, self._accept)

    def _accept(self, results: dict[Layer, list[Drawing] | BaseException]) -> None:
        for layer, result in results.items():
            if isinstance(result, BaseException):
                name = layer.overlay.name
                self._report(f"The overlay {name!r} failed and was turned off: {explain(result)}")
                layer.shown, result = False, []
            layer.keep(result)
