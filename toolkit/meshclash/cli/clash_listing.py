"""The clashes of `meshclash collide` as a table, and as JSON."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from meshclash.files.units import format_length
from meshclash.plugins.page import Page, Piece
from meshclash.plugins.text import coordinates, counted

if TYPE_CHECKING:
    from meshclash.plugins.results import ClashResult
    from meshclash.scene.clash import Clash
    from meshclash.scene.scene import Scene

VERSION = 1

_STYLES = {
    "duplicate": "bold red",
    "enclosed": "bold red",
    "overlapping": "bold red",
    "near": "bold yellow",
    "touching": "dim",
}
_REMEDIES = {
    "duplicate": "the same surface is in the same place twice. Delete one of the two.",
    "enclosed": "one part lies inside the other's material. Make room for it, or move it out.",
    "overlapping": "move the parts apart or cut one back; --ignore leaves out a fit that is meant.",
    "near": "the gap is under the clearance. Move the parts apart.",
}
_ALIKE = 0.8  # repeats of a clash are at least this share of the largest's size


def as_json(result: ClashResult) -> str:
    """Every clash, one to a line. Lengths are in `units`."""
    head = {
        "version": VERSION,
        "passed": result.passed,
        "units": result.scene.units,
        "clearance": result.clearance,
        "parts": [part.name for part in result.scene],
    }
    lines = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    rows = ",".join(f"\n    {json.dumps(_fields(c), allow_nan=False)}" for c in result.clashes)
    return f'{{\n{lines}  "clashes": [{rows}\n  ]\n}}'


def as_text(page: Page, result: ClashResult, *, touching: bool, verbose: bool) -> str:
    scene = result.scene
    page.line((", ".join(result.paths), "bold"), (f"  {counted(len(scene), 'part')}", "dim"))
    listed = [clash for clash in result.clashes if touching or clash.kind != "touching"]
    groups = [[clash] for clash in listed] if verbose else _repeats(listed, scene)
    if groups:
        page.gap()
        page.table(_rows(groups, scene.units), indent=2)
    page.gap()
    kinds = Counter(clash.kind for clash in result.clashes)
    for kind in kinds:
        if kind in _REMEDIES:
            page.line((f"{kind}: ", "green"), _REMEDIES[kind], hang=2)
    page.gap()
    for note in _notes(result, len(listed), len(groups)):
        page.line((note, "dim"), hang=2)
    page.gap()
    faults = len(result.clashes) - kinds["touching"]
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if kind != "touching")
    summary = f"{counted(faults, 'clash')}: {counts}." if faults else "No clashes."
    resting = f" {counted(kinds['touching'], 'pair')} touching." if kinds["touching"] else ""
    page.line((summary, "bold green" if result.passed else "bold red"), resting)
    return str(page)


def _fields(clash: Clash) -> dict[str, object]:
    names = "a", "b", "kind", "depth", "gap", "tolerance"
    return {name: getattr(clash, name) for name in names} | {"point": clash.point.tolist()}


def _size(clash: Clash) -> float:
    return clash.depth or clash.gap


def _repeats(clashes: Sequence[Clash], scene: Scene) -> list[list[Clash]]:
    """Group clashes of a kind and size between instances of the same two meshes, in order."""
    groups: list[list[Clash]] = []
    latest: dict[object, list[Clash]] = {}
    for clash in clashes:
        key = clash.kind, frozenset((scene[clash.a].mesh, scene[clash.b].mesh))
        if key in latest and _are_alike(latest[key][0], clash):
            latest[key].append(clash)
        else:
            latest[key] = [clash]
            groups.append(latest[key])
    return groups


def _are_alike(a: Clash, b: Clash) -> bool:
    return a.kind == "touching" or min(_size(a), _size(b)) >= _ALIKE * max(_size(a), _size(b))


def _rows(groups: list[list[Clash]], units: str | None) -> list[list[Piece]]:
    """A group is shown by its worst pair."""
    titles = ["kind", "depth", "gap", "pairs", "part", "other part", "at"]
    rows: list[list[Piece]] = [
        [
            (worst.kind, _STYLES[worst.kind]),
            format_length(worst.depth, units) if worst.depth else "",
            format_length(worst.gap, units) if worst.gap else "",
            f"x{len(others) + 1:,}" if others else "",
            (worst.a, "cyan"),
            (worst.b, "cyan"),
            (coordinates(worst.point), "dim"),
        ]
        for worst, *others in groups
    ]
    used = [index for index, column in enumerate(zip(*rows)) if any(column)]
    return [[(titles[i], "dim") for i in used], *([row[i] for i in used] for row in rows)]


def _notes(result: ClashResult, listed: int, rows: int) -> list[str]:
    notes = []
    if len(result.scene) == 1:
        notes.append("The model is one part. `meshclash check` finds where it runs into itself.")
    if rows < listed:
        notes.append("Repeats between instances show their worst pair; --verbose lists them all.")
    if listed < len(result.clashes):
        notes.append("--touching lists the pairs that only touch.")
    return notes
