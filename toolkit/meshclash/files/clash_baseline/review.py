"""Comparing the clashes of a search with a baseline, and making the next baseline."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from meshclash.errors import LoadError
from meshclash.files.clash_baseline.document import Acceptance, ClashBaseline
from meshclash.files.clash_baseline.identity import PartFinder, PartId
from meshclash.files.clash_baseline.search import ClashSearch
from meshclash.files.units import unit_factor
from meshclash.kernel.lazy import lazy
from meshclash.scene.clash.result import Clash
from meshclash.scene.clash.verdict import KINDS
from meshclash.scene.relations import belong_together
from meshclash.scene.scene import Scene

ClashStatus = Literal["new", "accepted", "worse"]

FACETS_REASON = "no deeper than its facets"
_ALLOWED_CHANGE = 0.1  # the share by which an accepted depth may grow, or an accepted gap shrink

_Pair = tuple[str, str]


class Decision(NamedTuple):
    """The outcome of the review for one clash."""

    id: str
    """A name for the pair that stays the same between revisions."""
    status: ClashStatus | None
    """`None` for parts that only touch, which need no review."""
    reason: str | None = None
    was: Acceptance | None = None
    """The baseline's entry for the clash, with its lengths in the scene's unit."""


class ClashReview:
    """The status of each clash that `search` found in `scene`. `review[clash]` is its `Decision`.

    `complete` is false if some geometry could not be read, and then nothing counts as resolved.
    `accepting`, `revoking` and `updated` return a new baseline, which the caller writes.
    """

    def __init__(
        self,
        scene: Scene,
        clashes: Sequence[Clash],
        baseline: ClashBaseline | None = None,
        search: ClashSearch | None = None,
        *,
        complete: bool = True,
    ) -> None:
        self._scene, self._search, self._complete = scene, search or ClashSearch(), complete
        self._baseline = _fitted(baseline or ClashBaseline(path=Path()), scene, self._search)
        units = self._baseline.units
        self._to_scene = unit_factor(units, scene.units) if units and scene.units else 1.0
        self._entries = [_scaled(each, self._to_scene) for each in self._baseline.accepted]
        self._finder = PartFinder(scene, self._baseline.files)
        self._sides = [(self._finder.find(e.a), self._finder.find(e.b)) for e in self._entries]
        self._clashes = clashes
        self._faults = [clash for clash in clashes if not clash.passes]
        self._rows = self._match()  # for a clash's names, the index of its entry

    def __getitem__(self, clash: Clash) -> Decision:
        return self._decisions[clash.a, clash.b]

    @lazy
    def resolved(self) -> list[Acceptance]:
        """The accepted clashes that the search would have found, and did not."""
        return [self._entries[row] for row in self._resolved_rows]

    def accepting(self, clashes: Iterable[Clash], reason: str | None = None) -> ClashBaseline:
        """Return the baseline with these clashes accepted. Without `reason`, each keeps its own."""
        return self._revised([(clash, reason or self._reason(clash)) for clash in clashes])

    def revoking(self, clashes: Iterable[Clash]) -> ClashBaseline:
        """Return the baseline without the entries of these clashes."""
        return self._revised([], [self._rows.get((clash.a, clash.b)) for clash in clashes])

    def updated(self, reason: str | None = None) -> ClashBaseline:
        """Return the baseline with every clash accepted, and without the resolved ones.

        Reasons are kept, and `reason` is for the clashes that have none.
        """
        failing_or_known = (c for c in self._faults if self[c].was or self[c].status == "new")
        accepted = [(clash, self._reason(clash) or reason) for clash in failing_or_known]
        return self._revised(accepted, self._resolved_rows)

    def _match(self) -> dict[_Pair, int]:
        """Give each clash an entry for its pair, if one is left.

        Instances that share an identity have an entry for each clash. The worst clash chooses
        first, and takes the mildest entry that covers it, which accepts as many as can be accepted.
        """
        rows_of: dict[str, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        for row, sides in enumerate(self._sides):
            for side, found in enumerate(sides):
                for name in found.names:
                    rows_of[name][side].add(row)
        labels = {frozenset((entry.a.label, entry.b.label)) for entry in self._entries}
        # Between equal clashes, the one with the names in the baseline goes first.
        faults = sorted(
            self._faults, key=lambda c: (_severity(c), frozenset((c.a, c.b)) not in labels)
        )
        free, matched = set(range(len(self._entries))), {}
        for must_cover, clash in product((True, False), faults):
            a, b = rows_of[clash.a], rows_of[clash.b]
            rows = sorted(((a[0] & b[1]) | (a[1] & b[0])) & free)
            rows = [r for r in rows if not (must_cover and _is_worse(clash, self._entries[r]))]
            if rows and (clash.a, clash.b) not in matched:
                row = max(rows, key=lambda row: _severity(self._entries[row]))
                matched[clash.a, clash.b] = row
                # The entry of a part that has been split serves all its bodies.
                if not any(found.are_bodies for found in self._sides[row]):
                    free.remove(row)
        return matched

    @lazy
    def _decisions(self) -> dict[_Pair, Decision]:
        repeats: Counter[str] = Counter()
        decisions = {}
        # Clashes that share an identity are numbered, the ones in the baseline first.
        for clash in sorted(self._clashes, key=lambda clash: (clash.a, clash.b) not in self._rows):
            digest = _digest(self._part_ids(clash))
            repeats[digest] += 1
            id = digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"
            decisions[clash.a, clash.b] = self._decide(clash, id)
        return decisions

    def _decide(self, clash: Clash, id: str) -> Decision:
        if clash.passes:
            return Decision(id, None)
        was, reason = self._entry(clash), self._reason(clash)
        if was and not _is_worse(clash, was):
            return Decision(id, "accepted", reason, was)
        if self._search.allow_facets and clash.faceted:
            return Decision(id, "accepted", reason or FACETS_REASON, was)
        return Decision(id, "worse" if was else "new", reason, was)

    def _entry(self, clash: Clash) -> Acceptance | None:
        row = self._rows.get((clash.a, clash.b))
        return None if row is None else self._entries[row]

    def _reason(self, clash: Clash) -> str | None:
        entry = self._entry(clash)
        return entry.reason if entry else None

    def _part_ids(self, clash: Clash) -> list[PartId]:
        parts = (self._finder.identify(self._scene[name]) for name in (clash.a, clash.b))
        return sorted(parts, key=_order)

    @lazy
    def _resolved_rows(self) -> list[int]:
        unmatched = sorted(set(range(len(self._entries))) - set(self._rows.values()))
        if not (unmatched and self._complete):
            return []
        search, includes = self._search, self._search.pair_filter(self._scene)
        sees_all = not (search.parts or search.against or self._omitted_files)

        def is_listed(a: str, b: str) -> bool:
            is_hidden = not search.related and belong_together(self._scene[a], self._scene[b])
            return includes(a, b) and not is_hidden

        def was_looked_for(row: int) -> bool:
            entry, (a, b) = self._entries[row], self._sides[row]
            if entry.kind == "near" and entry.gap >= search.clearance:
                return False
            if search.tolerance is not None and 0 < entry.depth <= search.tolerance:
                return False
            if a.names and b.names:
                return all(is_listed(*pair) for pair in product(a.names, b.names))
            missing = [part for part, found in ((entry.a, a), (entry.b, b)) if not found.names]
            return sees_all and not any(map(self._finder.is_unsplit, missing))

        return list(filter(was_looked_for, unmatched))

    @lazy
    def _files(self) -> set[str]:
        folder = os.path.realpath(self._baseline.path.parent)
        models = {part.source.path for part in self._scene if part.source}
        return {_relative(model, folder) for model in models}

    @lazy
    def _omitted_files(self) -> set[str]:
        """The baseline's models that still exist, unless as many new ones took their place."""
        former, folder = set(self._baseline.files), self._baseline.path.parent
        absent = {file for file in former - self._files if os.path.lexists(folder / file)}
        return absent if len(absent) > len(self._files - former) else set()

    def _revised(
        self, accepted: list[tuple[Clash, str | None]], dropped: Iterable[int | None] = ()
    ) -> ClashBaseline:
        rows = {self._rows.get((clash.a, clash.b)) for clash, _ in accepted}.union(dropped)
        kept = [entry for row, entry in enumerate(self._baseline.accepted) if row not in rows]
        entries = kept + [self._acceptance(*each) for each in accepted]
        entries.sort(key=lambda e: (_order(e.a), _order(e.b), _severity(e), e.reason or ""))
        if self._baseline.files and tuple(entries) == self._baseline.accepted:
            return self._baseline
        files = tuple(sorted(self._files | self._omitted_files))
        return replace(self._baseline, files=files, accepted=tuple(entries))

    def _acceptance(self, clash: Clash, reason: str | None) -> Acceptance:
        """Make a clash's entry. Figures within the tolerance stay, to keep noise out of diffs."""
        a, b = self._part_ids(clash)
        was = self._entry(clash)
        is_same = was and was.kind == clash.kind and _change(clash, was) <= clash.tolerance
        measured = was if was and is_same else clash
        depth, gap = (_rounded(each / self._to_scene) for each in (measured.depth, measured.gap))
        return Acceptance(a=a, b=b, kind=clash.kind, depth=depth, gap=gap, reason=reason)


