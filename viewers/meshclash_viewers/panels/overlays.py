"""The list of overlays, with the settings of those that are on."""

from functools import partial

from meshclash.editor import Editor
from meshclash_viewers.keymap import title_of
from meshclash_viewers.widgets import Kit, Live, Widget


class OverlayList:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._layers = kit, editor.layers
        self.live = [Live(self._state, self._build)]
        self.widget = kit.panel(self.live[0].widget)

    def _state(self) -> object:
        return [(layer.shown, layer.settings.choices) for layer in self._layers.values()]

    def _build(self) -> Widget:
        kit, rows = self._kit, []
        for name, layer in self._layers.items():
            switch = partial(setattr, layer, "shown")
            rows.append(kit.checkbox(title_of(name), layer.shown, switch, layer.overlay.help))
            if layer.shown and layer.settings:
                rows.append(kit.column(*kit.controls(layer.settings), spacing=3, margins=(22, 0)))
        return kit.column(*rows)
