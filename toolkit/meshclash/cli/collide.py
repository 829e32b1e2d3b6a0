"""`meshclash collide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import meshclash
from meshclash.cli.console import ExitCode, check_output, print_status, progress
from meshclash.cli.loading import LoadFlags, length_flag, load_files, load_options, with_load_flags
from meshclash.cli.options import RootOption, option
from meshclash.cli.reporting import (
    FormatOption,
    OutputsOption,
    choose_reports,
    is_on_screen,
    print_notes,
    publish,
)
from meshclash.errors import ArgumentError
from meshclash.plugins.text import pluralize

if TYPE_CHECKING:
    from meshclash.plugins.results import ClashResult


@with_load_flags
def collide(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Models or scene files, as one scene.")
    ],
    tolerance: Annotated[
        str | None,
        option(
            "--tolerance -t",
            "LENGTH",
            "An overlap or a gap up to this is touching: 0.1mm, or 0.1 in the scene's unit. "
            "By default 1e-5 of the smaller part.",
        ),
    ] = None,
    clearance: Annotated[
        str, option("--clearance -c", "LENGTH", "Also list parts that are closer than this.")
    ] = "0",
    parts: Annotated[
        list[str] | None,
        option("--parts", "PATTERN", "Only pairs with a part or group like 'bolt*'. Repeatable."),
    ] = None,
    against: Annotated[
        list[str] | None,
        option("--against", "PATTERN", "Only pairs whose other part matches. Repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        option("--ignore", "A,B", "Leave out the pairs of two names or patterns. Repeatable."),
    ] = None,
    related: Annotated[
        bool,
        option("--related", None, "Also list pairs that their file says belong together."),
    ] = False,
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
    outputs: OutputsOption = None,
    *,
    loading: LoadFlags,
) -> None:
    """List the parts that overlap, enclose or duplicate each other, worst first.

    Exits with 1 if any pair does more than touch or cannot be judged, and with 2 if a file or some
    of its geometry could not be read.
    """
    from meshclash.plugins.results import ClashResult

    formats = choose_reports("collide", format, outputs, files)
    check_output(export, files)
    if export is not None and export.suffix.lower() != ".glb":
        raise ArgumentError(f"--export writes a GLB file, so {export} must end in .glb")
    with progress("Looking for clashes"):
        scene, read, unread = load_files(files, load_options(loading, split=True), root)
        touching_up_to = (
            None if tolerance is None else length_flag("--tolerance", tolerance, scene.units)
        )
        min_gap = length_flag("--clearance", clearance, scene.units)
        pairs = [_parse_pair(text, scene) for text in ignore or ()]
        clashes = scene.clashes(
            touching_up_to,
            min_gap,
            parts=parts,
            against=against,
            ignore=pairs,
            hull=hull,
            related=True,
        )
    result = ClashResult(
        paths=read,
        scene=scene,
        clashes=[clash for clash in clashes if related or not clash.related],
        related_left_out=0 if related else sum(c.related and not c.passes for c in clashes),
        clearance=min_gap,
        unreadable=unread,
    )
    if export is not None:
        _export(result, export)
    if not is_on_screen(formats):
        print_notes(scene.notes, all_notes=bool(outputs))
    publish(formats, result, files, verbose=verbose, touching=touching)
    code = ExitCode.PASSED if result.passed else ExitCode.FAILED
    raise typer.Exit(code if result.complete else ExitCode.ERROR)


def _parse_pair(text: str, scene: "meshclash.Scene") -> tuple[str, str]:
    """Split `A,B`. If there are several commas, choose the split that gives most matches."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ","]
    if not splits:
        raise ArgumentError(
            f"--ignore takes two names or patterns, as in 'pin*,plate', not {text!r}"
        )
    return max(splits, key=lambda pair: sum(bool(scene.select(name)) for name in pair))


def _export(result: "ClashResult", path: Path) -> None:
    faults = result.faults
    names = {name for clash in faults for name in (clash.a, clash.b)}
    scene = result.scene.with_parts(part for part in result.scene if part.name in names)
    # Between duplicates, every edge would be an intersection curve.
    crossed = [clash for clash in faults if clash.kind != "duplicate"]
    meshclash.export_glb(scene, path, curves=[c for each in crossed for c in each.contacts.curves])
    print_status(f"Wrote {pluralize(len(scene), 'clashing part')} to {path}")
