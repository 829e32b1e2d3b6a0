"""`meshclash demo`."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import progress
from meshclash.cli.view import PickOption, ScreenshotOption, SizeOption, prepare, present
from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.editor.controls import ControlValues


class Name(StrEnum):
    aabb = "aabb"
    triangles = "triangles"
    gjk = "gjk"
    primitives = "primitives"


def demo(
    name: Annotated[Name, typer.Argument(help="The demo to open.", show_default=False)],
    screenshot: ScreenshotOption = None,
    size: SizeOption = "1280x800",
    choices: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            "--overlay",
            metavar="NAME[=VALUE]",
            help="Set a control, as in drift, no-overlaps or boxes=2000. Can be repeated.",
            show_default=False,
        ),
    ] = None,
    pick: PickOption = None,
) -> None:
    """Play with the AABB tree, the triangle test, GJK or the primitive queries."""
    if pick and not screenshot:
        raise ArgumentError("--pick goes with --screenshot; in the window, just click")
    pixels = prepare(screenshot, size)
    from meshclash.editor import PointerEvent
    from meshclash_viewers.demos import DEMOS

    with progress("Preparing"):  # Compile now, so that the window does not freeze later.
        viewport = DEMOS[name]()
        set_controls(viewport.settings, choices or ())
        viewport.resize(*pixels)
        viewport.draw()
    if pick:
        viewport.send(PointerEvent("click", *pick))
    present(viewport, screenshot, pixels)


def set_controls(settings: "ControlValues", choices: Iterable[str]) -> None:
    for choice in choices:
        name, given, value = choice.partition("=")
        if given:
            settings[name] = value
        else:
            settings[name.removeprefix("no-")] = "off" if name.startswith("no-") else "on"
