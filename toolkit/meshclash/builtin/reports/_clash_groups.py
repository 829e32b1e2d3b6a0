"""Grouping and summarizing the clashes of `collide`, for the text and HTML reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import meshclash as mc
from meshclash.plugins import (
    ClashResult,
    MotionResult,
    format_length,
    format_point,
    pluralize,
    unit_factor,
)

if TYPE_CHECKING:
    from meshclash import Clash, Scene

REMEDIES = {
    "duplicate": "A duplicate is the same surface in the same place. Delete one of the two.",
    "enclosed": "An enclosed part lies in the other's material. Make room for it, or move it out.",
    "overlapping": "Move overlapping parts apart, or cut one back.",
    "near": "Move near parts apart, until the gap reaches the clearance.",
}
FACET_REMEDY = (
    "If these fits are meant, --allow-facets passes them. A finer --chord-error would tell."
)
UNDECIDED = "undecided"
_MIN_SIZE_RATIO = 0.5
_MIN_VOLUME = 1e-3  # A volume below this is shown in a smaller unit.
_SMALLER_UNITS = {"m": "mm", "cm": "mm", "ft": "in", "yd": "in"}


class Groups(NamedTuple):
    """Groups of clashes. A group is one clash repeated between instances, worst pair first."""

    plain: list[list[Clash]]
    undecided: list[list[Clash]]
    faceted: list[list[Clash]]
    accepted: list[list[Clash]]
    touching: list[list[Clash]]


def group_clashes(result: ClashResult, *, verbose: bool) -> Groups:
    """Group repeated clashes. If `verbose`, each pair is a group of its own."""

    def grouped(clashes: Sequence[Clash], min_ratio: float) -> list[list[Clash]]:
        return [[c] for c in clashes] if verbose else _group_repeats(clashes, result, min_ratio)

    decided = [clash for clash in result.faults if verdict(clash) != UNDECIDED]
    return Groups(
        plain=grouped([clash for clash in decided if not clash.faceted], _MIN_SIZE_RATIO),
        undecided=grouped([clash for clash in result.faults if verdict(clash) == UNDECIDED], 0.0),
        faceted=grouped([clash for clash in result.faults if clash.faceted], 0.0),
        accepted=grouped(result.accepted, 0.0),
        touching=grouped([clash for clash in result.clashes if clash.passes], 0.0),
    )


def verdict(clash: Clash) -> str:
    """Return the word for a clash: its kind, unless a caveat leaves open whether it is a fault."""
    return UNDECIDED if clash.caveat and clash.kind in ("touching", "near") else clash.kind


def length(value: float, scene: Scene) -> str:
    """Format a depth or a gap in the scene's display unit. Return "" for 0."""
    return format_length(value, scene.units, scene.display_units) if value else ""


def place(clash: Clash, scene: Scene) -> str:
    size = clash.depth or clash.gap
    return format_point(clash.point, scene.units, scene.display_units, size=size)


def volume(clash: Clash, scene: Scene) -> str:
    """Format the volume of an overlap in the scene's display unit. Return "" if it has none."""
    if not clash.volume:
        return ""
    if not (scene.units and scene.display_units):
        return f"{clash.volume:.3g}"
    unit = scene.display_units
    if clash.volume * unit_factor(scene.units, unit) ** 3 < _MIN_VOLUME:
        unit = _SMALLER_UNITS.get(unit, unit)
    value = clash.volume * unit_factor(scene.units, unit) ** 3
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits} {unit}\N{SUPERSCRIPT THREE}"


def places(clash: Clash) -> Sequence[mc.Place]:
    """Return the separate overlaps. A faceted fit has one at each facet, and counts as one."""
    return [mc.Place(clash.point, clash.depth)] if clash.faceted else clash.places


def change(clash: Clash, result: ClashResult) -> str:
    """Give the reason for accepting a clash and, if it is worse, what was accepted."""
    decision = result.review[clash]
    why = f": {decision.reason}" if decision.reason else ""
    if decision.status == "worse" and (was := decision.was):
        size = length(was.depth or was.gap, result.scene)
        return f"Accepted only as {was.kind}{f', {size}' if size else ''}{why}"
    return f"Reason{why}" if why else ""


def missing_geometry(result: ClashResult | MotionResult) -> list[str]:
    unread = [f"{path} cannot be read, and was left out" for path in result.unreadable]
    return unread + [str(note) for note in result.scene.notes if note.lossy]


def summarize(result: ClashResult) -> str:
    text = _count(result.faults) if result.baseline is None else _count_statuses(result)
    if result.baseline is None and result.accepted:
        text += f"; {pluralize(len(result.accepted), 'faceted fit')} allowed"
    if not result.complete:
        text = f"Not everything could be read. {text}{'' if result.faults else ' in the rest'}"
    if count := result.related_left_out:
        text += f". {pluralize(count, 'related pair')} {'was' if count == 1 else 'were'} left out"
    return text


def _count_statuses(result: ClashResult) -> str:
    counts = Counter(result.review[clash].status for clash in result.faults)
    failing = ", ".join(f"{counts[each]:,} {each}" for each in ("new", "worse") if counts[each])
    head = f"{pluralize(counts.total(), 'clash')}: {failing}" if counts else "No new clashes"
    others = {"accepted": len(result.accepted), "resolved": len(result.resolved)}
    return "; ".join([head, *(f"{count:,} {word}" for word, count in others.items() if count)])


def _count(faults: Sequence[Clash]) -> str:
    if not faults:
        return "No clashes"
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(map(verdict, faults)).items())
    faceted = sum(clash.faceted for clash in faults)
    caveat = f"; {faceted:,} may be only facets" if faceted else ""
    return f"{pluralize(len(faults), 'clash')}: {kinds}{caveat}"


def _group_repeats(
    clashes: Sequence[Clash], result: ClashResult, min_ratio: float
) -> list[list[Clash]]:
    """Group the clashes of one kind and status between instances of two meshes, keeping order.

    The smallest depth or gap in a group is at least `min_ratio` times the largest.
    """
    groups: list[list[Clash]] = []
    latest: dict[object, list[Clash]] = {}
    for clash in clashes:
        key = (
            clash.kind,
            clash.caveat is None,
            result.review[clash].status,
            result.review[clash].reason,
            frozenset((result.scene[clash.a].mesh, result.scene[clash.b].mesh)),
        )
        sizes = [each.depth or each.gap for each in (clash, *latest.get(key, [])[:1])]
        if key not in latest or min(sizes) < min_ratio * max(sizes):
            latest[key] = []
            groups.append(latest[key])
        latest[key].append(clash)
    return groups
