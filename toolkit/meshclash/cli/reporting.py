"""`--format` and `--output`, for the commands whose result goes through a report."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import check_output, emit, wants_color
from meshclash.errors import ArgumentError, MeshclashError
from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from meshclash.plugins.report import Report, ReportContext
from meshclash.validation.spelling import unknown

if TYPE_CHECKING:
    from meshclash.plugins.results import CheckResult, ClashResult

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
        help="text, json, html or another report that `meshclash plugins` lists. "
        "By default text, or what the extension of --output suggests.",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write the report here, not to stdout."),
]


def choose_report(
    command: str, name: str | None, output: Path | None, inputs: Iterable[str | Path] = ()
) -> Report:
    """Return the report that the flags select, and validate `output`. Call it before the work."""
    check_output(output, inputs)
    models = supported_extensions(discovery.readers())
    if output is not None and output.name.lower().endswith(models):
        raise ArgumentError(f"cannot write {output}: that is the name of a model")
    reports = discovery.reports()
    if name is None:
        suffix = output.suffix.lower() if output else None
        name = next((r.name for r in reports.values() if suffix and r.extension == suffix), "text")
    if name not in reports:
        raise unknown("format", name, reports)
    if command not in reports[name].commands:
        suitable = ", ".join(each.name for each in reports.values() if command in each.commands)
        raise ArgumentError(
            f"the {name} report cannot show the result of {command}; use {suitable}"
        )
    return reports[name]


def publish(
    report: Report,
    result: CheckResult | ClashResult,
    output: Path | None,
    inputs: Iterable[str | Path] = (),
    *,
    verbose: bool = False,
    touching: bool = False,
) -> None:
    """Render a result, to stdout or to `output`."""
    width = terminal_width() if output is None else None
    context = ReportContext(
        result=result, color=wants_color(output), width=width, verbose=verbose, touching=touching
    )
    try:
        text = report.render(context)
        if not isinstance(text, str):
            raise TypeError(f"render must return text, not {type(text).__name__}")
    except (Exception, SystemExit) as error:  # A plugin's report can raise anything.
        provider = discovery.installed().provider_of("reports", report.name)
        source = f"report {report.name!r} of plugin {provider and provider.name!r}"
        raise MeshclashError(f"{source} crashed: {type(error).__name__}: {error}") from error
    emit(text, output, inputs)


def terminal_width() -> int | None:
    """Return the width to wrap at. Piped text is not wrapped, so that grep finds whole messages."""
    return min(shutil.get_terminal_size().columns, _MAX_WIDTH) if sys.stdout.isatty() else None
