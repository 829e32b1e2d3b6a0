"""Building text for a terminal, with colours, wrapping, and control characters escaped."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from meshclash.plugins.text import escape_controls

_ANSI_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_MIN_WRAP_WIDTH = 30
# GitHub Actions executes a line that starts with `::`.
_WORKFLOW_COMMAND = re.compile(r"^(\s*)(?=::)", re.MULTILINE)

Piece = str | tuple[str, str]


@dataclass
class Page:
    """A builder of terminal text. `str(page)` returns the result.

    A line is made of pieces. A piece is text, or `(text, style)` with a style such as "bold red".
    Every piece passes through `escape_controls`. Lines wrap only if there is a `width`.
    """

    color: bool = False
    width: int | None = None
    _lines: list[str] = field(default_factory=list, init=False)

    def line(self, *pieces: Piece, indent: int = 0, hang: int = 0) -> None:
        """Add a line. If it wraps, its later rows are indented by `hang` more columns."""
        styled = [(p, "") if isinstance(p, str) else p for p in pieces]
        styled = [(escape_controls(text), style) for text, style in styled]
        whole = "".join(text for text, _ in styled)
        start = 0
        for index, row in enumerate(self._wrap(whole, indent, hang)):
            start = whole.index(row, start)
            margin = " " * (indent + hang * (index > 0))
            self._lines.append(margin + self._paint(styled, start, start + len(row)))
            start += len(row)

    def gap(self) -> None:
        """Add a blank line, unless the page is empty or already ends with one."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def table(self, rows: Sequence[Sequence[Piece]], *, indent: int = 0) -> None:
        """Add rows whose columns line up. Only the last column wraps."""
        cells = [[(c, "") if isinstance(c, str) else c for c in row] for row in rows]
        widths = [
            max(len(escape_controls(text)) for text, _ in column) + 2 for column in zip(*cells)
        ][:-1]
        for row in cells:
            padded = [
                (escape_controls(text).ljust(size), style)
                for (text, style), size in zip(row, widths)
            ]
            self.line(*padded, row[-1], indent=indent, hang=sum(widths))

    def __str__(self) -> str:
        return _WORKFLOW_COMMAND.sub(r"\1\\", "\n".join(self._lines).rstrip())

    def _wrap(self, text: str, indent: int, hang: int) -> list[str]:
        if self.width is None or self.width - indent - hang < _MIN_WRAP_WIDTH:
            return [text.rstrip()]
        rows = textwrap.wrap(
            text,
            self.width - indent,
            subsequent_indent=" " * hang,
            break_long_words=False,
            break_on_hyphens=False,
        )
        return rows[:1] + [row[hang:] for row in rows[1:]]

    def _paint(self, pieces: list[tuple[str, str]], start: int, stop: int) -> str:
        """Return the characters from `start` to `stop` of the pieces, with their ANSI styles."""
        painted = []
        for text, style in pieces:
            shown = text[max(start, 0) : max(stop, 0)]
            start, stop = start - len(text), stop - len(text)
            if shown and style and self.color:
                codes = ";".join(str(_ANSI_CODES[word]) for word in style.split())
                shown = f"\x1b[{codes}m{shown}\x1b[0m"
            painted.append(shown)
        return "".join(painted)
