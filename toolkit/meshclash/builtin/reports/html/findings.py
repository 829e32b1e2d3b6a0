"""The page of `meshclash check`."""

from collections.abc import Iterator, Mapping

from meshclash.builtin.reports._wording import caveats, describe_options, location, subject
from meshclash.builtin.reports.html.page import Heading
from meshclash.builtin.reports.html.table import Cell, Column, Row, Table
from meshclash.plugins import (
    CheckResult,
    FileResult,
    Finding,
    Rule,
    format_length,
    pluralize,
    unit_factor,
)

_TONES = {
    "not checked": "trouble",
    "error": "bad",
    "warning": "doubtful",
    "note": "plain",
    "resolved": "good",
    "accepted": "settled",
    "clean": "quiet",
}
_COLUMNS = (
    Column("Rule", "menu"),
    Column("File"),
    Column("Part", "part"),
    Column("Size", "number"),
    Column("Count", "number"),
)


def findings_page(result: CheckResult, rules: Mapping[str, Rule]) -> str:
    rows = [_plain_row("not checked", error) for error in result.errors]
    rows += [_finding_row(finding.severity, file, finding) for file, finding in result.ranked()]
    rows += [_finding_row("accepted", *listed) for listed in result.ranked(accepted=True)]
    rows += [row for file in result.files for row in _file_rows(file)]
    rows.sort(key=lambda row: list(_TONES).index(row.label))
    used = {finding.rule for file in result.files for finding in file.findings + file.accepted}
    table = Table(
        label_title="Severity",
        tones=_TONES,
        columns=_COLUMNS,
        rows=rows,
        rules=[rules[name] for name in sorted(used) if name in rules],
    )
    return table.render(_heading(result))


def _heading(result: CheckResult) -> Heading:
    faces = sum(file.faces or 0 for file in result.files)
    missing = [
        *result.errors,
        *(f"{file.path}: {file.error}" for file in result.files if file.error),
    ]
    missing += [
        f"{file.path}: {note.message}" for file in result.files for note in file.notes if note.lossy
    ]
    return Heading(
        command="check",
        passed=result.passed,
        headline=result.summary,
        extent=f"{pluralize(len(result.files), 'file')}, {pluralize(faces, 'face')}",
        options=describe_options(result),
        missing=missing,
        notes=caveats(result),
    )


def _file_rows(file: FileResult) -> Iterator[Row]:
    """Yield the rows about a file that are not findings."""
    if file.error:
        yield _plain_row("not checked", file.error, file.path)
    for resolved in file.resolved:
        message = f"{resolved.now:,} left of the {resolved.was:,} that the baseline accepts"
        yield _plain_row("resolved", message, file.path, resolved.rule, resolved.part or "")
    if not (file.error or file.findings or file.accepted):
        message = f"The file passed. Nothing was found in its {pluralize(file.faces or 0, 'face')}."
        yield _plain_row("clean", message, file.path)


def _plain_row(label: str, message: str, path: str = "", rule: str = "", part: str = "") -> Row:
    cells = Cell(rule), Cell(path), Cell(part), Cell(), Cell()
    return Row((label, path, rule, part), label, cells, message)


def _finding_row(label: str, file: FileResult, finding: Finding) -> Row:
    count = Cell(f"{finding.count:,}{'' if finding.complete else '+'}", finding.count)
    cells = Cell(finding.rule), Cell(file.path), Cell(subject(finding)), _size(finding, file), count
    review = ""
    if label == "accepted":
        review = f"The baseline accepts this {finding.severity}."
        review += " The file passed." if file.status == "passed" else ""
    return Row(
        key=(file.path, finding.rule, finding.kind, finding.subkind, finding.part, finding.other),
        label=label,
        cells=cells,
        message=finding.message + location(finding, file),
        remedy="" if review else finding.remedy,
        review=review,
        picture=file.pictures.get(finding, ""),
    )


def _size(finding: Finding, file: FileResult) -> Cell:
    """Show a size in the file's unit. It sorts in metres, as in `CheckResult.ranked`."""
    if finding.size is None:
        return Cell()
    metres = finding.size * unit_factor(file.units or "m", "m")
    return Cell(format_length(finding.size, file.units, file.display_units), metres)
