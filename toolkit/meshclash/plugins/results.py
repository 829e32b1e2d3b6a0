"""What `check` and `collide` found, as reports and `meshclash.check` give it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from meshclash.finding import SEVERITIES, Finding
from meshclash.plugins import discovery
from meshclash.plugins.report import ReportContext
from meshclash.plugins.text import counted, inert

if TYPE_CHECKING:
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.scene import Scene

Status = Literal["failed", "unreadable", "passed"]
_STATUSES: tuple[Status, ...] = ("failed", "unreadable", "passed")
_REPR_LENGTH = 230  # pytest cuts the middle out of a longer one


@dataclass(frozen=True)
class Skip:
    """A rule that could not be applied to some parts, and the reason."""

    rule: str
    reason: str
    parts: tuple[str, ...] = ()
    """The names of the parts. It is empty for a rule whose scope is the scene."""


class Resolved(NamedTuple):
    """A fault in the baseline that is gone, or has fallen from `was` to `now` items."""

    rule: str
    part: str | None
    was: int
    now: int


@dataclass(frozen=True, kw_only=True)
class FileResult:
    """The verdict on one file, or on one scene in memory."""

    path: str
    """As the user gave it."""
    faces: int | None = None
    """Triangles, each instance counted. `None` if the file could not be read and checked."""
    parts: int | None = None
    error: str | None = None
    """Why the file could not be checked, or which rules crashed on it."""
    findings: tuple[Finding, ...] = ()
    """Worst first, without those that the baseline accepts."""
    accepted: tuple[Finding, ...] = ()
    resolved: tuple[Resolved, ...] = ()
    skipped: tuple[Skip, ...] = ()
    dependencies: tuple[str, ...] = ()
    """The other files that reading it used or looked for, relative to its folder."""
    pictures: Mapping[Finding, str] = field(default_factory=dict, repr=False)
    """What the report's `illustrate` made, if it has one."""

    @property
    def status(self) -> Status:
        if self.faces is None:
            return "unreadable"
        faulty = any(finding.severity == "error" for finding in self.findings)
        return "failed" if faulty or self.error else "passed"


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The verdict on some files. It is true if they passed, and prints as the text report."""

    files: tuple[FileResult, ...]
    errors: tuple[str, ...] = ()
    """What went wrong with no one file: plugins that did not load."""
    unsupported: tuple[str, ...] = ()
    """Models in the folders, such as FBX files, that were left out for want of a reader."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.findings]

    @property
    def passed(self) -> bool:
        """Whether every rule ran on every file, and none found an error."""
        return not self.errors and all(file.status == "passed" for file in self.files)

    @property
    def summary(self) -> str:
        """One line, such as "1 file failed, 2 passed: 1 error, 4 warnings"."""
        statuses = Counter(file.status for file in self.files)
        severities = Counter(finding.severity for finding in self.findings)
        verdicts: list[str] = []
        for status in filter(statuses.get, _STATUSES):
            number = f"{statuses[status]:,}" if verdicts else counted(statuses[status], "file")
            verdicts.append(f"{number} {status}")
        faults = [counted(severities[each], each) for each in SEVERITIES if each in severities]
        faults += [counted(len(self.errors), "broken plugin")] if self.errors else []
        return ": ".join(filter(None, (", ".join(verdicts) or "No files", ", ".join(faults))))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return discovery.reports()["text"].render(ReportContext(result=self))

    def __repr__(self) -> str:
        faults = list(self.errors)
        for file in self.files:
            causes = [file.error] if file.error else []
            causes += [f"{f.rule}: {f.message}" for f in file.findings if f.severity == "error"]
            faults += [f"{file.path}: {'; '.join(causes)}"] if causes else []
        text = inert(". ".join([self.summary, *faults[:10]]))
        return f"<{text[:_REPR_LENGTH]}{'...' * (len(text) > _REPR_LENGTH)}>"


@dataclass(frozen=True, kw_only=True, eq=False)
class ClashResult:
    """The clashes between the parts of some files, loaded as one scene."""

    paths: Sequence[str]
    scene: Scene
    clashes: Sequence[Clash]
    """What `Scene.clashes` returned."""
    clearance: float = 0.0
    unreadable: Sequence[str] = ()
    """The files that were asked for, but are not among `paths`."""

    @property
    def faults(self) -> list[Clash]:
        """The clashes that do more than touch."""
        return [clash for clash in self.clashes if clash.kind != "touching"]

    @property
    def passed(self) -> bool:
        return not self.faults and not self.unreadable
