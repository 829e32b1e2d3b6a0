"""Which rules run on which parts, and how."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from meshclash.finding import Severity


@dataclass(frozen=True)
class RuleSettings:
    """The overrides of one rule's default severity and options."""

    severity: Severity | None = None
    options: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings for inspecting one file."""

    rules: Mapping[str, RuleSettings]
    """The rules that run, by name."""
    part_rules: Callable[[str], Mapping[str, RuleSettings]] | None = None
    """Returns the rules that run on the part of a given name. If set, it overrides `rules`."""
    weld_tolerance: float | None = None
    """The weld distance in world units. `None` leaves it to each mesh's `Surface`."""
    max_listed: int = 1000
    """The maximum number of faces, edges or points that a finding lists."""
    max_counted: int = 1_000_000
    """The maximum number of face pairs that a search counts."""

    def rules_for(self, part: str | None) -> Mapping[str, RuleSettings]:
        return self.rules if part is None or self.part_rules is None else self.part_rules(part)
