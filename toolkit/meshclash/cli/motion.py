"""`meshclash motion`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import ExitCode, progress
from meshclash.cli.loading import LoadFlags, load_files, load_options, with_load_flags
from meshclash.cli.options import RootOption, option
from meshclash.cli.posing import posed_by_flags, without_limit_warnings
from meshclash.cli.reporting import (
    FormatOption,
    OutputsOption,
    choose_reports,
    is_on_screen,
    print_notes,
    print_written,
    publish,
)
from meshclash.cli.searching import (
    AgainstOption,
    AllowFacetsOption,
    ClearanceOption,
    IgnoreOption,
    PartsOption,
    RelatedOption,
    ToleranceOption,
    check_pairs,
    search_of_flags,
)
from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_SAMPLES = 10_000
_RATE = 30.0
_REQUIRED = {"--hinge": ("--point", "--axis", "--range"), "--slide": ("--axis", "--range")}
_OWNERS = {
    "--point": ("--hinge", "--slide"),
    "--axis": ("--hinge", "--slide"),
    "--range": ("--hinge", "--slide"),
    "--rate": ("--clip",),
    "--samples": ("--matrix",),
}


@with_load_flags
def motion(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Models or scene files, as one scene.")
    ],
    joint: Annotated[
        list[str] | None,
        option(
            "--joint",
            "NAME=FROM:TO",
            "Move a joint, as in elbow=0:90deg. NAME alone takes it through its limits, and "
            "NAME=VALUE holds it. Repeatable; the joints move together.",
        ),
    ] = None,
    path: Annotated[
        str | None,
        option("--path", "FILE.csv", "Follow straight lines between rows of joints' values."),
    ] = None,
    clip: Annotated[str | None, option("--clip", "NAME", "Play an animation clip.")] = None,
    rate: Annotated[
        float | None,
        option("--rate", "N", "The least number of frames to judge in a second; 30 by default."),
    ] = None,
    hinge: Annotated[
        list[str] | None,
        option("--hinge", "PART", "Turn parts about --axis through --point. Repeatable."),
    ] = None,
    slide: Annotated[
        list[str] | None, option("--slide", "PART", "Slide parts along --axis. Repeatable.")
    ] = None,
    point: Annotated[
        tuple[str, str, str] | None,
        option("--point", "X Y Z", "A point on the hinge: 10mm 0 25mm, or in the scene's unit."),
    ] = None,
    axis: Annotated[
        tuple[float, float, float] | None,
        option("--axis", "X Y Z", "The direction of the slide, or of the right-handed hinge."),
    ] = None,
    range: Annotated[
        str | None, option("--range", "FROM:TO", "How far they move: 0:120deg, or 0:40mm.")
    ] = None,
    matrix: Annotated[
        bool,
        option("--matrix", None, "Classify a robot's pairs of links. -o NAME.srdf saves them."),
    ] = False,
    samples: Annotated[
        int | None,
        option("--samples", "N", "The configurations for --matrix; 10,000 by default.", min=1),
    ] = None,
    tolerance: ToleranceOption = None,
    clearance: ClearanceOption = "0",
    parts: PartsOption = None,
    against: AgainstOption = None,
    ignore: IgnoreOption = None,
    related: RelatedOption = False,
    allow_facets: AllowFacetsOption = False,
    root: RootOption = None,
    format: FormatOption = None,
    outputs: OutputsOption = None,
    *,
    loading: LoadFlags,
) -> None:
    """Prove that moving parts stay clear of each other, or find their first contact.

    Exits with 1 if parts come into contact, come closer than --clearance or overlap, and with 2 if
    a file or some of its geometry could not be read.
    """
    ways = {"--hinge": hinge, "--slide": slide, "--path": path, "--clip": clip}
    settings = {"--point": point, "--axis": axis, "--range": range, "--rate": rate}
    check_pairs("--ignore", ignore)
    way = _chosen_way({**ways, "--matrix": matrix or None}, {**settings, "--samples": samples})
    if matrix:
        unused = joint, tolerance, clearance != "0", parts, against, ignore, related, allow_facets
        if any(unused):
            raise ArgumentError("--matrix tries every joint and pair; it takes only --samples")
        return _run_matrix(files, samples or _SAMPLES, root, format, outputs or (), loading)
    if format is None and any(each.suffix.lower() == ".srdf" for each in outputs or ()):
        raise ArgumentError("an SRDF file holds the collision matrix, so it needs --matrix")

    from meshclash.cli.motion_flags import NewJoint, path_of_flags
    from meshclash.validation.motion.clip_check import check_clip
    from meshclash.validation.motion.path_check import check_path

    inputs = [*files, *filter(None, [path])]
    formats = choose_reports("motion", format, outputs, inputs)
    options = load_options(loading, split=True)
    with progress("Following the motion") as line, without_limit_warnings():
        scene, read, unread = load_files(files, options, root, line)
        search = search_of_flags(scene, tolerance, clearance, parts, against, ignore, allow_facets)
        search = replace(search, related=related)
        if not (joint or way):
            raise _no_motion(scene)
        if clip is not None:
            if ranged := [each for each in joint or () if ":" in each.rpartition("=")[2]]:
                raise ArgumentError(f"with --clip, --joint takes one value, not {ranged[0]}")
            held = posed_by_flags(scene, joint, None, None)
            result = check_clip(held, clip, search, _RATE if rate is None else rate, line.describe)
        else:
            name, moved = ("hinge", hinge) if hinge else ("slide", slide)
            new = NewJoint(name, moved, point, axis, range or "") if moved and axis else None
            result = check_path(path_of_flags(scene, joint or (), new, path), search)
        result = replace(result, paths=read, unreadable=unread, _loading=options)
    if not is_on_screen(formats):
        shown = formats.get(None) in ("text", "json", "html")
        print_notes(result.scene.notes, all_notes=not shown)
    with without_limit_warnings():
        publish(formats, result, inputs)
    if outputs:
        print_written(result.summary, outputs)
    code = ExitCode.PASSED if result.passed else ExitCode.FAILED
    raise typer.Exit(code if result.complete else ExitCode.ERROR)


def _chosen_way(ways: Mapping[str, object], settings: Mapping[str, object]) -> str | None:
    """Return the flag that says what moves, if any. Refuse settings that do not suit it."""
    given = [flag for flag, value in ways.items() if value is not None]
    if len(given) > 1:
        raise ArgumentError(f"give {given[0]} or {given[1]}, not both")
    way = next(iter(given), None)
    for flag, value in settings.items():
        if value is not None and way not in _OWNERS[flag]:
            raise ArgumentError(f"{flag} goes with {' or '.join(_OWNERS[flag])}")
    if missing := [flag for flag in _REQUIRED.get(way or "", ()) if settings[flag] is None]:
        raise ArgumentError(f"{way} needs {' and '.join(missing)}")
    return way


def _no_motion(scene: "Scene") -> ArgumentError:
    """Return the error that lists the ways in which this scene can move."""
    ways = ["--hinge PART --point X Y Z --axis X Y Z --range 0:90deg", "--slide"]
    if scene.joints:
        ways = [f"--joint NAME=FROM:TO for any of {', '.join(scene.joints)}", "--path", "--matrix"]
    if scene.clips:
        ways.insert(0, f"--clip and one of {', '.join(scene.clips)}")
    return ArgumentError(f"say what moves, with {'; or '.join(ways)}")


def _run_matrix(
    files: Sequence[str],
    samples: int,
    root: str | None,
    format: str | None,
    outputs: Sequence[Path],
    loading: LoadFlags,
) -> None:
    from meshclash.cli.motion_matrix import matrix_formats, publish_matrix
    from meshclash.validation.motion.matrix import collision_matrix

    formats = matrix_formats(format, outputs, files)
    with progress("Sampling") as line:
        scene, _, unread = load_files(files, load_options(loading), root, line)
        print_notes(scene.notes, all_notes=True)
        if unread or any(note.lossy for note in scene.notes):
            raise ArgumentError("no matrix was made, because not everything could be read")
        entries = collision_matrix(scene, samples, line.describe)
    publish_matrix(formats, scene, entries, samples)
