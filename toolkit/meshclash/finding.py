"""Findings, which are what a rule reports."""

import math
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # worst first

Point = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One kind of fault in one part. It is plain data and can be pickled.

    A rule makes findings with `RuleContext.finding`. All points are finite and in world space.
    """

    rule: str
    severity: Severity
    message: str
    remedy: str = ""
    kind: str = ""
    """A label that tells one rule's findings on one part apart. It is the same on every run."""
    part: str | None = None
    """The name of the part, or `None` for a finding about the whole file."""
    other: str | None = None
    """The name of the second part, for a finding about a pair."""
    instances: tuple[str, ...] = ()
    """The other parts that share the faulty mesh. They get no finding of their own."""
    count: int = 1
    complete: bool = True
    """False if the search stopped early, so that `count` is a lower bound."""
    faces: tuple[int, ...] = ()
    """Indices into the faces of the part's mesh."""
    edges: tuple[tuple[Point, Point], ...] = ()
    points: tuple[Point, ...] = ()
    point: Point | None = None
    """The point that a viewer should focus on."""
    cut_short: bool = False
    """Whether `faces`, `edges` or `points` was truncated."""
    size: float | None = None
    """How big the largest of its faults is, as a length in the world. Some faults have no size."""
    subkind: str = ""
    """A label that tells findings of one `kind` apart, such as "shells". Most have none."""
    whole: bool = False
    """Whether it is about a whole part or file, so that `point` is only somewhere to look."""


def by_importance(finding: Finding) -> tuple[int, float]:
    """A sort key: the worst severity first, then the largest, then findings without a size."""
    return SEVERITIES.index(finding.severity), math.inf if finding.size is None else -finding.size