def _fitted(baseline: ClashBaseline, scene: Scene, search: ClashSearch) -> ClashBaseline:
    """Check that the baseline's lengths can be compared with the search's, and state their unit."""
    if not baseline.accepted:
        return replace(baseline, units=scene.display_units, hull=search.hull)
    if baseline.hull != search.hull:
        made = "with" if baseline.hull else "without"
        raise LoadError(baseline.path, f"it was made {made} --hull, and can only be used so")
    if baseline.units and not scene.units:
        reason = f"its lengths are in {baseline.units}, but the models state no unit"
        raise LoadError(baseline.path, f"{reason}; give --assume-units")
    return replace(baseline, units=baseline.units or scene.display_units)


def _is_worse(clash: Clash, was: Acceptance) -> bool:
    is_closer = clash.gap < (1 - _ALLOWED_CHANGE) * was.gap - clash.tolerance
    return (
        KINDS.index(clash.kind) < KINDS.index(was.kind)
        or clash.depth > (1 + _ALLOWED_CHANGE) * was.depth + clash.tolerance
        or (clash.kind == "near" and is_closer)
    )


def _change(clash: Clash, was: Acceptance) -> float:
    return max(abs(clash.depth - was.depth), abs(clash.gap - was.gap))


def _severity(clash: Clash | Acceptance) -> tuple[int, float, float]:
    """Return a sort key that puts the worst first."""
    return KINDS.index(clash.kind), -_rounded(clash.depth), _rounded(clash.gap)


def _rounded(length: float) -> float:
    return float(f"{length:.4g}")


def _scaled(entry: Acceptance, factor: float) -> Acceptance:
    return replace(entry, depth=entry.depth * factor, gap=entry.gap * factor)


def _order(part: PartId) -> tuple[tuple[str, ...], str, str]:
    return part.path, part.id or "", part.file or ""


def _digest(parts: Iterable[PartId]) -> str:
    known_by = sorted(ascii((part.id or part.path, part.file)) for part in parts)
    return hashlib.sha256(" ".join(known_by).encode()).hexdigest()[:12]


def _relative(model: Path, folder: str) -> str:
    try:
        return Path(os.path.relpath(model, folder)).as_posix()
    except ValueError:  # The two are on different Windows drives.
        return model.as_posix()
