"""`meshclash pick`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

import meshclash
from meshclash.cli.console import check_output, emit, progress, wants_color
from meshclash.cli.reporting import OutputOption, PlainFormat, PlainFormatOption
from meshclash.errors import ArgumentError
from meshclash.files.units import format_length
from meshclash.plugins.page import Page
from meshclash.plugins.text import coordinates

Vector = tuple[float, float, float]


def pick(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A model or a scene file.")],
    origin: Annotated[Vector, typer.Option(metavar="X Y Z", help="Where the ray starts.")],
    direction: Annotated[
        Vector, typer.Option(metavar="X Y Z", help="The ray's direction, of any nonzero length.")
    ],
    format: PlainFormatOption = PlainFormat.text,
    output: OutputOption = None,
) -> None:
    """Show what a ray hits first. Exits with 0 on a miss too."""
    if not all(map(math.isfinite, origin)):
        raise ArgumentError(f"--origin must be finite, not {origin}")
    if not all(map(math.isfinite, direction)) or not any(direction):
        raise ArgumentError(f"--direction must be finite and not zero, not {direction}")
    check_output(output, [file])
    with progress("Picking"):
        scene = meshclash.load(file)
        try:
            found = scene.pick(origin, direction)
        except ArgumentError as error:
            raise ArgumentError(f"{file}: {error}") from error
        hit = _fields(found, scene) if found.hit else None
    if format is PlainFormat.json:
        emit(json.dumps({"version": 1, "hit": hit}, allow_nan=False), output, [file])
    else:
        emit(_text(hit, math.hypot(*direction), scene.units, output), output, [file])


def _fields(found: Any, scene: "meshclash.Scene") -> dict[str, Any]:
    return {
        "part": found.part,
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
    hit: dict[str, Any] | None, direction_length: float, units: str | None, output: Path | None
) -> str:
    if hit is None:
        return "The ray hits nothing."
    page = Page(wants_color(output))
    side = "front" if hit["front"] else "back"
    page.line(
        "The ray hits ", (hit["part"], "bold"), f", on the {side} of face {hit['source_face']}."
    )
    rows = [
        ("t", f"{hit['t']:.6g}"),
        ("distance", format_length(hit["t"] * direction_length, units)),
    ]
    rows += [
        (name, coordinates(hit[name]))
        for name in ("point", "normal", "barycentric", "uv", "color")
        if hit[name] is not None
    ]
    page.table([[(name, "dim"), value] for name, value in rows], indent=2)
    return str(page)
