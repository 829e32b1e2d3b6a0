"""Text for a terminal: coloured, wrapped, and with nothing in it that a terminal would obey."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from meshclash.plugins.text import inert

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_NARROWEST = 30
_WORKFLOW_COMMAND = re.compile(r"^(\s*)(?=::)", re.MULTILINE)  # GitHub would obey such a line

Piece = str | tuple[str, str]


@dataclass
class Page:
    """Lines made of pieces: text, or `(text, style)` with a style such as "bold red".

    `str(page)` is the result. Every piece is made `inert`. Without a `width`, nothing wraps.
    """

    color: bool = False
    width: int | None = None
    _lines: list[str] = field(default_factory=list, init=False)

    def line(self, *pieces: Piece, indent: int = 0, hang: int = 0) -> None:
        """Add a line. If it wraps, the rest is indented by `hang` more."""
        styled = [(p, "") if isinstance(p, str) else p for p in pieces]
        styled = [(inert(text), style) for text, style in styled]
        whole = "".join(text for text, _ in styled)
        start = 0
        for index, row in enumerate(self._wrap(whole, indent, hang)):
            start = whole.index(row, start)
            margin = " " * (indent + hang * (index > 0))
            self._lines.append(margin + self._paint(styled, start, start + len(row)))
            start += len(row)

    def gap(self) -> None:
        """One blank line between blocks."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def table(self, rows: Sequence[Sequence[Piece]], *, indent: int = 0) -> None:
        """Columns that line up. The last one wraps."""
        cells = [[(c, "") if isinstance(c, str) else c for c in row] for row in rows]
        widths = [max(len(inert(text)) for text, _ in column) + 2 for column in zip(*cells)][:-1]
        for row in cells:
            padded = [(inert(text).ljust(size), style) for (text, style), size in zip(row, widths)]
            self.line(*padded, row[-1], indent=indent, hang=sum(widths))

    def __str__(self) -> str:
        return _WORKFLOW_COMMAND.sub(r"\1\\", "\n".join(self._lines).rstrip())

    def _wrap(self, text: str, indent: int, hang: int) -> list[str]:
        if self.width is None or self.width - indent - hang < _NARROWEST:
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
        """The characters from `start` to `stop` of the pieces, each in its style."""
        painted = []
        for text, style in pieces:
            shown = text[max(start, 0) : max(stop, 0)]
            start, stop = start - len(text), stop - len(text)
            if shown and style and self.color:
                codes = ";".join(str(_CODES[word]) for word in style.split())
                shown = f"\x1b[{codes}m{shown}\x1b[0m"
            painted.append(shown)
        return "".join(painted)
