"""The list of clashes and findings, and the fields for the tolerance and the clearance."""

from collections.abc import Hashable, Sequence
from functools import partial

from meshclash.editor import Colors, Editor, SetIgnored, headline
from meshclash.editor.review.issues import Headline, Issue, identity
from meshclash.editor.review.listing import (
    Entry,
    Group,
    Heading,
    IgnoredPair,
    Repeats,
    ResolvedPair,
    Section,
)
from meshclash.editor.rows import Row
from meshclash.files.units import format_length, parse_length
from meshclash_viewers import fonts, theme
from meshclash_viewers.panels.paged_list import PagedList, fold_mark
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_TEXT_POINTS, _INDENT_POINTS = 286, 14
_HEADER_POINTS, _ROW_HEIGHT = 60, 25


class IssueList:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        # Counting the entries rebuilds the fields after each one, which clears a refused value.
        self._entries = 0
        self._list = PagedList(
            kit, lambda: editor.listing.rows(), self._row, self._current, self._look
        )
        self.live = [
            Live(lambda: (self._limits(), self._entries), self._build_limits),
            Live(
                lambda: (id(editor.listing.settings), editor.listing.settings.choices),
                lambda: kit.row(*kit.controls(editor.listing.settings)),
            ),
            self._list.live,
        ]
        self.widget = kit.panel(self.live[0].widget, self.live[1].widget, self._list.widget)

    def fit(self, points: float) -> None:
        self._list.fit(points - _HEADER_POINTS, _ROW_HEIGHT)

    def _limits(self) -> tuple[float | None, float, str | None]:
        return (
            self._editor.review.tolerance,
            self._editor.review.clearance,
            self._editor.scene.units,
        )

    def _build_limits(self) -> Widget:
        kit, (tolerance, clearance, units) = self._kit, self._limits()
        fields = (
            kit.field(self._set_tolerance, "auto", "An overlap up to this counts as touching."),
            kit.field(self._set_clearance, "none", "Parts closer than this are listed as near."),
        )
        for field, value in zip(fields, (tolerance, clearance or None)):
            field.text_value = (
                ""
                if value is None
                else format_length(value, units, self._editor.scene.display_units)
            )
        names = (kit.caption(name) for name in ("Tolerance", "Clearance"))
        return kit.row(*(widget for pair in zip(names, fields) for widget in pair))

    def _set_tolerance(self, text: str) -> None:
        self._entries += 1
        _, clearance, units = self._limits()
        self._editor.set_limits(parse_length(text, units) if text.strip() else None, clearance)

    def _set_clearance(self, text: str) -> None:
        self._entries += 1
        tolerance, _, units = self._limits()
        self._editor.set_limits(tolerance, parse_length(text, units) if text.strip() else 0.0)

    def _current(self, rows: Sequence[Row[Entry]]) -> tuple[Hashable, int] | None:
        focus = self._editor.focus
        return next(
            ((row.node.key, i) for i, row in enumerate(rows) if row.node.item is focus), None
        )

    def _look(self, row: Row[Entry]) -> object:
        """Return all that a row's widget depends on."""
        editor, item = self._editor, row.node.item
        if isinstance(item, Heading | IgnoredPair | ResolvedPair):
            states = editor.review.busy, editor.review.stopped, editor.decisions.revision
            return item, row.open, states, editor.scene.notes
        return row.node.key, row.depth, self._headline(item), item is editor.focus

    def _headline(self, issue: Issue) -> Headline:
        editor = self._editor
        summary = headline(issue, editor.scene.units, editor.scene.display_units)
        is_worse = editor.decisions.status(issue) == "worse"
        return summary._replace(kind="worse", color=Colors.ORANGE) if is_worse else summary

    def _row(self, row: Row[Entry]) -> Widget:
        item = row.node.item
        if isinstance(item, Section):
            return self._section_row(row, item)
        if isinstance(item, IgnoredPair):
            return self._ignored_row(item)
        if isinstance(item, ResolvedPair):
            text = f"{item.a} and {item.b}"
            tip = f"{text}. It was accepted: {item.reason}" if item.reason else text
            return self._kit.caption(self._kit.fitted(text, _TEXT_POINTS), Colors.GREEN, tip=tip)
        if isinstance(item, Group):
            return self._group_row(row, item)
        kit, editor = self._kit, self._editor
        issue = item.worst if isinstance(item, Repeats) else item
        summary, look = self._headline(issue), partial(self._look_at, identity(issue))
        indent = _INDENT_POINTS * (row.depth - 1)
        room = _TEXT_POINTS - indent - fonts.width_of(summary.kind + summary.figure)
        fold = []
        if isinstance(item, Repeats):
            text = f"{fold_mark(row)} {item.total:,}"
            toggle = partial(editor.listing.folding.toggle, row.node)
            fold = [kit.button(text, toggle, tip="The repeats of this issue.", slim=True)]
            room -= fonts.width_of(text) + 10
        color = theme.ACCENT if item is editor.focus else theme.PANEL
        subject = kit.fitted(summary.subject, room)
        return kit.row(
            indent,
            kit.button(summary.kind, look, theme.muted(summary.color), slim=True),
            *fold,
            kit.button(subject, look, color, tip=summary.subject, slim=True),
            STRETCH,
            kit.caption(summary.figure),
            spacing=2,
        )

    def _section_row(self, row: Row[Entry], section: Section) -> Widget:
        kit, editor = self._kit, self._editor
        title, states = section.title.upper(), []
        if section.total:
            title = f"{fold_mark(row)} {title}  {section.total:,}"
        elif section.total == 0 and any(note.lossy for note in editor.scene.notes):
            states = [kit.caption("None in what could be read", Colors.YELLOW)]
        elif section.total == 0:
            states = [kit.caption("None", Colors.GREEN)]
        else:
            states = [kit.caption("Looking..." if editor.review.busy else "Not known")]
        if editor.review.stopped and row.node is editor.listing.nodes()[0]:
            resume = partial(editor.review.start, editor.scene)
            states.append(kit.button("Stopped: resume", resume, theme.ACCENT, slim=True))
        toggle = partial(editor.listing.folding.toggle, row.node)
        heading = kit.button(title, toggle, theme.BAR, tip=section.help, slim=True)
        return kit.row(heading, *states, STRETCH)

    def _group_row(self, row: Row[Entry], group: Group) -> Widget:
        kit, count = self._kit, f"{group.total:,}"
        text = f"{fold_mark(row)} {kit.fitted(group.title, _TEXT_POINTS - fonts.width_of(count))}"
        toggle = partial(self._editor.listing.folding.toggle, row.node)
        button = kit.button(text, toggle, tip=group.title, slim=True)
        return kit.row(button, STRETCH, kit.caption(count))

    def _ignored_row(self, pair: IgnoredPair) -> Widget:
        kit, text = self._kit, f"{pair.a} and {pair.b}"
        restore = partial(self._editor.do, SetIgnored(*pair, ignored=False), label="restore")
        name = kit.caption(kit.fitted(text, _TEXT_POINTS - 50), tip=text)
        return kit.row(name, STRETCH, kit.button("Restore", restore, slim=True))

    def _look_at(self, key: Hashable) -> None:
        """Look at an issue by its identity, since a search may have replaced its object."""
        if (issue := self._editor.review.find(key)) is not None:
            self._editor.look_at(issue)
