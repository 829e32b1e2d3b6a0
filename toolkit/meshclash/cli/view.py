"""`meshclash view`."""

import os
import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import ExitCode, check_output, print_error, print_status, progress
from meshclash.cli.loading import (
    LoadFlags,
    bare_length_notes,
    length_flag,
    refuse_folder,
    with_load_flags,
)
from meshclash.cli.options import option
from meshclash.cli.posing import ClipOption, JointOption, TimeOption, posed_by_flags
from meshclash.cli.reporting import print_notes
from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.editor import Editor, Viewport


ScreenshotOption = Annotated[
    Path | None, option("--screenshot", "OUT.png", "Write a picture and exit. Needs no display.")
]
SizeOption = Annotated[
    str, option("--size", "WxH", "The window or picture size; 1280x800 by default.")
]
PickOption = Annotated[
    tuple[int, int] | None, option("--pick", "X Y", "Click this pixel of the screenshot.")
]
OverlayOption = Annotated[
    list[str] | None,
    option(
        "--overlay",
        "NAME[:KEY=VALUE,...]",
        "Turn an overlay on, as in tree:depth=3, or off, as in no-outlines. Can be repeated.",
    ),
]


@with_load_flags
def view(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Models and scene files.")
    ] = None,
    screenshot: ScreenshotOption = None,
    size: SizeOption = "1280x800",
    overlay: OverlayOption = None,
    select: Annotated[
        list[str] | None, option("--select", "PART", "Select a part. Can be repeated.")
    ] = None,
    focus: Annotated[
        int | None,
        option("--focus", "N", "Look at the Nth clash or finding; 1 is the worst.", min=1),
    ] = None,
    pick: PickOption = None,
    tolerance: Annotated[
        str | None, option("--tolerance", "LENGTH", "The overlap that counts as touching.")
    ] = None,
    clearance: Annotated[
        str, option("--clearance", "LENGTH", "Also list the parts that are closer than this.")
    ] = "0",
    profile: Annotated[
        str | None,
        option("--profile", "NAME", "The rules to run: default, game, print or physics."),
    ] = None,
    up: Annotated[
        str | None, option("--up", "AXIS", "x, y or z; by default the format's usual one.")
    ] = None,
    section: Annotated[
        str | None,
        option(
            "--section",
            "AXIS[=POSITION]",
            "Cut across x, y or z, as in z=12mm. By default through the focus, or the middle.",
        ),
    ] = None,
    ortho: Annotated[bool, typer.Option("--ortho", help="Use an orthographic view.")] = False,
    joint: JointOption = None,
    clip: ClipOption = None,
    time: TimeOption = None,
    baseline: Annotated[
        Path | None,
        option("--baseline", "FILE", "The review's decisions; NAME.clashes.json by default."),
    ] = None,
    *,
    loading: LoadFlags,
) -> None:
    """Open models in the editor, or take a picture of them."""
    if screenshot and not files:
        raise ArgumentError("--screenshot needs a file to show")
    if pick and not screenshot:
        raise ArgumentError("--pick goes with --screenshot; in the window, just click")
    if up not in (None, "x", "y", "z"):
        raise ArgumentError(f"--up must be x, y or z, not {up!r}")
    axis, has_position, position = (section or "").partition("=")
    if section is not None and axis not in ("x", "y", "z"):
        raise ArgumentError(f"--section must be x, y or z, or like z=12mm, not {section!r}")
    refuse_folder(files or ())
    pixels = prepare(screenshot, size, files or ())
    from meshclash.editor import PointerEvent, Select
    from meshclash.files.units import parse_length
    from meshclash_viewers import open_editor

    with progress("Loading"):
        posed = partial(posed_by_flags, joints=joint, clip=clip, time=time)
        options = {"split": True, **loading}
        editor = open_editor(files or (), profile=profile, arrange=posed, **options)
    lengths = {"--tolerance": tolerance, "--clearance": clearance, "--section": position}
    print_notes(editor.scene.notes + bare_length_notes(editor.scene, lengths), all_notes=True)
    units = editor.scene.units
    allowed = None if tolerance is None else length_flag("--tolerance", tolerance, units)
    editor.set_limits(allowed, length_flag("--clearance", clearance, units))
    if baseline:
        editor.decisions.use_baseline(baseline)
    set_overlays(editor, overlay or ())
    editor.set_ortho(ortho)
    if up:
        editor.set_up(up)
    if screenshot:
        editor.resize(*pixels)
    if focus:
        _look_at(editor, focus)
    if section:
        editor.set_section(axis, parse_length(position, units) if has_position else None)
    if pick:
        editor.wait_until_idle()
        editor.send(PointerEvent("click", *pick))
    if select:
        editor.do(Select(select))
    present(editor, screenshot, pixels)


def prepare(screenshot: Path | None, size: str, inputs: Iterable[str] = ()) -> tuple[int, int]:
    """Check that a window or picture can be made, before any slow work. Return its pixel size."""
    from meshclash_viewers.showing import check_picture_name, check_size
    from meshclash_viewers.system import require_graphics

    if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", size)):
        raise ArgumentError(f"--size must be a width and a height, like 1280x800, not {size!r}")
    check_size(pixels := (int(match[1]), int(match[2])))
    if screenshot:
        check_picture_name(screenshot)
    check_output(screenshot, inputs)
    require_graphics(window=screenshot is None)
    return pixels


def set_overlays(editor: "Editor", choices: Iterable[str]) -> None:
    for choice in choices:
        name, _, settings = choice.partition(":")
        off = name.startswith("no-") and name not in editor.layers
        layer = editor.layers[name.removeprefix("no-") if off else name]
        layer.shown = not off
        for setting in filter(None, settings.split(",")):
            key, given, value = setting.partition("=")
            layer.settings[key] = value if given else "on"


def present(viewport: "Viewport", screenshot: Path | None, size: tuple[int, int]) -> None:
    """Open the window, or write the picture and exit: with 2 if there were problems."""
    import meshclash_viewers

    _silence_native_output()
    if screenshot is None:
        meshclash_viewers.show(viewport, size=size)
        return
    with progress("Drawing"):
        meshclash_viewers.screenshot(viewport, screenshot, size=size)
    for problem in viewport.problems:
        print_error(problem)
    print_status(f"The picture is in {screenshot}")
    raise typer.Exit(ExitCode.ERROR if viewport.problems else ExitCode.PASSED)


def _silence_native_output() -> None:
    """Discard what Open3D's renderer prints, which cannot be turned off. Python can still print."""
    sys.stdout.flush()
    if sys.stdout is sys.__stdout__:
        sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, errors="backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _look_at(editor: "Editor", number: int) -> None:
    with progress("Checking"):
        editor.wait_until_idle()
    issues = editor.review.issues
    if number > len(issues):
        raise ArgumentError(
            f"--focus is {number}, but the clashes and findings number {len(issues)}"
        )
    editor.look_at(issues[number - 1])
