"""Which rules run on which parts, and how."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from meshclash.finding import Severity


@dataclass(frozen=True)
class RuleSettings:
    """What is changed from a rule's own defaults."""

    severity: Severity | None = None
    options: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to inspect one file."""

    rules: Mapping[str, RuleSettings]
    """The rules that run, by name."""
    part_rules: Callable[[str], Mapping[str, RuleSettings]] | None = None
    """The same for a part's name, in place of `rules`."""
    weld_tolerance: float | None = None
    """In world units. `None` is 1e-7 of each mesh's diagonal; 0 welds equal vertices only."""
    max_listed: int = 1000
    """The most faces, edges or points that a finding lists."""
    max_counted: int = 1_000_000
    """The most pairs that a search counts."""

    def rules_for(self, part: str | None) -> Mapping[str, RuleSettings]:
        return self.rules if part is None or self.part_rules is None else self.part_rules(part)
