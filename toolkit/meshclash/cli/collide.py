"""`meshclash collide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import meshclash
from meshclash.cli.clash_listing import as_json, as_text
from meshclash.cli.console import Status, check_output, complain, emit, progress, tell, wants_color
from meshclash.cli.reporting import (
    FormatOption,
    OutputOption,
    choose_report,
    publish,
    terminal_width,
)
from meshclash.errors import ArgumentError, LoadError
from meshclash.files.units import parse_length
from meshclash.plugins import discovery
from meshclash.plugins.page import Page
from meshclash.plugins.report import Report
from meshclash.plugins.text import counted

if TYPE_CHECKING:
    from meshclash.plugins.results import ClashResult

_OWN_FORMATS = "text", "json"


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(*flag.split(), metavar=metavar, help=help, show_default=False)


def collide(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Models or scene files, as one scene.")
    ],
    tolerance: Annotated[
        str | None,
        _option(
            "--tolerance -t",
            "LENGTH",
            "An overlap or a gap up to this is touching: 0.1mm, or 0.1 in the model's unit. "
            "By default 1e-5 of the smaller part.",
        ),
    ] = None,
    clearance: Annotated[
        str, _option("--clearance -c", "LENGTH", "Also list parts that are closer than this.")
    ] = "0",
    parts: Annotated[
        list[str] | None,
        _option("--parts", "PATTERN", "Only pairs with such a part, as in 'bolt*'. Repeatable."),
    ] = None,
    against: Annotated[
        list[str] | None,
        _option("--against", "PATTERN", "Only pairs whose other part is such. Repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        _option("--ignore", "A,B", "Leave out the pairs of two names or patterns. Repeatable."),
    ] = None,
    hull: Annotated[bool, _option("--hull", None, "Judge the parts' convex hulls.")] = False,
    touching: Annotated[
        bool, _option("--touching", None, "List the pairs that only touch, too.")
    ] = False,
    verbose: Annotated[
        bool, _option("--verbose -v", None, "List every pair, with no repeats grouped.")
    ] = False,
    export: Annotated[
        Path | None,
        _option("--export", "OUT.glb", "Write the clashing parts and their curves for any viewer."),
    ] = None,
    root: Annotated[
        str | None, _option("--root", "FOLDER", "Let models refer to any file under this folder.")
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """List the parts that overlap, enclose or duplicate each other, worst first.

    Exits with 1 if any pair does more than touch.
    """
    from meshclash.plugins.results import ClashResult

    report = _choose_report(format, output, files)
    check_output(export, files)
    if export is not None and export.suffix.lower() != ".glb":
        raise ArgumentError(f"--export writes a GLB file, so {export} must end in .glb")
    with progress("Looking for clashes"):
        scene, read = _load(files, root)
        limit = None if tolerance is None else _length("--tolerance", tolerance, scene.units)
        room = _length("--clearance", clearance, scene.units)
        pairs = [_pair(text, scene) for text in ignore or ()]
        clashes = scene.clashes(limit, room, parts=parts, against=against, ignore=pairs, hull=hull)
    unread = [file for file in files if file not in read]
    result = ClashResult(paths=read, scene=scene, clashes=clashes, clearance=room)
    if export is not None:
        _export(result, export)
    if report.name == "text":
        page = Page(wants_color(output), terminal_width() if output is None else None)
        emit(as_text(page, result, touching=touching, verbose=verbose), output, files)
    elif report.name == "json":
        emit(as_json(result, unread), output, files)
    else:
        publish(report, result, output, files, verbose=verbose)
    verdict = Status.PASSED if result.passed else Status.FAILED
    raise typer.Exit(Status.TROUBLE if unread else verdict)


def _choose_report(name: str | None, output: Path | None, files: list[str]) -> Report:
    """Text and JSON are laid out here, not by their reports, which know only `check`."""
    known, ending = discovery.reports(), output.suffix.lower() if output else ""
    if name is None:
        name = next((r.name for r in known.values() if ending and r.extension == ending), "text")
    able = [*_OWN_FORMATS, *(r.name for r in known.values() if "collide" in r.commands)]
    if name in known and name not in able:
        raise ArgumentError(f"the {name} report cannot show clashes; use {', '.join(able)}")
    return choose_report("check" if name in _OWN_FORMATS else "collide", name, output, files)


def _load(files: list[str], root: str | None) -> tuple["meshclash.Scene", list[str]]:
    """One scene of the files that can be read, and which those are."""
    from meshclash.files.combining import combine

    scenes, read = [], []
    for file in files:
        try:
            scenes.append(meshclash.load(file, root=root))
            read.append(file)
        except LoadError as error:
            complain(error)
    if not scenes:
        raise typer.Exit(Status.TROUBLE)
    return scenes[0] if len(scenes) == 1 else combine(scenes), read


def _length(flag: str, text: str, units: str | None) -> float:
    try:
        length = parse_length(text, units)
    except ArgumentError as error:
        raise ArgumentError(f"{flag}: {error}") from None
    if length < 0:
        raise ArgumentError(f"{flag} must be 0 or more, not {text}")
    return length


def _pair(text: str, scene: "meshclash.Scene") -> tuple[str, str]:
    """Split at the comma. Of several, take the one with the most parts' names beside it."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ","]
    if not splits:
        raise ArgumentError(
            f"--ignore takes two names or patterns, as in 'pin*,plate', not {text!r}"
        )
    return max(splits, key=lambda pair: sum(name in scene for name in pair))


def _export(result: "ClashResult", path: Path) -> None:
    faults = [clash for clash in result.clashes if clash.kind != "touching"]
    names = {name for clash in faults for name in (clash.a, clash.b)}
    scene = meshclash.Scene((p for p in result.scene if p.name in names), units=result.scene.units)
    crossed = [clash for clash in faults if clash.kind != "duplicate"]  # or every edge is a curve
    meshclash.export_glb(scene, path, curves=[c for each in crossed for c in each.contacts.curves])
    tell(f"Wrote {counted(len(scene), 'clashing part')} to {path}")
