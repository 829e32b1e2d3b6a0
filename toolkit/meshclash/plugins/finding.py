"""What a rule reports."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # worst first

Point = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One kind of fault in one part. Plain data: it pickles, and goes to JSON and back.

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

    def to_json(self) -> dict[str, Any]:
        """The fields by name, ready for `json.dumps`."""
        return {field.name: _nested(getattr(self, field.name), list) for field in fields(self)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{name: _nested(value, tuple) for name, value in data.items()})


def _nested(value: Any, container: type[list[Any] | tuple[Any, ...]]) -> Any:
    if isinstance(value, list | tuple):
        return container([_nested(item, container) for item in value])
    return value
