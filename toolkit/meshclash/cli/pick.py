"""`meshclash pick`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import meshclash
from meshclash.cli.console import ExitCode, emit, progress, wants_color
from meshclash.cli.loading import (
    LoadFlags,
    bare_length_notes,
    load_files,
    load_options,
    with_load_flags,
)
from meshclash.cli.options import RootOption, option
from meshclash.cli.posing import ClipOption, JointOption, TimeOption, blaming, posed_by_flags
from meshclash.cli.reporting import (
    OutputsOption,
    PlainFormat,
    choose_formats,
    is_on_screen,
    print_notes,
)
from meshclash.errors import ArgumentError
from meshclash.files.units import (
    format_length,
    format_point,
    parse_length,
    unit_in,
    with_shared_unit,
)
from meshclash.plugins.page import Page
from meshclash.plugins.text import coordinates

Vector = tuple[float, float, float]


@with_load_flags
def pick(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A model or a scene file.")],
    origin: Annotated[
        tuple[str, str, str],
        option("--origin", "X Y Z", "Where the ray starts: 0 0 90mm, or in the scene's unit."),
    ],
    direction: Annotated[
        Vector, typer.Option(metavar="X Y Z", help="The ray's direction, of any nonzero length.")
    ],
    format: Annotated[
        PlainFormat | None,
        option("--format -f", None, "By default text, or what the extension of --output suggests."),
    ] = None,
    outputs: OutputsOption = None,
    joint: JointOption = None,
    clip: ClipOption = None,
    time: TimeOption = None,
    root: RootOption = None,
    *,
    loading: LoadFlags,
) -> None:
    """Show what a ray hits first.

    Exits with 0 on a miss too, and with 2 if some of the file's geometry could not be read.
    """
    if None in map(unit_in, origin):
        raise ArgumentError(f"--origin must be finite lengths, not {' '.join(origin)}")
    if not all(map(math.isfinite, direction)) or not any(direction):
        raise ArgumentError(f"--direction must be finite and not zero, not {direction}")
    formats = choose_formats(format, outputs, {".txt": "text", ".json": "json"}, [file])
    with progress("Picking") as line:
        scene = load_files([file], load_options(loading), root, line).scene
        scene = posed_by_flags(scene, joint, clip, time)
        with blaming("--origin"):
            start = [parse_length(text, scene.units) for text in with_shared_unit(origin)]
        try:
            found = scene.pick(start, direction)
        except ArgumentError as error:
            raise ArgumentError(f"{file}: {error}") from error
        hit = _fields(found, scene) if found.hit else None
    if hit is None and not any(map(unit_in, origin)):
        scene.notes += bare_length_notes(scene, {"--origin": f"{max(start, key=abs):g}"})
    if not is_on_screen(formats):
        print_notes(scene.notes, all_notes=bool(outputs))
    for output, name in formats.items():
        text = _json(hit, scene) if name == "json" else _text(hit, direction, scene, output)
        emit(text, output)
    raise typer.Exit(ExitCode.ERROR if any(n.lossy for n in scene.notes) else ExitCode.PASSED)


def _json(hit: dict[str, Any] | None, scene: "meshclash.Scene") -> str:
    fields = {
        "version": 1,
        "hit": hit,
        "units": scene.units,
        "display_units": scene.display_units,
        "notes": [asdict(note) for note in scene.notes],
    }
    return json.dumps(fields, allow_nan=False).replace("##", "#\\u0023")  # as in the JSON report


def _fields(found: Any, scene: "meshclash.Scene") -> dict[str, Any]:
    return {
        "part": found.part,
        "path": scene[found.part].path,
        "face": int(found.face),
        "source_face": int(scene[found.part].mesh.source_face[found.face]),
        "front": bool(found.front),
        "t": float(found.t),
        **{
            name: _finite(getattr(found, name))
            for name in ("point", "normal", "barycentric", "uv", "shading_normal", "color")
        },
    }


def _finite(vector: Any) -> list[float] | None:
    """Return a vector as a list, or `None` if the mesh lacks the attribute."""
    return vector.tolist() if vector is not None and all(map(math.isfinite, vector)) else None


def _text(
    hit: dict[str, Any] | None, direction: Vector, scene: "meshclash.Scene", output: Path | None
) -> str:
    page = Page(wants_color(output))
    for note in scene.notes:
        page.line(("error: ", "bold red") if note.lossy else ("note: ", "bold cyan"), str(note))
    if hit is None:
        page.line("The ray hits nothing.")
        return str(page)
    side = "front" if hit["front"] else "back"
    page.line(
        "The ray hits ", (hit["part"], "bold"), f", on the {side} of face {hit['source_face']}."
    )
    units = scene.units, scene.display_units
    rows = [
        ("t", f"{hit['t']:.6g}"),
        ("distance", format_length(hit["t"] * math.hypot(*direction), *units)),
        ("point", format_point(hit["point"], *units)),
    ]
    rows += [
        (name, coordinates(hit[name]))
        for name in ("normal", "barycentric", "uv", "color")
        if hit[name] is not None
    ]
    page.table([[(name, "dim"), value] for name, value in rows], indent=2)
    return str(page)
