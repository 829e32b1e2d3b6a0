"""The list of parts: select, hide, isolate."""

from collections.abc import Hashable, Sequence
from functools import partial

from meshclash.editor import Editor, Select, SetVisible, Toggle
from meshclash_viewers import theme
from meshclash_viewers.input import Input
from meshclash_viewers.panels.paged_list import PagedList
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_NAME_POINTS = 160
_HEADER_POINTS = 56  # the buttons and the filter
_ROW_HEIGHT = 22

_Row = tuple[str, bool, bool]  # a part's name, and whether it is visible and selected


class Outliner:
    def __init__(self, kit: Kit, editor: Editor, keys: Input) -> None:
        self._kit, self._editor, self._keys = kit, editor, keys
        self._filter = kit.field(lambda _: None, "Filter by name")
        # Any action refreshes the panels.
        self._filter.set_on_text_changed(kit.later(lambda _: None))
        self._list = PagedList(kit, self._rows, self._row, self._current, empty="No parts")
        self.live: list[Live] = [self._list.live]
        buttons = kit.row(
            kit.button("Hide", editor.hide, tip="Hide the selection  (H)"),
            kit.button("Isolate", editor.isolate, tip="Hide all but the selection  (I)"),
            kit.button("Show all", editor.show_all, tip="Show every part  (Shift+H)"),
            spacing=3,
        )
        self.widget = kit.panel(buttons, self._filter, self._list.widget)

    def fit(self, points: float) -> None:
        self._list.fit(points - _HEADER_POINTS, _ROW_HEIGHT)

    def _rows(self) -> list[_Row]:
        wanted, selected = self._filter.text_value.casefold(), set(self._editor.selection.parts)
        matches = (part for part in self._editor.scene if wanted in part.name.casefold())
        return [(part.name, part.visible, part.name in selected) for part in matches]

    def _current(self, rows: Sequence[_Row]) -> tuple[Hashable, int] | None:
        selected = self._editor.selection.parts
        if len(selected) != 1:
            return None
        return next(((name, i) for i, (name, _, chosen) in enumerate(rows) if chosen), None)

    def _row(self, row: _Row) -> Widget:
        kit, (name, visible, selected) = self._kit, row
        color = theme.ACCENT if selected else theme.PANEL
        text = kit.fitted(name, _NAME_POINTS)
        return kit.row(
            kit.checkbox("", visible, partial(self._show, name)),
            kit.button(
                text, partial(self._select, name), color, tip=name * (text != name), slim=True
            ),
            STRETCH,
            spacing=0,
        )

    def _show(self, name: str, visible: bool) -> None:
        self._editor.do(SetVisible({name: visible}), label="show" if visible else "hide")

    def _select(self, name: str) -> None:
        self._editor.do(Toggle(name) if self._keys.held else Select([name]))
