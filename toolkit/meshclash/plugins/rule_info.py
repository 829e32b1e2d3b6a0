"""The attributes that describe a rule. `RuleContext` needs them, and `Rule` needs `RuleContext`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from meshclash.finding import Severity
from meshclash.plugins.option import Option

Scope = Literal["mesh", "part", "scene"]
SCOPES: tuple[Scope, ...] = ("mesh", "part", "scene")

MIN_SIZE = Option(
    "min_size",
    "0",
    'Leave out each fault under this size: a length, or a share of the part\'s diagonal ("0.1%").',
    length=True,
    share=True,
)


class RuleInfo(Protocol):
    """A rule without its `check` method."""

    @property
    def name(self) -> str:
        """The rule's name: lower-case words joined by hyphens, which name the fault."""

    @property
    def version(self) -> int:
        """A number that is part of the cache key. Increase it whenever the findings change."""

    @property
    def severity(self) -> Severity:
        """The severity of its findings, unless the profile or the config sets another."""

    @property
    def scope(self) -> Scope:
        """Whether `check` is called for each distinct mesh, for each part, or once per scene."""

    @property
    def summary(self) -> str:
        """One line that says what the rule finds."""

    @property
    def help(self) -> str:
        """A longer text that says why the fault matters and what is counted."""

    @property
    def remedy(self) -> str:
        """Advice on how to fix the fault."""

    @property
    def options(self) -> Sequence[Option[Any]]:
        """The settings that a config may give the rule."""

    if not TYPE_CHECKING:  # These attributes are optional; `contracts.py` explains the pattern.
        enabled_by_default: bool = True
        splits: bool = False
        has_sizes: bool = True


def is_enabled_by_default(rule: RuleInfo) -> bool:
    """Return whether a rule runs when neither the profile nor the config names it."""
    return getattr(rule, "enabled_by_default", True)


def splits(rule: RuleInfo) -> bool:
    """Return whether a rule sees the bodies of a part as parts, unless the user turns that off."""
    return getattr(rule, "splits", False)


def takes_min_size(rule: RuleInfo) -> bool:
    """Return whether a rule is given `MIN_SIZE`. One with its own option of that name is not."""
    names = (option.name.replace("-", "_") for option in rule.options)
    return getattr(rule, "has_sizes", True) and MIN_SIZE.name not in names


def options_of(rule: RuleInfo) -> tuple[Option[Any], ...]:
    """Return all the options that a config may give a rule."""
    return (*rule.options, MIN_SIZE) if takes_min_size(rule) else tuple(rule.options)
