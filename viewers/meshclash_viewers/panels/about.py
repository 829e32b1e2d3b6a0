"""A demo's own panel: what it shows, its controls and its present state."""

from meshclash.editor import Viewport
from meshclash_viewers import theme
from meshclash_viewers.widgets import Kit, Live, Widget


class About:
    def __init__(self, kit: Kit, viewport: Viewport) -> None:
        self._kit, self._viewport = kit, viewport
        self.live = [
            Live(
                lambda: viewport.settings.choices,
                lambda: kit.column(*kit.controls(viewport.settings)),
            ),
            Live(viewport.readout, self._build_readout),
        ]
        title = kit.label(viewport.title, font=kit.fonts.title)
        help = (kit.label(paragraph, theme.QUIET) for paragraph in viewport.help.split("\n"))
        self.widget = kit.panel(title, *help, 6, self.live[0].widget, 6, self.live[1].widget)

    def _build_readout(self) -> Widget:
        return self._kit.table(self._viewport.readout())
