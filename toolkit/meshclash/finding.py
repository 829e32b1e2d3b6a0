"""What a rule reports."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # worst first

Point = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One kind of fault in one part. Plain data, which pickles.

    A rule makes these with `RuleContext.finding`. Points are in world space, and finite.
    """

    rule: str
    severity: Severity
    message: str
    remedy: str = ""
    kind: str = ""
    """Tells apart the findings that one rule makes on one part, the same way on every run."""
    part: str | None = None
    """`None` for a finding about the whole file."""
    other: str | None = None
    """The second part of a finding about two."""
    instances: tuple[str, ...] = ()
    """The further parts that share the faulty mesh. They get no finding of their own."""
    count: int = 1
    complete: bool = True
    """False if the search stopped early, so that `count` is a lower bound."""
    faces: tuple[int, ...] = ()
    """Indices into the faces of the part's mesh."""
    edges: tuple[tuple[Point, Point], ...] = ()
    points: tuple[Point, ...] = ()
    point: Point | None = None
    """The one place to look at."""
    cut_short: bool = False
    """Whether `faces`, `edges` or `points` lists only some."""
