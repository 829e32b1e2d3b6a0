"""The overlays of one editor: which are on, their settings, and what they last drew."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace

from meshclash.editor.controls import ControlValues
from meshclash.editor.failures import PLUGIN_ERRORS, checked_drawings, explain
from meshclash.editor.overlay import Memo, Overlay, OverlayContext
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import Drawing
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

    def __missing__(self, name: str) -> Layer:
        raise NotFoundError(f"there is no overlay named {name!r}; use one of {', '.join(self)}")

    def drawings(self) -> list[Drawing]:
        return [each for layer in self.values() if layer.shown for each in layer.drawings]

    def clear_drawings(self) -> None:
        for layer in self.values():
            layer.drawings = []

    def refresh(
        self, revision: int, camera: Camera, make_context: Callable[[], OverlayContext]
    ) -> None:
        """Start a redraw if the editor or a setting has changed and the worker is idle."""
        shown = [layer for layer in self.values() if layer.shown]
        view = camera if any(layer.overlay.follows_camera for layer in shown) else None
        state = revision, view, [(layer, dict(layer.settings)) for layer in shown]
        if state == self._drawn_state or self.worker.busy:
            return
        self._drawn_state = state
        context = make_context()
        jobs = {layer: replace(context, settings=deepcopy(layer.settings)) for layer in shown}
        self.worker.submit(lambda: {each: each.render(jobs[each]) for each in jobs}, self._accept)

    def _accept(self, results: dict[Layer, list[Drawing] | BaseException]) -> None:
        for name, layer in self.items():
            result = results.get(layer, [])
            if isinstance(result, BaseException):
                self._report(f"The overlay {name!r} failed and was turned off: {explain(result)}")
                layer.shown, result = False, []
            layer.drawings = result
