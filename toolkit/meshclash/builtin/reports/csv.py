"""CSV for a spreadsheet: one row for each finding or clash, with lengths in the display unit."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from meshclash.builtin.reports._clash_groups import missing_geometry, verdict
from meshclash.builtin.reports._wording import describe_options
from meshclash.plugins import (
    CheckResult,
    ClashResult,
    ReportContext,
    escape_controls,
    unit_factor,
)

_FINDING_COLUMNS = (
    *("file", "status", "severity", "rule", "kind", "subkind", "part", "other", "instances"),
    *("count", "size", "x", "y", "z", "unit", "message", "remedy", "options"),
)
_CLASH_COLUMNS = (
    *("id", "status", "kind", "a", "b", "depth", "gap", "volume", "x", "y", "z", "unit"),
    *("faceted", "reason", "caveat", "path_a", "path_b", "options"),
)
_FORMULA_STARTS = ("=", "+", "-", "@")

_Row = dict[str, object]


class CsvReport:
    name = "csv"
    summary = "For a spreadsheet: one row for each finding or clash."
    extension = ".csv"
    commands = ("check", "collide")

    def render(self, context: ReportContext) -> str:
        result = context.result
        options = describe_options(result)
        if isinstance(result, ClashResult):
            return _table(_CLASH_COLUMNS, _clash_rows(result, context.touching), options)
        return _table(_FINDING_COLUMNS, _finding_rows(context.check), options)


def _table(columns: Sequence[str], rows: Iterable[_Row], options: str) -> str:
    stream = io.StringIO()
    stream.write(",".join(columns) + "\n")
    # Quoting all text keeps a name whole where a spreadsheet also splits at semicolons.
    writer = csv.DictWriter(stream, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in rows:
        writer.writerow({key: _cell(value) for key, value in {**row, "options": options}.items()})
    text = stream.getvalue()
    return text if text.isascii() else "\N{BOM}" + text  # Excel needs the mark to read UTF-8.


def _cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _finding_rows(result: CheckResult) -> Iterator[_Row]:
    for error in result.errors:
        yield {"status": "not checked", "severity": "error", "message": error}
    for file in result.files:
        if file.error:
            failure = {"status": "not checked", "severity": "error", "message": file.error}
            yield {"file": file.path, **failure}
    for status, listed in (("new", result.ranked()), ("accepted", result.ranked(accepted=True))):
        for file, finding in listed:
            unit = file.display_units or file.units
            factor = _factor(file.units, unit)
            yield {
                **{
                    name: value for name, value in vars(finding).items() if name in _FINDING_COLUMNS
                },
                **_coordinates(finding.point or (), factor),
                "file": file.path,
                "status": status,
                "instances": 1 + len(finding.instances),
                "size": _number(finding.size, factor),
                "unit": unit,
            }


def _clash_rows(result: ClashResult, touching: bool) -> Iterator[_Row]:
    scene = result.scene
    factor = _factor(scene.units, scene.display_units)
    for message in missing_geometry(result):
        yield {"status": "not checked", "caveat": message}
    touches = [clash for clash in result.clashes if touching and clash.passes]
    for clash in (*result.faults, *result.accepted, *touches):
        decision = result.review[clash]
        yield {
            "id": decision.id,
            "status": decision.status,
            "kind": verdict(clash),
            "a": clash.a,
            "b": clash.b,
            "depth": _number(clash.depth, factor),
            "gap": _number(clash.gap, factor),
            "volume": _number(clash.volume, factor**3),
            **_coordinates(clash.point.tolist(), factor),
            "unit": scene.display_units,
            "faceted": "yes" if clash.faceted else "no",
            "reason": decision.reason,
            "caveat": clash.caveat,
            "path_a": "/".join(scene[clash.a].path),
            "path_b": "/".join(scene[clash.b].path),
        }


def _factor(units: str | None, shown: str | None) -> float:
    return unit_factor(units, shown) if units and shown else 1.0


def _number(value: float | None, factor: float) -> float | None:
    return None if value is None else float(f"{value * factor:.6g}")


def _coordinates(point: Iterable[float], factor: float) -> _Row:
    """Keep twelve digits, which map coordinates need."""
    return {axis: float(f"{value * factor:.12g}") for axis, value in zip("xyz", point)}
