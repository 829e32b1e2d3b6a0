"""`--format` and `--output`, for the commands whose result goes through a report."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import check_output, emit, print_error, print_status, wants_color
from meshclash.cli.options import option
from meshclash.errors import ArgumentError, MeshclashError
from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from meshclash.plugins.report import Report, ReportContext
from meshclash.validation.spelling import unknown

if TYPE_CHECKING:
    from meshclash.plugins.motion_result import MotionResult
    from meshclash.plugins.results import CheckResult, ClashResult
    from meshclash.scene.note import Note

_MAX_WIDTH = 110


class PlainFormat(StrEnum):
    """The formats of the commands that use no report."""

    text = "text"
    json = "json"


PlainFormatOption = Annotated[PlainFormat, typer.Option("--format", "-f", help="How to print it.")]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        "-f",
        metavar="NAME",
        help="text, json, html, csv or another report that `meshclash plugins` lists. "
        "By default text, or what the extension of --output suggests.",
    ),
]
OutputsOption = Annotated[
    list[Path] | None,
    option("--output -o", "FILE", "Write the report here, not to stdout. Can be repeated."),
]


Formats = Mapping[Path | None, str]
"""The name of the format of each output. The output `None` is stdout."""


def choose_formats(
    name: str | None,
    outputs: Sequence[Path] | None,
    by_extension: Mapping[str, str],
    inputs: Sequence[str | Path],
) -> Formats:
    """Validate the outputs, and return the format of each. Call it before the work.

    `--format` decides for a single output, and among several for those with no known extension.
    """
    if not outputs:
        return {None: name or "text"}
    models = supported_extensions(discovery.readers())
    formats: dict[Path | None, str] = {}
    for output in outputs:
        check_output(output, inputs)
        if output.name.lower().endswith(models):
            raise ArgumentError(f"cannot write {output}: that is the name of a model")
        if any(other and other.resolve() == output.resolve() for other in formats):
            raise ArgumentError(f"--output names {output} twice")
        suggested = by_extension.get(output.suffix.lower())
        if output.suffix and not (name or suggested):
            raise ArgumentError(
                f"cannot tell the format of {output}: give --format, or a name that ends in "
                + ", ".join(by_extension)
            )
        formats[output] = (name or suggested if len(outputs) == 1 else suggested or name) or "text"
    return formats


def choose_reports(
    command: str, name: str | None, outputs: Sequence[Path] | None, inputs: Sequence[str | Path]
) -> Formats:
    """Return the report that the flags select for each output. Call it before the work."""
    reports = discovery.reports()
    if name is not None and name not in reports:
        raise unknown("format", name, reports)
    by_extension: dict[str, str] = {}
    for report in reports.values():
        if report.extension:
            by_extension.setdefault(report.extension, report.name)
    formats = choose_formats(name, outputs, by_extension, inputs)
    for chosen in formats.values():
        if command not in reports[chosen].commands:
            suitable = ", ".join(each.name for each in reports.values() if command in each.commands)
            raise ArgumentError(
                f"the {chosen} report cannot show the result of {command}; use {suitable}"
            )
    return formats


def publish(
    formats: Formats,
    result: CheckResult | ClashResult | MotionResult,
    inputs: Sequence[str | Path] = (),
    *,
    verbose: bool = False,
    touching: bool = False,
) -> None:
    """Render a result for each output. Nothing is written if one of them is an input."""
    for output in formats:
        check_output(output, inputs)
    for output, name in formats.items():
        width = terminal_width() if output is None else None
        context = ReportContext(
            result=result,
            color=wants_color(output),
            width=width,
            verbose=verbose,
            touching=touching,
        )
        emit(_rendered(discovery.reports()[name], context), output)


def _rendered(report: Report, context: ReportContext) -> str | bytes:
    try:
        text = report.render(context)
        if not isinstance(text, str | bytes):
            raise TypeError(f"render must return text or bytes, not {type(text).__name__}")
    except (Exception, SystemExit) as error:  # A plugin's report can raise anything.
        provider = discovery.installed().provider_of("reports", report.name)
        source = f"report {report.name!r} of plugin {provider and provider.name!r}"
        raise MeshclashError(f"{source} crashed: {type(error).__name__}: {error}") from error
    return text


def is_on_screen(formats: Formats) -> bool:
    """Return whether the text report goes to the terminal, so that stderr need not repeat it."""
    return formats.get(None) == "text" and sys.stdout.isatty() and sys.stderr.isatty()


def print_notes(notes: Iterable[Note], *, all_notes: bool) -> None:
    """Print the lossy notes to stderr as errors, and with `all_notes` the others too."""
    for note in notes:
        if note.lossy:
            print_error(note)
        elif all_notes:
            print_status(f"note: {note}")


def print_written(summary: str, outputs: Sequence[Path]) -> None:
    where = "The report is" if len(outputs) == 1 else "The reports are"
    print_status(f"{summary}. {where} in {', '.join(map(str, outputs))}")


def terminal_width() -> int | None:
    """Return the width to wrap at. Piped text is not wrapped, so that grep finds whole messages."""
    return min(shutil.get_terminal_size().columns, _MAX_WIDTH) if sys.stdout.isatty() else None
