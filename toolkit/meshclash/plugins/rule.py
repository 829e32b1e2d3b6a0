"""The protocol of rules."""

from collections.abc import Iterable
from typing import Protocol

from meshclash.errors import MeshclashError
from meshclash.finding import Finding, Severity
from meshclash.plugins.context import RuleContext
from meshclash.plugins.rule_info import RuleInfo, Scope

__all__ = ["Finding", "Rule", "Scope", "Severity", "Skipped"]


class Skipped(MeshclashError):
    """Raised by a rule that cannot apply, with the reason: `Skipped("the mesh has no UVs")`."""


class Rule(RuleInfo, Protocol):
    """A check for one kind of fault. The properties can be plain class attributes.

    A rule may also set `enabled_by_default = False`. It then runs only if the profile, the config
    or `--select` names it. With `splits = True`, it sees a part's bodies as parts by default.
    With `has_sizes = False`, it says that its findings have no size, and takes no `min-size`.
    """

    def check(self, context: RuleContext) -> Iterable[Finding]:
        """Yield `context.finding(...)` for each kind of fault found, or raise `Skipped`."""
