"""What a rule implements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from meshclash.errors import MeshclashError
from meshclash.finding import Finding, Severity

if TYPE_CHECKING:
    from meshclash.plugins.context import RuleContext
    from meshclash.plugins.option import Option

__all__ = ["SCOPES", "Finding", "Rule", "Scope", "Severity", "Skipped"]

Scope = Literal["mesh", "part", "scene"]
SCOPES: tuple[Scope, ...] = ("mesh", "part", "scene")


class Skipped(MeshclashError):
    """Raised by a rule that cannot apply, with the reason: `Skipped("the mesh has no UVs")`."""


class Rule(Protocol):
    """A check for one fault. Plain class attributes will do for the properties."""

    @property
    def name(self) -> str:
        """Lower-case words joined by hyphens, naming the fault and not its cure."""

    @property
    def version(self) -> int:
        """Raise it when the findings change: results are cached under it."""

    @property
    def severity(self) -> Severity:
        """Unless the profile or the config says otherwise."""

    @property
    def scope(self) -> Scope:
        """Run once for each mesh, however many parts share it; for each part; or just once."""

    @property
    def summary(self) -> str:
        """What it finds, in one line."""

    @property
    def help(self) -> str:
        """Why that matters, and what is counted."""

    @property
    def remedy(self) -> str:
        """What to do about it."""

    @property
    def options(self) -> Sequence[Option[Any]]: ...

    def check(self, context: RuleContext) -> Iterable[Finding]:
        """Yield `context.finding(...)` for each kind of fault found, or raise `Skipped`."""
