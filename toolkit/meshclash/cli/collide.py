"""`meshclash collide`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import meshclash
from meshclash.cli.console import ExitCode, check_output, print_error, print_status, progress
from meshclash.cli.loading import LoadFlags, load_files, load_options, with_load_flags
from meshclash.cli.options import RootOption, option
from meshclash.cli.posing import ClipOption, JointOption, TimeOption, posed_by_flags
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
    parse_pair,
    search_of_flags,
)
from meshclash.errors import ArgumentError
from meshclash.plugins.text import pluralize

if TYPE_CHECKING:
    from meshclash.files.clash_baseline.document import ClashBaseline
    from meshclash.plugins.results import ClashResult


@with_load_flags
def collide(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Models or scene files, as one scene.")
    ],
    tolerance: ToleranceOption = None,
    clearance: ClearanceOption = "0",
    parts: PartsOption = None,
    against: AgainstOption = None,
    ignore: IgnoreOption = None,
    related: RelatedOption = False,
    hull: Annotated[bool, option("--hull", None, "Test the parts' convex hulls.")] = False,
    allow_facets: AllowFacetsOption = False,
    baseline: Annotated[
        Path | None, option("--baseline", "FILE", "Fail only on clashes that are new or worse.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        option("--accept", "A,B", "Add the clashes of two names or patterns to it. Repeatable."),
    ] = None,
    reason: Annotated[
        str | None, option("--reason", "TEXT", "Why the clashes are accepted.")
    ] = None,
    update_baseline: Annotated[
        bool, option("--update-baseline", None, "Accept every clash, and forget resolved ones.")
    ] = False,
    touching: Annotated[
        bool, option("--touching", None, "List the pairs that only touch, too.")
    ] = False,
    verbose: Annotated[
        bool, option("--verbose -v", None, "List every pair, with its volume and all its places.")
    ] = False,
    export: Annotated[
        Path | None,
        option("--export", "OUT.glb", "Write the clashing parts and their curves for any viewer."),
    ] = None,
    joint: JointOption = None,
    clip: ClipOption = None,
    time: TimeOption = None,
    root: RootOption = None,
    format: FormatOption = None,
    outputs: OutputsOption = None,
    *,
    loading: LoadFlags,
) -> None:
    """List the parts that overlap, enclose or duplicate each other, worst first.

    Exits with 1 if a pair that is not accepted does more than touch or cannot be judged, and with 2
    if a file or some of its geometry could not be read.
    """
    from meshclash.plugins.results import ClashResult

    formats = choose_reports("collide", format, outputs, files)
    check_output(export, files)
    if export is not None and export.suffix.lower() != ".glb":
        raise ArgumentError(f"--export writes a GLB file, so {export} must end in .glb")
    check_pairs("--accept", accept)
    check_pairs("--ignore", ignore)
    _check_review_flags(baseline, accept, reason, update_baseline)
    revises = bool(accept or update_baseline)
    known = _open_baseline(baseline, revises, [*(outputs or ()), export]) if baseline else None
    options = load_options(loading, split=True)
    with progress("Looking for clashes") as line:
        scene, read, unread = load_files(files, options, root, line)
        scene = posed_by_flags(scene, joint, clip, time)
        search = search_of_flags(scene, tolerance, clearance, parts, against, ignore, allow_facets)
        search = replace(search, hull=hull, related=related)
        clashes = replace(search, related=True).run(scene)
        result = ClashResult(
            paths=read,
            scene=scene,
            clashes=[clash for clash in clashes if related or not clash.related],
            related_left_out=0 if related else sum(c.related and not c.passes for c in clashes),
            clearance=search.clearance,
            unreadable=unread,
            _search=search,
            _loading=options,
            baseline=known,
        )
    if revises:
        result = _revise(result, accept, reason)
    if export is not None:
        _export(result, export)
    if not is_on_screen(formats):
        print_notes(scene.notes, all_notes=formats.get(None) not in ("text", "json", "html"))
    publish(formats, result, files, verbose=verbose, touching=touching)
    if outputs:
        print_written(result.summary, outputs)
    code = ExitCode.PASSED if result.passed else ExitCode.FAILED
    raise typer.Exit(code if result.complete else ExitCode.ERROR)


def _check_review_flags(
    baseline: Path | None, accept: list[str] | None, reason: str | None, update: bool
) -> None:
    if accept and update:
        raise ArgumentError("give --accept for some clashes or --update-baseline for all, not both")
    if (accept or update) and baseline is None:
        raise ArgumentError(
            f"{'--accept' if accept else '--update-baseline'} needs --baseline FILE"
        )
    if accept and not (reason and reason.strip()):
        raise ArgumentError("--accept needs --reason TEXT, which says why the clash is meant")
    if reason is not None and not (accept or update):
        raise ArgumentError("--reason goes with --accept or --update-baseline")


def _open_baseline(path: Path, revises: bool, outputs: list[Path | None]) -> "ClashBaseline":
    """Read the baseline before the work. A run that revises it may also start it."""
    from meshclash.files.clash_baseline.document import ClashBaseline

    for output in outputs:
        if output and output.resolve() == path.resolve():
            raise ArgumentError(f"cannot write {output}: it is the baseline")
    if revises and not path.exists():
        check_output(path, ())
        return ClashBaseline(path=path)
    return ClashBaseline.read(path)


def _revise(result: "ClashResult", accept: list[str] | None, reason: str | None) -> "ClashResult":
    """Write the next baseline, and return the result as that baseline judges it."""
    if not result.complete:
        print_error("the baseline was not changed, because not everything could be read")
        return result
    if accept:
        chosen = {clash: None for text in accept for clash in _clashes_between(text, result)}
        baseline = result.review.accepting(chosen, reason)
        done = f"Accepted {pluralize(len(chosen), 'clash')}"
    else:
        baseline = result.review.updated(reason)
        done = f"Accepted {pluralize(len(result.faults), 'clash')}"
        done += f" and dropped {len(result.resolved):,} resolved" if result.resolved else ""
    baseline.write()
    print_status(f"{done}. {baseline.path} holds {len(baseline.accepted):,}.")
    return replace(result, baseline=baseline)


def _clashes_between(text: str, result: "ClashResult") -> list["meshclash.Clash"]:
    from meshclash.files.clash_baseline.search import ClashSearch

    first, second = parse_pair("--accept", text, result.scene)
    for pattern in (first, second):
        if not result.scene.select(pattern):
            raise ArgumentError(f"--accept {text}: no part matches {pattern!r}")
    includes = ClashSearch(parts=[first], against=[second]).pair_filter(result.scene)
    clashes = [each for each in result.clashes if not each.passes and includes(each.a, each.b)]
    if not clashes:
        raise ArgumentError(f"--accept {text}: this run found no clash between them")
    return clashes


def _export(result: "ClashResult", path: Path) -> None:
    faults = result.faults
    names = {name for clash in faults for name in (clash.a, clash.b)}
    scene = result.scene.with_parts(part for part in result.scene if part.name in names)
    # Between duplicates, every edge would be an intersection curve.
    crossed = [clash for clash in faults if clash.kind != "duplicate"]
    meshclash.export_glb(scene, path, curves=[c for each in crossed for c in each.contacts.curves])
    print_status(f"Wrote {pluralize(len(scene), 'clashing part')} to {path}")
