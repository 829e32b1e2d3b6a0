"""The list of clashes and findings, and the fields for the tolerance and the clearance."""

from collections.abc import Hashable, Sequence
from functools import partial

from meshclash.editor import Colors, Editor, SetIgnored, headline
from meshclash.editor.review.issues import Issue, identity
from meshclash.files.units import format_length, parse_length
from meshclash.plugins import Finding, pluralize
from meshclash_viewers import theme
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_MAX_ROWS = 150  # every row is drawn in every frame
_ROW_POINTS = 285


class IssueList:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        self._touching = False
        # Counting the entries rebuilds the fields after each one, which clears a refused value.
        self._entries = 0
        self.live = [
            Live(lambda: (self._limits(), self._entries), self._build_limits),
            Live(self._state, self._build),
        ]
        self.widget = kit.panel(*(each.widget for each in self.live))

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
            field.text_value = "" if value is None else format_length(value, units)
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

    def _state(self) -> object:
        editor = self._editor
        focus, units = editor.focus, editor.scene.units
        rows = [(headline(issue, units), issue is focus) for issue in editor.review.issues]
        return rows, self._touching, editor.review.busy, set(editor.scene.ignored)

    def _build(self) -> Widget:
        kit, review = self._kit, self._editor.review
        pairs = [issue for issue in review.issues if not isinstance(issue, Finding)]
        touching = [issue for issue in pairs if issue.kind == "touching"]
        clashes = [issue for issue in pairs if issue.kind != "touching"]
        rows = self._section("Clashes", clashes, review.clashes_known)
        rows += self._section("Findings", review.findings, review.findings_known)
        if touching:
            text = f"Show the {pluralize(len(touching), 'pair')} that only touch"
            rows += [8, kit.checkbox(text, self._touching, partial(setattr, self, "_touching"))]
            rows += self._rows(touching) if self._touching else []
        if ignored := sorted(map(sorted, self._editor.scene.ignored)):
            rows += [8, kit.heading(f"Ignored pairs  {len(ignored):,}")]
            rows += [self._ignored_row(*pair) for pair in ignored[:_MAX_ROWS]]
        return kit.column(*rows, spacing=2)

    def _section(self, title: str, issues: Sequence[Issue], known: bool) -> list[Widget]:
        kit = self._kit
        if issues:
            return [8, kit.heading(f"{title}  {len(issues):,}"), *self._rows(issues)]
        if (busy := self._editor.review.busy) or not known:
            return [
                8,
                kit.heading(title),
                kit.label("Looking..." if busy else "Not known", theme.QUIET),
            ]
        return [8, kit.heading(title), kit.label("None", Colors.GREEN)]

    def _rows(self, issues: Sequence[Issue]) -> list[Widget]:
        focus = self._editor.focus
        rows = [self._row(issue, issue is focus) for issue in issues[:_MAX_ROWS]]
        if len(issues) > _MAX_ROWS:
            more = f"{len(issues) - _MAX_ROWS:,} more; N steps through them all"
            rows.append(self._kit.label(more, theme.QUIET))
        return rows

    def _row(self, issue: Issue, focused: bool) -> Widget:
        kit, summary = self._kit, headline(issue, self._editor.scene.units)
        look = partial(self._look_at, identity(issue))
        room = _ROW_POINTS - theme.font(theme.FONT_SIZE).getlength(summary.kind + summary.figure)
        color = theme.ACCENT if focused else theme.PANEL
        return kit.row(
            kit.button(summary.kind, look, theme.muted(summary.color), slim=True),
            kit.button(
                kit.fitted(summary.subject, room), look, color, tip=summary.subject, slim=True
            ),
            STRETCH,
            kit.caption(summary.figure),
            spacing=2,
        )

    def _look_at(self, wanted: Hashable) -> None:
        """Look at an issue by its identity, since each search creates new issue objects."""
        for issue in self._editor.review.issues:
            if identity(issue) == wanted:
                self._editor.look_at(issue)
                return

    def _ignored_row(self, a: str, b: str) -> Widget:
        kit = self._kit
        restore = partial(self._editor.do, SetIgnored(a, b, ignored=False), label="restore")
        name = kit.caption(kit.fitted(f"{a} and {b}", _ROW_POINTS - 50))
        return kit.row(name, STRETCH, kit.button("Restore", restore, slim=True))
