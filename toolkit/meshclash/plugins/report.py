"""What a report implements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from meshclash.errors import ArgumentError
from meshclash.plugins import discovery

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.plugins.results import CheckResult, ClashResult
    from meshclash.plugins.rule import Rule
    from meshclash.scene.scene import Scene


@dataclass(frozen=True, kw_only=True)
class ReportContext:
    """A result, and how it is wanted. Escape its paths, names and messages: users wrote them."""

    result: CheckResult | ClashResult
    rules: Mapping[str, Rule] = field(default_factory=discovery.rules)
    """The installed rules, for their help."""
    color: bool = False
    """Whether ANSI colours are welcome."""
    width: int | None = None
    """The terminal's columns, if the report goes to one."""
    verbose: bool = False
    touching: bool = False
    """Whether to list the pairs that only touch, in a report that would just count them."""

    @property
    def check(self) -> CheckResult:
        """The result, for a report that renders only those of `check`."""
        from meshclash.plugins.results import CheckResult

        if not isinstance(self.result, CheckResult):
            raise ArgumentError("this report shows the findings of check, not clashes")
        return self.result


class Report(Protocol):
    """One value of `--format`. Plain class attributes will do for the properties."""

    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str:
        """What it is for, in one line."""

    @property
    def extension(self) -> str:
        """The ending of an `--output` file that chooses this report, such as ".html", or ""."""

    @property
    def commands(self) -> Sequence[str]:
        """Whose results it renders: "check", "collide" or both."""

    def render(self, context: ReportContext) -> str: ...


@runtime_checkable
class Illustrator(Protocol):
    """A report that draws findings. It draws where the file is checked, and the work is cached."""

    def illustrate(self, scene: Scene, findings: Sequence[Finding]) -> Sequence[str]:
        """Pictures of the first findings, in any text form, for `FileResult.pictures`."""
