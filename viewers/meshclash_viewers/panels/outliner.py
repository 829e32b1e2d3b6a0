"""The tree of parts and groups: search, select, hide, isolate."""

from collections.abc import Hashable, Sequence
from functools import partial

from meshclash.editor import Editor, Select, SetVisible
from meshclash.editor.outline import Branch
from meshclash.editor.rows import Row
from meshclash_viewers import fonts, theme
from meshclash_viewers.input import Input
from meshclash_viewers.panels.paged_list import PagedList, fold_mark
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_NAME_POINTS, _INDENT_POINTS, _FOLD_POINTS = 172, 10, 22
_MAX_INDENTS = 8
_HEADER_POINTS = 56  # the buttons and the search
_ROW_HEIGHT = 22
_SEARCH_HELP = "Part of a name or a path, or a pattern such as bolt* or class=IfcPipe*."


class Outliner:
    def __init__(self, kit: Kit, editor: Editor, keys: Input) -> None:
        self._kit, self._editor, self._keys = kit, editor, keys
        self._selected: set[str] = set()
        self._revealed: tuple[str, ...] = ()
        search = kit.field(lambda _: None, "Search", _SEARCH_HELP)
        search.set_on_text_changed(kit.later(editor.outline.search))
        self._list = PagedList(
            kit, self._rows, self._row, self._current, self._look, empty="No parts"
        )
        self.live: list[Live] = [self._list.live]
        buttons = kit.row(
            kit.button("Hide", editor.hide, tip="Hide the selection  (H)"),
            kit.button("Isolate", editor.isolate, tip="Hide all but the selection  (I)"),
            kit.button("Show all", editor.show_all, tip="Show every part  (Shift+H)"),
            spacing=3,
        )
        self.widget = kit.panel(buttons, search, self._list.widget)

    def fit(self, points: float) -> None:
        self._list.fit(points - _HEADER_POINTS, _ROW_HEIGHT)

    def _rows(self) -> list[Row[Branch]]:
        outline, selected = self._editor.outline, self._editor.selection.parts
        if selected != self._revealed:
            self._revealed, self._selected = selected, set(selected)
            if len(selected) == 1:
                outline.reveal(selected[0])
        return outline.rows()

    def _current(self, rows: Sequence[Row[Branch]]) -> tuple[Hashable, int] | None:
        if len(self._selected) != 1:
            return None
        (name,) = self._selected
        return next(((name, i) for i, row in enumerate(rows) if row.node.key == name), None)

    def _look(self, row: Row[Branch]) -> tuple[Row[Branch], bool, bool]:
        """Return the row, whether any of its parts is visible, and whether all are selected."""
        scene, names = self._editor.scene, row.node.item.parts
        return row, any(scene[name].visible for name in names), self._selected.issuperset(names)

    def _row(self, row: Row[Branch]) -> Widget:
        kit, (label, names), (_, visible, selected) = self._kit, row.node.item, self._look(row)
        indent = _INDENT_POINTS * min(row.depth, _MAX_INDENTS)
        fold, count = _FOLD_POINTS * bool(row.depth), ""
        if row.node.children:
            toggle = partial(self._editor.outline.toggle, row.node)
            fold, count = (
                kit.button(fold_mark(row), toggle, theme.PANEL, slim=True),
                f"{len(names):,}",
            )
        text = kit.fitted(label, _NAME_POINTS - indent - fonts.width_of(count))
        color = theme.ACCENT if selected else theme.PANEL
        tip = label * (text != label)
        return kit.row(
            kit.checkbox("", visible, partial(self._show, names)),
            indent,
            fold,
            kit.button(text, partial(self._select, names), color, tip=tip, slim=True),
            STRETCH,
            kit.label(count, theme.QUIET),
            spacing=0,
        )

    def _show(self, names: Sequence[str], visible: bool) -> None:
        change = SetVisible(dict.fromkeys(names, visible))
        self._editor.do(change, label="show" if visible else "hide")

    def _select(self, names: Sequence[str]) -> None:
        """Select parts. With Ctrl or Shift, add them to the selection or take them out of it."""
        editor = self._editor
        if self._keys.held and self._selected.issuperset(names):
            dropped = set(names)
            editor.do(Select(name for name in editor.selection.parts if name not in dropped))
        else:
            editor.do(Select(names, extend=bool(self._keys.held)))
