"""The protocol of reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from meshclash.errors import ArgumentError
from meshclash.plugins.motion_result import MotionResult
from meshclash.plugins.results import CheckResult, ClashResult

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.plugins.rule import Rule
    from meshclash.scene.scene import Scene


def _installed_rules() -> Mapping[str, Rule]:
    # `discovery` imports this module. tests/test_imports.py lists this exception.
    from meshclash.plugins import discovery

    return discovery.rules()


@dataclass(frozen=True, kw_only=True)
class ReportContext:
    """The argument of `Report.render`: a result, and the options for presenting it.

    Paths, names and messages in the result come from users' files, so a report must escape them.
    """

    result: CheckResult | ClashResult | MotionResult
    rules: Mapping[str, Rule] = field(default_factory=_installed_rules)
    """The installed rules by name, for a report that quotes their help."""
    color: bool = False
    """Whether the report may use ANSI colours."""
    width: int | None = None
    """The width of the terminal in columns, or `None` if the report does not go to one."""
    verbose: bool = False
    touching: bool = False
    """Whether to list the pairs that only touch, in a report that would otherwise count them."""

    @property
    def check(self) -> CheckResult:
        """The result as a `CheckResult`, for a report that supports only the `check` command."""
        if not isinstance(self.result, CheckResult):
            raise ArgumentError("this report shows the findings of check, not clashes")
        return self.result

    @property
    def collide(self) -> ClashResult:
        """The result as a `ClashResult`, for a report that supports only the `collide` command."""
        if not isinstance(self.result, ClashResult):
            raise ArgumentError("this report shows the clashes of collide, not findings")
        return self.result


class Report(Protocol):
    """An output format, which `--format` selects. The properties can be plain class attributes."""

    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str:
        """One line that says what the report is for."""

    @property
    def extension(self) -> str:
        """The extension of an `--output` file that selects this report, such as ".html", or ""."""

    @property
    def commands(self) -> Sequence[str]:
        """The commands whose results it renders: any of "check", "collide" and "motion"."""

    def render(self, context: ReportContext) -> str | bytes:
        """Return the report as text, or as bytes if its format is binary."""


@runtime_checkable
class Illustrator(Protocol):
    """A report with pictures. They are drawn by the worker that checks the file, and are cached."""

    def illustrate(self, scene: Scene, findings: Sequence[Finding]) -> Sequence[str]:
        """Return a picture of each of the first findings, as text, for `FileResult.pictures`."""
