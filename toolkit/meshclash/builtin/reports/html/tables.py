"""The content of the HTML report. The template only lays it out and escapes it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import meshclash as mc
from meshclash.builtin.reports._clash_groups import (
    FACET_REMEDY,
    UNDECIDED,
    length,
    place,
    summarize,
    verdict,
)
from meshclash.builtin.reports._wording import caveats, location, subject
from meshclash.plugins import (
    CheckResult,
    ClashResult,
    FileResult,
    Finding,
    Rule,
    pluralize,
)

# These map each row label, worst first, to the CSS class that colours it.
_FINDING_TONES = {
    "not checked": "trouble",
    "error": "bad",
    "warning": "doubtful",
    "note": "plain",
    "resolved": "good",
    "accepted": "quiet",
    "clean": "quiet",
}
_CLASH_TONES = {
    "duplicate": "bad",
    "enclosed": "bad",
    "overlapping": "bad",
    "near": "doubtful",
    UNDECIDED: "trouble",
    "facets": "doubtful",
    "touching": "quiet",
}
_CLASH_WORDS = {
    "duplicate": ("The same surface is in the same place twice", "Delete one of the two."),
    "enclosed": ("One lies inside the other's material", "Make room for it, or move it out."),
    "overlapping": ("They run into each other", "Move them apart, or cut one back."),
    "near": ("They are closer than the clearance", "Move them apart."),
    UNDECIDED: ("They cannot be judged", ""),
    "facets": ("They overlap by no more than their round surfaces' facets,", FACET_REMEDY),
    "touching": ("They touch, within the tolerance", ""),
}


class Column(NamedTuple):
    title: str
    style: str = ""
    """A class in the style sheet. `number` sorts by `Cell.value`, and `menu` gets a filter."""


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None


class Row(NamedTuple):
    label: str
    cells: Sequence[Cell]
    message: str
    remedy: str = ""
    picture: str = ""
    repeats: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Table:
    command: str
    passed: bool
    headline: str
    extent: str
    label_title: str
    tones: Mapping[str, str]
    columns: Sequence[Column]
    rows: Sequence[Row]
    errors: Sequence[str] = ()
    notes: Sequence[str] = ()
    caveats: Sequence[str] = ()
    rules: Sequence[Rule] = ()

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows for each label, worst first. Repeats are included."""
        counts = Counter(row.label for row in self.rows for _ in (row, *row.repeats))
        return {label: counts[label] for label in self.tones if label in counts}

    @property
    def hidden_labels(self) -> set[str]:
        """The labels whose rows start hidden: those of the class "quiet", unless all are."""
        quiet = {label for label in self.counts if self.tones[label] == "quiet"}
        return quiet if len(quiet) < len(self.counts) else set()


def finding_table(result: CheckResult, rules: Mapping[str, Rule]) -> Table:
    rows = [Row("not checked", _cells("", None, ""), error) for error in result.errors]
    rows += [row for file in result.files for row in _file_rows(file)]
    rows.sort(key=lambda row: list(_FINDING_TONES).index(row.label))
    used = {finding.rule for file in result.files for finding in file.findings + file.accepted}
    faces = sum(file.faces or 0 for file in result.files)
    return Table(
        command="check",
        passed=result.passed,
        headline=result.summary,
        extent=f"{pluralize(len(result.files), 'file')}, {pluralize(faces, 'face')}",
        label_title="Severity",
        tones=_FINDING_TONES,
        columns=(
            Column("Rule", "menu"),
            Column("File"),
            Column("Part", "part"),
            Column("Count", "number"),
        ),
        rows=rows,
        caveats=caveats(result),
        rules=[rules[name] for name in sorted(used) if name in rules],
    )


def _file_rows(file: FileResult) -> Iterator[Row]:
    if file.error:
        yield Row("not checked", _cells(file.path, None, ""), file.error)
    for finding in file.findings:
        yield _finding_row(finding.severity, file, finding)
    for finding in file.accepted:
        yield _finding_row("accepted", file, finding)
    for resolved in file.resolved:
        message = f"{resolved.now:,} left of the {resolved.was:,} that the baseline accepts"
        yield Row("resolved", _cells(file.path, resolved.part, resolved.rule), message)
    if not (file.error or file.findings or file.accepted):
        message = f"Nothing found in {pluralize(file.faces or 0, 'face')}"
        yield Row("clean", _cells(file.path, None, ""), message)


def _finding_row(label: str, file: FileResult, finding: Finding) -> Row:
    count = Cell(f"{finding.count:,}{'' if finding.complete else '+'}", finding.count)
    cells = (Cell(finding.rule), Cell(file.path), Cell(subject(finding)), count)
    picture = file.pictures.get(finding, "")
    return Row(label, cells, finding.message + location(finding, file), finding.remedy, picture)


def _cells(path: str, part: str | None, rule: str) -> tuple[Cell, ...]:
    return Cell(rule), Cell(path), Cell(part or ""), Cell()


def clash_table(
    result: ClashResult, groups: Sequence[Sequence["mc.Clash"]], pictures: Sequence[str]
) -> Table:
    scene = result.scene
    touching = len(result.clashes) - len(result.faults)
    extent = [*result.paths, pluralize(len(result.scene), "part")]
    extent += [pluralize(touching, "touching pair")] if touching else []
    extent += [f"clearance {length(result.clearance, scene)}"] if result.clearance else []
    figures = [Column(title, "number") for title in ("Depth", "Gap", "Pairs")]
    return Table(
        command="collide",
        passed=result.passed,
        headline=summarize(result),
        extent=", ".join(extent),
        label_title="Kind",
        tones=_CLASH_TONES,
        columns=(Column("Part A", "first"), Column("Part B", "second"), *figures),
        rows=[_clash_row(*pair, scene) for pair in zip(groups, pictures)],
        errors=[
            *(f"Left out {path}, which cannot be read" for path in result.unreadable),
            *(str(note) for note in scene.notes if note.lossy),
        ],
        notes=[str(note) for note in scene.notes if not note.lossy],
    )


def _clash_row(group: Sequence["mc.Clash"], picture: str, scene: "mc.Scene") -> Row:
    worst, *others = group
    sizes = (float(worst.depth), float(worst.gap))
    lengths = [Cell(length(size, scene), size) if size else Cell() for size in sizes]
    cells = (Cell(worst.a), Cell(worst.b), *lengths, Cell(f"{len(group):,}", len(group)))
    label = "facets" if worst.faceted else verdict(worst)
    what, remedy = _CLASH_WORDS[label]
    message = f"{what} at {place(worst, scene)}"
    message += f". {worst.caveat}" if worst.caveat else ""
    repeats = [f"{clash.a} and {clash.b}" for clash in others]
    return Row(label, cells, message, remedy, picture, repeats)
