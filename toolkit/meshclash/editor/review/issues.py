"""Issues: the clashes, pending clashes and findings that the editor lists and can focus on."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from meshclash.editor.view.drawing import Color, Colors
from meshclash.files.units import format_length
from meshclash.finding import Finding
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.mesh.contacts import Contacts
    from meshclash.scene.clash.result import Clash

_COLORS = {
    "overlapping": Colors.RED,
    "enclosed": Colors.VIOLET,
    "duplicate": Colors.ORANGE,
    "near": Colors.YELLOW,
    "touching": Colors.GREEN,
    "meeting": Colors.CYAN,
    "error": Colors.RED,
    "warning": Colors.YELLOW,
    "note": Colors.BLUE,
}


class PendingClash(NamedTuple):
    """Two parts whose surfaces intersect. It replaces their clash until they are classified."""

    a: str
    b: str
    contacts: Contacts

    @property
    def kind(self) -> str:
        return "meeting"


Issue: TypeAlias = "Clash | PendingClash | Finding"


class Headline(NamedTuple):
    """An issue in a few words: "overlapping", "shaft and hub", "0.4 mm deep"."""

    kind: str
    subject: str
    figure: str
    color: Color


def headline(issue: Issue, units: str | None, display_units: str | None = None) -> Headline:
    """Summarise an issue for a list or a label. `units` is the scene's own unit."""
    subject = " and ".join(parts_of(issue)) or "the whole scene"
    if isinstance(issue, Finding):
        count = f"{issue.count:,}{'' if issue.complete else '+'}"
        return Headline(issue.rule, subject, count, _COLORS[issue.severity])
    figure = ""
    if not isinstance(issue, PendingClash) and issue.kind in ("overlapping", "enclosed"):
        figure = f"{format_length(issue.depth, units, display_units)} deep"
    elif not isinstance(issue, PendingClash) and issue.kind == "near":
        figure = f"{format_length(issue.gap, units, display_units)} apart"
    return Headline(issue.kind, subject, figure, _COLORS[issue.kind])


def parts_of(issue: Issue) -> tuple[str, ...]:
    """Return the names of the parts that an issue is about."""
    if isinstance(issue, Finding):
        return tuple(name for name in (issue.part, issue.other) if name is not None)
    return issue.a, issue.b


def point_of(issue: Issue) -> Floats | None:
    """Return a point at an issue. For an overlap, it is inside both parts."""
    if isinstance(issue, PendingClash):
        return np.asarray(issue.contacts.segments.mean(axis=(0, 1)))
    point = np.array(np.nan if issue.point is None else issue.point, float)
    return point if np.isfinite(point).all() else None


def identity(issue: Issue) -> Hashable:
    """Return a key that stays the same when an issue is computed again."""
    if isinstance(issue, Finding):
        return issue.rule, issue.kind, issue.part, issue.other
    return frozenset(parts_of(issue))
