"""`meshclash collide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import meshclash
from meshclash.cli.console import ExitCode, check_output, print_error, print_status, progress
from meshclash.cli.options import RootOption, option
from meshclash.cli.reporting import (
    FormatOption,
    OutputOption,
    choose_report,
    publish,
)
from meshclash.errors import ArgumentError, LoadError
from meshclash.files.units import parse_length
from meshclash.plugins.text import pluralize

if TYPE_CHECKING:
    from meshclash.plugins.results import ClashResult


def collide(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Models or scene files, as one scene.")
    ],
    tolerance: Annotated[
        str | None,
        option(
            "--tolerance -t",
            "LENGTH",
            "An overlap or a gap up to this is touching: 0.1mm, or 0.1 in the model's unit. "
            "By default 1e-5 of the smaller part.",
        ),
    ] = None,
    clearance: Annotated[
        str, option("--clearance -c", "LENGTH", "Also list parts that are closer than this.")
    ] = "0",
    parts: Annotated[
        list[str] | None,
        option("--parts", "PATTERN", "Only pairs with a part like 'bolt*'. Repeatable."),
    ] = None,
    against: Annotated[
        list[str] | None,
        option("--against", "PATTERN", "Only pairs whose other part matches. Repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        option("--ignore", "A,B", "Leave out the pairs of two names or patterns. Repeatable."),
    ] = None,
    hull: Annotated[bool, option("--hull", None, "Test the parts' convex hulls.")] = False,
    touching: Annotated[
        bool, option("--touching", None, "List the pairs that only touch, too.")
    ] = False,
    verbose: Annotated[
        bool, option("--verbose -v", None, "List every pair, with no repeats grouped.")
    ] = False,
    export: Annotated[
        Path | None,
        option("--export", "OUT.glb", "Write the clashing parts and their curves for any viewer."),
    ] = None,
    root: RootOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """List the parts that overlap, enclose or duplicate each other, worst first.

    Exits with 1 if any pair does more than touch.
    """
    from meshclash.plugins.results import ClashResult

    report = choose_report("collide", format, output, files)
    check_output(export, files)
    if export is not None and export.suffix.lower() != ".glb":
        raise ArgumentError(f"--export writes a GLB file, so {export} must end in .glb")
    with progress("Looking for clashes"):
        scene, read = _load(files, root)
        touching_up_to = (
            None if tolerance is None else _parse_length("--tolerance", tolerance, scene.units)
        )
        min_gap = _parse_length("--clearance", clearance, scene.units)
        pairs = [_parse_pair(text, scene) for text in ignore or ()]
        clashes = scene.clashes(
            touching_up_to, min_gap, parts=parts, against=against, ignore=pairs, hull=hull
        )
    unread = [file for file in files if file not in read]
    result = ClashResult(
        paths=read, scene=scene, clashes=clashes, clearance=min_gap, unreadable=unread
    )
    if export is not None:
        _export(result, export)
    publish(report, result, output, files, verbose=verbose, touching=touching)
    code = ExitCode.PASSED if result.passed else ExitCode.FAILED
    raise typer.Exit(ExitCode.ERROR if unread else code)


def _load(files: list[str], root: str | None) -> tuple["meshclash.Scene", list[str]]:
    """Load the readable files as one scene, and return it with their paths."""
    from meshclash.files.combining import combine

    scenes, read = [], []
    for file in files:
        try:
            scenes.append(meshclash.load(file, root=root))
            read.append(file)
        except LoadError as error:
            print_error(error)
    if not scenes:
        raise typer.Exit(ExitCode.ERROR)
    return scenes[0] if len(scenes) == 1 else combine(scenes), read


def _parse_length(flag: str, text: str, units: str | None) -> float:
    try:
        length = parse_length(text, units)
    except ArgumentError as error:
        raise ArgumentError(f"{flag}: {error}") from None
    if length < 0:
        raise ArgumentError(f"{flag} must be 0 or more, not {text}")
    return length


def _parse_pair(text: str, scene: "meshclash.Scene") -> tuple[str, str]:
    """Split `A,B`. If there are several commas, choose the split that gives most part names."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ","]
    if not splits:
        raise ArgumentError(
            f"--ignore takes two names or patterns, as in 'pin*,plate', not {text!r}"
        )
    return max(splits, key=lambda pair: sum(name in scene for name in pair))


def _export(result: "ClashResult", path: Path) -> None:
    faults = result.faults
    names = {name for clash in faults for name in (clash.a, clash.b)}
    scene = result.scene.with_parts(part for part in result.scene if part.name in names)
    # Between duplicates, every edge would be an intersection curve.
    crossed = [clash for clash in faults if clash.kind != "duplicate"]
    meshclash.export_glb(scene, path, curves=[c for each in crossed for c in each.contacts.curves])
    print_status(f"Wrote {pluralize(len(scene), 'clashing part')} to {path}")
