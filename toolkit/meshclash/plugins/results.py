"""The results of `check` and `collide`, which reports receive and `meshclash.check` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from meshclash.files.clash_baseline.search import ClashSearch
from meshclash.files.options import LoadOptions
from meshclash.finding import SEVERITIES, Finding, by_importance
from meshclash.kernel.lazy import lazy
from meshclash.plugins.text import escape_controls, format_length, pluralize, unit_factor
from meshclash.scene.notebook import html_table

if TYPE_CHECKING:
    from meshclash.files.clash_baseline.document import Acceptance, ClashBaseline
    from meshclash.files.clash_baseline.review import ClashReview
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.note import Note
    from meshclash.scene.scene import Scene

Status = Literal["failed", "unreadable", "passed"]
_STATUSES: tuple[Status, ...] = ("failed", "unreadable", "passed")
_REPR_LENGTH = 230  # pytest cuts the middle out of a longer repr.


@dataclass(frozen=True)
class Skip:
    """A rule that could not be applied to some parts, and the reason."""

    rule: str
    reason: str
    parts: tuple[str, ...] = ()
    """The names of the parts. It is empty for a rule whose scope is the scene."""


class Resolved(NamedTuple):
    """A baseline entry whose count has fallen from `was` to `now`. It is gone if `now` is 0."""

    rule: str
    part: str | None
    was: int
    now: int


@dataclass(frozen=True, kw_only=True)
class FileResult:
    """The result of checking one file, or one scene in memory."""

    path: str
    """The path as the user wrote it."""
    faces: int | None = None
    """The number of triangles over all instances, or `None` if the file could not be checked."""
    parts: int | None = None
    error: str | None = None
    """Why the file could not be checked, or which rules crashed on it."""
    findings: tuple[Finding, ...] = ()
    """The findings that the baseline does not accept, worst first."""
    accepted: tuple[Finding, ...] = ()
    resolved: tuple[Resolved, ...] = ()
    skipped: tuple[Skip, ...] = ()
    dependencies: tuple[str, ...] = ()
    """The other files that the reader used or looked for, relative to this file's folder."""
    pictures: Mapping[Finding, str] = field(default_factory=dict, repr=False)
    """The picture of each finding, if the report is an `Illustrator`."""
    units: str | None = None
    """The unit of the findings' points, if it is known."""
    display_units: str | None = None
    """The unit in which to show lengths and places to people."""
    notes: tuple[Note, ...] = ()
    """What was assumed or left out, whether or not the rule `reader-note` ran."""
    _former_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """The names that a baseline may have for a part: its alias, and its name before a split."""
    _matches: Mapping[str, Collection[str]] = field(default_factory=dict, repr=False)
    """The parts that each pattern in the config's overrides selects."""
    _sketch: str = field(default="", repr=False)
    """A digest of the vertices, by which a baseline knows a file with findings after a move."""
    moved_from: str | None = None
    """The name that the baseline has for this file, if the file was moved or renamed."""

    @property
    def status(self) -> Status:
        if self.faces is None:
            return "unreadable"
        faulty = any(finding.severity == "error" for finding in self.findings)
        return "failed" if faulty or self.error else "passed"


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The result of a check. It is true if all files passed, and prints as the text report."""

    files: tuple[FileResult, ...]
    errors: tuple[str, ...] = ()
    """Errors that belong to no file, which are plugins that did not load."""
    unsupported: tuple[str, ...] = ()
    """Models in the checked folders that were left out because no reader supports them."""
    options: Mapping[str, object] = field(default_factory=dict, compare=False)
    """The flags and config files that the run was given, as plain data."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.findings]

    def ranked(self, *, accepted: bool = False) -> list[tuple[FileResult, Finding]]:
        """Return the findings, or the accepted ones, with their files: worst and largest first.

        Sizes are compared in metres. A file that states no unit counts as being in metres.
        """

        def importance(listed: tuple[FileResult, Finding]) -> tuple[int, float]:
            severity, size = by_importance(listed[1])
            return severity, size * unit_factor(listed[0].units or "m", "m")

        own = ((file, file.accepted if accepted else file.findings) for file in self.files)
        return sorted(((file, each) for file, found in own for each in found), key=importance)

    @property
    def passed(self) -> bool:
        """Whether every rule ran on every file, and none found an error."""
        return not self.errors and all(file.status == "passed" for file in self.files)

    @property
    def summary(self) -> str:
        """One line, such as "1 file failed, 2 passed: 1 error, 4 warnings"."""
        statuses = Counter(file.status for file in self.files)
        severities = Counter(finding.severity for finding in self.findings)
        outcomes: list[str] = []
        for status in filter(statuses.get, _STATUSES):
            number = f"{statuses[status]:,}" if outcomes else pluralize(statuses[status], "file")
            outcomes.append(f"{number} {status}")
        faults = [pluralize(severities[each], each) for each in SEVERITIES if each in severities]
        faults += [pluralize(len(self.errors), "broken plugin")] if self.errors else []
        return ": ".join(filter(None, (", ".join(outcomes) or "No files", ", ".join(faults))))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        # Both modules import this one. tests/test_imports.py lists this exception.
        from meshclash.plugins import discovery
        from meshclash.plugins.report import ReportContext

        return str(discovery.reports()["text"].render(ReportContext(result=self)))

    def __repr__(self) -> str:
        faults = list(self.errors)
        for file in self.files:
            causes = [file.error] if file.error else []
            causes += [f"{f.rule}: {f.message}" for f in file.findings if f.severity == "error"]
            faults += [f"{file.path}: {'; '.join(causes)}"] if causes else []
        text = escape_controls(". ".join([self.summary, *faults[:10]]))
        return f"<{text[:_REPR_LENGTH]}{'...' * (len(text) > _REPR_LENGTH)}>"

    def _repr_html_(self) -> str:
        ranked = self.ranked()
        rows = ((f.severity, f.rule, file.path, f.part or "", f.message) for file, f in ranked)
        errors = [*self.errors, *(f"{f.path}: {f.error}" for f in self.files if f.error)]
        titles = "severity", "rule", "file", "part", "message"
        return html_table(self.summary, titles, rows, len(ranked), errors)


