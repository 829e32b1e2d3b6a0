"""The list of parts: select, hide, isolate."""

from functools import partial

from meshclash.editor import Editor, Select, SetVisible, Toggle
from meshclash.scene.part import Part
from meshclash_viewers import theme
from meshclash_viewers.input import Input
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_MAX_ROWS = 250  # every row is drawn in every frame
_NAME_POINTS = 150


class Outliner:
    def __init__(self, kit: Kit, editor: Editor, keys: Input) -> None:
        self._kit, self._editor, self._keys = kit, editor, keys
        self._filter = kit.field(lambda _: None, "Filter by name")
        # Any action refreshes the panels.
        self._filter.set_on_text_changed(kit.later(lambda _: None))
        self.live = [Live(self._state, self._build)]
        buttons = kit.row(
            kit.button("Hide", editor.hide, tip="Hide the selection  (H)"),
            kit.button("Isolate", editor.isolate, tip="Hide all but the selection  (I)"),
            kit.button("Show all", editor.show_all, tip="Show every part  (Shift+H)"),
            spacing=3,
        )
        self.widget = kit.panel(buttons, self._filter, self.live[0].widget)

    def _matches(self) -> list[Part]:
        wanted = self._filter.text_value.casefold()
        return [part for part in self._editor.scene if wanted in part.name.casefold()]

    def _state(self) -> object:
        return [(p.name, p.visible) for p in self._matches()], self._editor.selection.parts

    def _build(self) -> Widget:
        kit, parts = self._kit, self._matches()
        rows = [self._row(part) for part in parts[:_MAX_ROWS]]
        if len(parts) > _MAX_ROWS:
            more = len(parts) - _MAX_ROWS
            rows.append(kit.label(f"{more:,} more; filter to reach them", theme.QUIET))
        elif not parts:
            rows.append(kit.label("No parts", theme.QUIET))
        return kit.column(*rows, spacing=1)

    def _row(self, part: Part) -> Widget:
        kit, name = self._kit, part.name
        color = theme.ACCENT if name in self._editor.selection.parts else theme.PANEL
        text = kit.fitted(name, _NAME_POINTS)
        return kit.row(
            kit.checkbox("", part.visible, partial(self._show, name)),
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
