"""The text report of `collide`: tables of clashes, with their repeats grouped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from meshclash.builtin.reports._clash_groups import (
    FACET_REMEDY,
    REMEDIES,
    UNDECIDED,
    change,
    group_clashes,
    length,
    place,
    places,
    summarize,
    verdict,
    volume,
)
from meshclash.builtin.reports._wording import describe_options
from meshclash.plugins import ClashResult, MotionResult, Page, format_point, pluralize

if TYPE_CHECKING:
    from meshclash import Clash

_STYLES = {
    "duplicate": "bold red",
    "enclosed": "bold red",
    "overlapping": "bold red",
    "near": "bold yellow",
    UNDECIDED: "bold yellow",
    "touching": "dim",
}
_MAX_PLACES = 10
_TITLES = "status", "kind", "depth", "gap", "pairs"
_ACCEPT = "If a clash is meant, {}--accept A,B --reason TEXT accepts it."
_FACETED = "No deeper than the facets of their round surfaces, as exact fits would be"


def list_clashes(page: Page, result: ClashResult, *, touching: bool, verbose: bool) -> None:
    """List the notes, the clashes, the pairs in doubt, the faceted fits, and those that pass."""
    scene = result.scene
    page.line((", ".join(result.paths), "bold"), (f"  {pluralize(len(scene), 'part')}", "dim"))
    list_notes(page, result)
    plain, undecided, faceted, accepted, touches = group_clashes(result, verbose=verbose)
    kinds = dict.fromkeys(worst.kind for worst, *_ in plain)
    accept = _ACCEPT.format("" if result.baseline else "--baseline FILE ")
    sections = [
        ("", plain, [*(REMEDIES[kind] for kind in kinds), accept]),
        ("Cannot be judged, and so do not pass", undecided, []),
        (_FACETED, faceted, [FACET_REMEDY]),
        ("Accepted", accepted, []),
        ("Touching", touches if touching else [], []),
    ]
    for title, groups, remedies in sections:
        _section(page, title, groups, remedies, result, verbose)
    _resolved(page, result)
    grouped = any(len(group) > 1 for _, groups, _ in sections for group in groups)
    alone = len(scene) == 1
    notes = {
        "The model is one part. `meshclash check` finds where it runs into itself.": alone,
        "Repeats between instances show their worst pair; --verbose lists them all.": grouped,
        "--related lists the pairs that their file says belong together.": result.related_left_out,
        "--touching lists the pairs that only touch.": touches and not touching,
        "--update-baseline forgets the resolved pairs, and accepts all others.": result.resolved,
        f"Options: {describe_options(result)}.": True,
    }
    page.gap()
    for note in filter(notes.get, notes):
        page.line((note, "dim"), hang=2)
    page.line(
        (f"{summarize(result)}.", "bold green" if result.passed else "bold red"),
        f" {pluralize(sum(map(len, touches)), 'pair')} touching." if touches else "",
    )


def list_notes(page: Page, result: ClashResult | MotionResult) -> None:
    for each in result.scene.notes:
        label = ("error: ", "bold red") if each.lossy else ("note: ", "bold cyan")
        page.line(
            label,
            each.message if list(result.paths) == [each.path] else str(each),
            indent=2,
            hang=2,
        )
    for path in result.unreadable:
        page.line(("error: ", "bold red"), f"{path} cannot be read, and was left out", indent=2)


def _section(
    page: Page,
    title: str,
    groups: list[list[Clash]],
    remedies: list[str],
    result: ClashResult,
    verbose: bool,
) -> None:
    """Add a table with the worst pair of each group. Names come last because they can be long."""
    if not groups:
        return
    page.gap()
    if title:
        page.line((title, "bold"))
    scene, status = result.scene, result.review[groups[0][0]].status
    fails = status in ("new", "worse")
    rows = [
        (
            str(result.review[worst].status) if fails and result.baseline else "",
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
    for (worst, *_), row in zip(groups, cells):
        style = _STYLES[verdict(worst)] if fails else "dim"
        names = (worst.a, "cyan"), " and ", (worst.b, "cyan")
        location = f" at {place(worst, scene)}", "dim"
        page.line((row[0], style), *row[1:], *names, location, indent=2, hang=sum(widths))
        extent = _extent(worst, result) if verbose else []
        for detail in filter(None, (worst.caveat, change(worst, result), *extent)):
            page.line(detail, indent=4)
    for remedy in remedies:
        page.line(("Fix: ", "green"), remedy, indent=2, hang=5)


def _extent(clash: Clash, result: ClashResult) -> list[str]:
    """Describe the volume of an overlap, and its places besides the deepest."""
    scene, (_, *others) = result.scene, places(clash)
    lines = [f"They share {shared}."] if (shared := volume(clash, scene)) else []
    for point, depth in others[:_MAX_PLACES]:
        where = format_point(point, scene.units, scene.display_units, size=depth)
        lines.append(f"Also {length(depth, scene)} deep at {where}")
    more = len(others) - _MAX_PLACES
    return lines + ([f"and {pluralize(more, 'more place')}"] if more > 0 else [])


def _resolved(page: Page, result: ClashResult) -> None:
    if result.resolved:
        page.gap()
        page.line(("Resolved", "bold green"))
    for entry in result.resolved:
        was = ", ".join(filter(None, (entry.kind, length(entry.depth or entry.gap, result.scene))))
        names = (entry.a.label, "cyan"), " and ", (entry.b.label, "cyan")
        page.line(*names, (f", which were {was}", "dim"), indent=2, hang=2)