@dataclass(frozen=True, kw_only=True, eq=False)
class ClashResult:
    """The clashes between the parts of some files, loaded as one scene."""

    paths: Sequence[str]
    scene: Scene
    clashes: Sequence[Clash]
    """The clashes as `Scene.clashes` returned them."""
    clearance: float = 0.0
    unreadable: Sequence[str] = ()
    """The files that could not be read. They are not among `paths`."""
    related_left_out: int = 0
    """How many pairs would fail, but are left out because their file says they belong together."""
    baseline: ClashBaseline | None = None
    _search: ClashSearch | None = None
    _loading: LoadOptions | None = None

    @lazy
    def review(self) -> ClashReview:
        """The comparison with the baseline. `review[clash]` has `id`, `status` and `reason`."""
        from meshclash.files.clash_baseline.review import ClashReview

        return ClashReview(
            self.scene, self.clashes, self.baseline, self._full_search, complete=self.complete
        )

    @property
    def faults(self) -> list[Clash]:
        """The clashes that fail, which are the new ones and the worse ones."""
        return [clash for clash in self.clashes if self.review[clash].status in ("new", "worse")]

    @property
    def accepted(self) -> list[Clash]:
        return [clash for clash in self.clashes if self.review[clash].status == "accepted"]

    @property
    def resolved(self) -> list[Acceptance]:
        """The baseline's entries for the pairs that have stopped clashing."""
        return self.review.resolved

    @property
    def options(self) -> Mapping[str, object]:
        """The options of the search and of loading, and the baseline's path, as plain data."""
        loading = asdict(self._loading) if self._loading else {}
        baseline = str(self.baseline.path) if self.baseline else None
        return {**asdict(self._full_search), "baseline": baseline, **loading}

    @property
    def _full_search(self) -> ClashSearch:
        return self._search or ClashSearch(clearance=self.clearance)

    @property
    def complete(self) -> bool:
        """Whether every file was read, and none has lost geometry."""
        return not self.unreadable and not any(note.lossy for note in self.scene.notes)

    @property
    def passed(self) -> bool:
        return self.complete and not self.faults

    @property
    def summary(self) -> str:
        """One line, such as "Failed: 2 clashes, 1 accepted"."""
        counts = [pluralize(len(self.faults), "clash")]
        counts += [f"{len(self.accepted):,} accepted"] if self.accepted else []
        counts += [] if self.complete else ["and not everything could be read"]
        return f"{'Passed' if self.passed else 'Failed'}: {', '.join(counts)}"

    def _repr_html_(self) -> str:
        def length(value: float) -> str:
            return format_length(value, self.scene.units, self.scene.display_units) if value else ""

        listed = self.faults + self.accepted
        rows = (
            (
                decision.status,
                c.kind,
                length(c.depth),
                length(c.gap),
                c.a,
                c.b,
                decision.reason or "",
            )
            for c, decision in zip(listed, map(self.review.__getitem__, listed))
        )
        notes = [*(f"{path} cannot be read" for path in self.unreadable), *self.scene.notes]
        titles = "status", "kind", "depth", "gap", "a", "b", "reason"
        return html_table(self.summary, titles, rows, len(listed), notes)
