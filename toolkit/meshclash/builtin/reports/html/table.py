"""The table of findings or clashes, as plain data. The template only lays it out and escapes it."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from meshclash.builtin.reports.html.page import Heading, render_page
from meshclash.plugins import Rule

MAX_PICTURES = 200
"""The limit on pictures for one file's findings, or for one run's clashes, worst first."""


class Column(NamedTuple):
    title: str
    style: str = ""
    """A class in the style sheet. `number` sorts by `Cell.value`, and `menu` gets a filter."""


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None


class Fold(NamedTuple):
    """A list that starts folded away under its summary."""

    summary: str
    lines: Sequence[str]


class Row(NamedTuple):
    key: tuple[object, ...]
    """What the row is about. It stays the same between runs, so that links keep working."""
    label: str
    cells: Sequence[Cell]
    message: str
    remedy: str = ""
    review: str = ""
    """What the baseline says about it."""
    picture: str = ""
    folds: Sequence[Fold] = ()


@dataclass(frozen=True, kw_only=True)
class Table:
    label_title: str
    tones: Mapping[str, str]
    """Each row label, worst first, and the CSS class that colours it. "quiet" hides at first."""
    columns: Sequence[Column]
    rows: Sequence[Row]
    rules: Sequence[Rule] = ()
    hint: str = ""
    """A sentence to show beside the count of rows."""
    chart: str = ""
    """An SVG element to show above the table. It is not escaped, so the text in it must be."""

    def render(self, heading: Heading) -> str:
        scripts = ["table.js"] if self.rows else []
        return render_page(
            "table.html", heading, scripts=scripts, table=self, max_pictures=MAX_PICTURES
        )

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows for each label, worst first."""
        counts = Counter(row.label for row in self.rows)
        return {label: counts[label] for label in self.tones if label in counts}

    @property
    def anchors(self) -> list[str]:
        """The id of each row in a link. Rows with the same key are told apart by their order."""
        seen: Counter[tuple[object, ...]] = Counter()
        anchors = []
        for row in self.rows:
            anchors.append(
                hashlib.sha256(ascii((row.key, seen[row.key])).encode()).hexdigest()[:12]
            )
            seen[row.key] += 1
        return anchors
