"""Grouping and summarizing the clashes of `collide`, for the text and HTML reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from meshclash.plugins import ClashResult, format_length, format_point, pluralize

if TYPE_CHECKING:
    from meshclash import Clash, Scene

FACET_REMEDY = (
    "If these fits are meant, --ignore them or raise --tolerance. Finer meshes would tell."
)
UNDECIDED = "undecided"
_MIN_SIZE_RATIO = 0.5


class Groups(NamedTuple):
    """Groups of clashes. A group is one clash repeated between instances, worst pair first."""

    plain: list[list[Clash]]
    undecided: list[list[Clash]]
    faceted: list[list[Clash]]
    touching: list[list[Clash]]


def group_clashes(result: ClashResult, *, verbose: bool) -> Groups:
    """Group repeated clashes. If `verbose`, each pair is a group of its own."""

    def grouped(clashes: Sequence[Clash], min_ratio: float) -> list[list[Clash]]:
        return (
            [[clash] for clash in clashes]
            if verbose
            else _group_repeats(clashes, result.scene, min_ratio)
        )

    decided = [clash for clash in result.faults if verdict(clash) != UNDECIDED]
    return Groups(
        plain=grouped([clash for clash in decided if not clash.faceted], _MIN_SIZE_RATIO),
        undecided=grouped([clash for clash in result.faults if verdict(clash) == UNDECIDED], 0.0),
        faceted=grouped([clash for clash in result.faults if clash.faceted], 0.0),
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


def summarize(result: ClashResult) -> str:
    text = _count(result.faults)
    if not result.complete:
        text = f"Not everything could be read. {text}{'' if result.faults else ' in the rest'}"
    if count := result.related_left_out:
        text += f". {pluralize(count, 'related pair')} {'was' if count == 1 else 'were'} left out"
    return text


def _count(faults: Sequence[Clash]) -> str:
    if not faults:
        return "No clashes"
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(map(verdict, faults)).items())
    faceted = sum(clash.faceted for clash in faults)
    caveat = f"; {faceted:,} may be only facets" if faceted else ""
    return f"{pluralize(len(faults), 'clash')}: {kinds}{caveat}"


def _group_repeats(clashes: Sequence[Clash], scene: Scene, min_ratio: float) -> list[list[Clash]]:
    """Group the clashes of one kind between instances of the same two meshes, keeping order.

    The smallest depth or gap in a group is at least `min_ratio` times the largest.
    """
    groups: list[list[Clash]] = []
    latest: dict[object, list[Clash]] = {}
    for clash in clashes:
        key = (
            clash.kind,
            clash.caveat is None,
            frozenset((scene[clash.a].mesh, scene[clash.b].mesh)),
        )
        sizes = [each.depth or each.gap for each in (clash, *latest.get(key, [])[:1])]
        if key not in latest or min(sizes) < min_ratio * max(sizes):
            latest[key] = []
            groups.append(latest[key])
        latest[key].append(clash)
    return groups
