"""A list of any length. Open3D draws every widget in every frame, so only a page of it is built."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from open3d.visualization import gui

from meshclash.editor.rows import Pager, Row
from meshclash_viewers import theme
from meshclash_viewers.widgets import Kit, Live, Widget

Item = TypeVar("Item")

_PAGE_BAR_POINTS = 42  # the page buttons, and the panel's margins
_MIN_ROWS = 3
_MIN_PAGES_FOR_SLIDER = 10


class PagedList(Generic[Item]):
    """Shows the page of `rows()` that the user has turned to, with `build` for each row.

    `current` returns the key and the index of the chosen row, if there is one. When that key
    changes, the list turns to its page. The page is rebuilt when the `look` of a row on it changes.
    """

    def __init__(
        self,
        kit: Kit,
        rows: Callable[[], Sequence[Item]],
        build: Callable[[Item], Widget],
        current: Callable[[Sequence[Item]], tuple[Hashable, int] | None],
        look: Callable[[Item], object] = lambda row: row,
        *,
        empty: str = "",
    ) -> None:
        self._kit, self._get_rows, self._build_row = kit, rows, build
        self._current, self._look, self._empty = current, look, empty
        self._pager = Pager()
        self._page_size = self._pager.size
        self._rows: Sequence[Item] = ()
        self._followed: Hashable = None
        # The slider is never rebuilt, since that would interrupt its drag.
        self._slider = gui.Slider(gui.Slider.INT)
        self._slider.set_on_value_changed(kit.later(lambda to: self._pager.turn_to(int(to) - 1)))
        self._number = kit.label("", theme.QUIET)
        back, on = (
            kit.button(text, partial(self._turn_by, step), slim=True)
            for text, step in ((" < ", -1), (" > ", 1))
        )
        self._page_bar = kit.row(
            back, on, self._slider, kit.column(3, self._number, spacing=0), spacing=3
        )
        self.live = Live(self._state, self._build)
        self.widget = kit.column(self._page_bar, self.live.widget, spacing=3)

    def fit(self, points: float, row_points: float) -> None:
        """Make the pages as long as a height allows, for rows of the given height."""
        self._page_size = max(int((points - _PAGE_BAR_POINTS) // row_points), _MIN_ROWS)

    def _turn_by(self, step: int) -> None:
        self._pager.turn_to(self._pager.page(len(self._rows)) + step)

    def _state(self) -> object:
        self._rows = rows = self._get_rows()
        # One more row fits if there are no page buttons.
        self._pager.size = self._page_size + (len(rows) == self._page_size + 1)
        key, index = self._current(rows) or (None, self._pager.first)
        if key != self._followed:
            self._followed, self._pager.first = key, index
        span = self._pager.span(len(rows))
        return span, self._pager.page_count(len(rows)), [self._look(rows[i]) for i in span]

    def _build(self) -> Widget:
        kit, pager, rows = self._kit, self._pager, self._rows
        pages = pager.page_count(len(rows))
        self._page_bar.visible = pages > 1
        self._slider.set_limits(1, max(pages, 2))
        self._slider.int_value = pager.page(len(rows)) + 1
        self._slider.visible = pages >= _MIN_PAGES_FOR_SLIDER
        self._number.text = f" {pager.page(len(rows)) + 1:,} of {pages:,} "
        if not rows:
            return kit.label(self._empty, theme.QUIET)
        return kit.column(*(self._build_row(rows[i]) for i in pager.span(len(rows))), spacing=1)


def fold_mark(row: Row[Any]) -> str:
    return "-" if row.open else "+"
