"""The text report of `collide`: tables of clashes, with their repeats grouped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from meshclash.builtin.reports._clash_groups import (
    FACET_REMEDY,
    UNDECIDED,
    group_clashes,
    length,
    place,
    summarize,
    verdict,
)
from meshclash.plugins import ClashResult, Page, pluralize

if TYPE_CHECKING:
    from meshclash import Clash, Scene

_STYLES = {
    "duplicate": "bold red",
    "enclosed": "bold red",
    "overlapping": "bold red",
    "near": "bold yellow",
    UNDECIDED: "bold yellow",
    "touching": "dim",
}
_TITLES = "kind", "depth", "gap", "pairs"
_REMEDIES = {
    "duplicate": "A duplicate is the same surface in the same place. Delete one of the two.",
    "enclosed": "An enclosed part lies in the other's material. Make room for it, or move it out.",
    "overlapping": "Move overlapping parts apart, or cut one back. --ignore A,B accepts a pair.",
    "near": "Move near parts apart, until the gap reaches the clearance.",
}
_FACETED = "No deeper than the facets of their round surfaces, as exact fits would be"


def list_clashes(page: Page, result: ClashResult, *, touching: bool, verbose: bool) -> None:
    """List the notes, the clashes, the pairs in doubt, the faceted fits, and those that touch."""
    scene = result.scene
    page.line((", ".join(result.paths), "bold"), (f"  {pluralize(len(scene), 'part')}", "dim"))
    for each in scene.notes:
        label = ("error: ", "bold red") if each.lossy else ("note: ", "bold cyan")
        page.line(
            label,
            each.message if list(result.paths) == [each.path] else str(each),
            indent=2,
            hang=2,
        )
    for path in result.unreadable:
        page.line(("error: ", "bold red"), f"{path} cannot be read, and was left out", indent=2)
    plain, undecided, faceted, touches = group_clashes(result, verbose=verbose)
    kinds = dict.fromkeys(worst.kind for worst, *_ in plain)
    sections = [
        ("", plain, [_REMEDIES[kind] for kind in kinds]),
        ("Cannot be judged, and so do not pass", undecided, []),
        (_FACETED, faceted, [FACET_REMEDY]),
        ("Touching", touches if touching else [], []),
    ]
    for title, groups, remedies in sections:
        _section(page, title, groups, remedies, scene)
    grouped = any(len(group) > 1 for _, groups, _ in sections for group in groups)
    alone = len(scene) == 1
    notes = {
        "The model is one part. `meshclash check` finds where it runs into itself.": alone,
        "Repeats between instances show their worst pair; --verbose lists them all.": grouped,
        "--related lists the pairs that their file says belong together.": result.related_left_out,
        "--touching lists the pairs that only touch.": touches and not touching,
    }
    page.gap()
    for note in filter(notes.get, notes):
        page.line((note, "dim"), hang=2)
    page.line(
        (f"{summarize(result)}.", "bold green" if result.passed else "bold red"),
        f" {pluralize(sum(map(len, touches)), 'pair')} touching." if touches else "",
    )


def _section(
    page: Page, title: str, groups: list[list[Clash]], remedies: list[str], scene: Scene
) -> None:
    """Add a table with the worst pair of each group. Names come last because they can be long."""
    if not groups:
        return
    page.gap()
    if title:
        page.line((title, "bold"))
    rows = [
        (
            verdict(worst),
            length(worst.depth, scene),
            length(worst.gap, scene),
            f"x{len(others) + 1:,}" if others else "",
        )
        for worst, *others in groups
    ]
    columns = [column for column in zip(_TITLES, *rows) if any(column[1:])]
    widths = [max(map(len, column)) + 2 for column in columns]
    padded = [[cell.ljust(width) for cell in column] for column, width in zip(columns, widths)]
    titles, *cells = zip(*padded)
    page.line(("".join(titles) + "parts", "dim"), indent=2)
    for (worst, *_), (kind, *figures) in zip(groups, cells):
        names = (worst.a, "cyan"), " and ", (worst.b, "cyan")
        location = f" at {place(worst, scene)}", "dim"
        page.line(
            (kind, _STYLES[verdict(worst)]), *figures, *names, location, indent=2, hang=sum(widths)
        )
        if worst.caveat:
            page.line(worst.caveat, indent=4)
    for remedy in remedies:
        page.line(("Fix: ", "green"), remedy, indent=2, hang=5)
