"""Baselines: the findings that a team has accepted, so that only new or worse ones fail.

A finding is identified by its file, rule, kind and parts, and compared by its count, size and
severity. Face numbers and coordinates are not used, so a baseline survives an export that reorders
or moves the faces. An entry for a part also covers the bodies that the part is split into. Lost
geometry is never accepted.
"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from meshclash.files.units import format_length, unit_factor
from meshclash.finding import SEVERITIES, Finding
from meshclash.plugins.results import FileResult, Resolved
from meshclash.validation.baseline_file import (
    FaultKey,
    Model,
    Tally,
    normalized_name,
    read_baseline,
    write_baseline,
)
from meshclash.validation.config.policy import Policy, relative_name
from meshclash.validation.inspection import NOTE_RULE
from meshclash.validation.moves import find_moves, renamed_part

_CLASH_RULE = "part-clash"
_OVERLAP_KINDS = ("overlapping", "enclosed", "duplicate")
_ALLOWED_GROWTH = 1.1  # of an accepted finding's size


@dataclass
class Baseline:
    """The accepted faults of each file, keyed by its path relative to the baseline's folder."""

    path: Path
    files: dict[str, dict[FaultKey, Tally]] = field(default_factory=dict)
    models: dict[str, Model] = field(default_factory=dict)
    _moves: dict[str, str] = field(default_factory=dict, init=False)  # new names to old ones

    @classmethod
    def read(cls, path: Path) -> Baseline:
        return cls(path, *read_baseline(path))

    def follow_moves(self, results: Sequence[FileResult]) -> None:
        """Pass the entries of files that are gone to the files that they have become.

        A copy gets none, because its original still exists.
        """
        by_name = {self._name(result.path): result for result in results if result.findings}
        arrived = {name: result for name, result in by_name.items() if name not in self.files}
        gone = [name for name in self.files if not self._exists(name)] if arrived else []
        self._moves = find_moves(
            {name: self.models[name].sketch for name in gone if name in self.models},
            {name: result._sketch for name, result in arrived.items()},
        )
        # A file with no sketch in the baseline must keep its name and have the very same faults.
        for old, new in product((name for name in gone if name not in self.models), arrived):
            is_free = new not in self._moves and old not in self._moves.values()
            if is_free and _is_same(old, self.files[old], arrived[new]):
                self._moves[new] = old
        for new, old in self._moves.items():
            found = arrived[new].findings
            present = {name for f in found for name in (f.part, f.other, *f.instances)}
            self.files[new] = {
                fault._replace(
                    parts=tuple(sorted(renamed_part(p, old, new, present) for p in fault.parts))
                ): tally
                for fault, tally in self.files.pop(old).items()
            }
            self.models[new] = self.models.pop(old, Model())

    def apply(self, result: FileResult, policy: Policy) -> FileResult:
        """Move a result's known findings to `accepted`, and list the faults that were resolved."""
        known = self._known(result)
        if not known:
            return result
        faults = [_key_of(finding, known, result._former_names) for finding in result.findings]
        tallies = _tally(faults, result)
        suffixes = [
            ""
            if _is_lost_geometry(finding, result)
            else _regression(tallies[key], known.get(key), result.display_units)
            for key, finding in zip(faults, result.findings)
        ]
        crossing = {
            name
            for finding, suffix in zip(result.findings, suffixes)
            if finding.rule == "self-intersection" and suffix is None
            for name in (finding.part, *finding.instances)
        }
        new, accepted, pictures = [], [], dict(result.pictures)
        for fault, finding, suffix in zip(faults, result.findings, suffixes):
            if suffix is None or (fault not in known and _is_within(finding, crossing, result)):
                accepted.append(finding)
                continue
            new.append(replace(finding, message=finding.message + suffix))
            if picture := result.pictures.get(finding):
                pictures[new[-1]] = picture
        return replace(
            result,
            findings=tuple(new),
            accepted=tuple(accepted),
            resolved=()
            if _is_partial(result)
            else tuple(_resolved(known, tallies, result, policy)),
            pictures=pictures,
            moved_from=self._moves.get(self._name(result.path)),
        )

    def accept(self, result: FileResult, policy: Policy) -> None:
        """Accept a file's findings. Entries for rules that did not run are kept as they are."""
        if not _is_partial(result):
            name, known = self._name(result.path), self._known(result)
            kept = {
                fault: known[fault] for fault in known if not _was_checked(fault, result, policy)
            }
            faults = [_key_of(finding, known, {}) for finding in result.findings]
            self.files[name] = kept | _tally(faults, result)
            sketch = result._sketch or self.models.get(name, Model()).sketch
            self.models[name] = Model(sketch, result.display_units)

    def write(self) -> None:
        """Write the files in order of name. Those that do not exist are dropped."""
        names = sorted(name for name, faults in self.files.items() if faults and self._exists(name))
        models = {name: self.models[name] for name in names if name in self.models}
        write_baseline(self.path, {name: self.files[name] for name in names}, models)

    def _known(self, result: FileResult) -> dict[FaultKey, Tally]:
        """Return a file's entries, with their sizes in the unit that it is written in today."""
        name = self._name(result.path)
        units = self.models.get(name, Model()).units
        return {
            fault: tally._replace(size=_converted(tally.size, units, result.display_units))
            for fault, tally in self.files.get(name, {}).items()
        }

    def _name(self, path: str) -> str:
        return normalized_name(relative_name(path, self.path.absolute().parent))

    def _exists(self, name: str) -> bool:
        forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
        return any(os.path.lexists(self.path.parent / form) for form in forms)


def _converted(size: float | None, units: str | None, to: str | None) -> float | None:
    """Convert a size if both units are known, and round it to keep noise out of diffs."""
    if size is None:
        return None
    return float(f"{size * (unit_factor(units, to) if units and to else 1):.3g}")


def _is_same(name: str, known: dict[FaultKey, Tally], result: FileResult) -> bool:
    """Whether a file has the same name as one in another folder had, and the same faults."""
    if Path(name).name != normalized_name(Path(result.path).name):
        return False
    found = _tally([_key_of(each, known, result._former_names) for each in result.findings], result)
    return all(fault in found and found[fault].items == was.items for fault, was in known.items())


def _is_partial(result: FileResult) -> bool:
    """Whether some of the file was not checked, so that a fault which is absent may not be gone."""
    return bool(result.error) or any(note.lossy for note in result.notes)


def _is_lost_geometry(finding: Finding, result: FileResult) -> bool:
    lossy = (note.message for note in result.notes if note.lossy)
    return finding.rule == NOTE_RULE and finding.message in lossy


def _is_within(finding: Finding, parts: set[str | None], result: FileResult) -> bool:
    """Whether a finding is an overlap of two bodies of one of `parts`.

    Such an overlap is the same fault as the self-intersection of the whole part.
    """
    if finding.rule != _CLASH_RULE or finding.kind != "overlapping":
        return False
    first, second = (result._former_names.get(str(n), ()) for n in (finding.part, finding.other))
    return any(name in parts and name in second for name in first)


def _key_of(
    finding: Finding, known: dict[FaultKey, Tally], former_names: Mapping[str, tuple[str, ...]]
) -> FaultKey:
    """Return a finding's key, preferring one that is already `known`.

    The fault of a shared mesh may be recorded under the name of any of its instances, because their
    order can change between exports. Any fault may be recorded under its parts' `former_names`.
    """
    sides = [
        names
        for names in ([finding.part, *finding.instances], [finding.other])
        if names[0] is not None
    ]

    def keys(kind: str, choices: list[list[Any]]) -> list[FaultKey]:
        return [FaultKey(finding.rule, kind, tuple(sorted(names))) for names in product(*choices)]

    own = keys(finding.kind, sides)
    wider = [
        [*names, *(old for n in names for old in former_names.get(str(n), ()))] for names in sides
    ]
    candidates = own + keys(finding.kind, wider)
    if finding.rule == _CLASH_RULE:
        # The bodies of two parts that overlap can clash in any way.
        exact = own[0].parts
        candidates += [k for kind in _OVERLAP_KINDS for k in keys(kind, wider) if k.parts != exact]
    return next((fault for fault in candidates if fault in known), min(own))


def _tally(faults: Iterable[FaultKey], result: FileResult) -> dict[FaultKey, Tally]:
    tallies: dict[FaultKey, Tally] = {}
    for fault, finding in zip(faults, result.findings):  # The first has the worst severity.
        severity, items, largest = tallies.get(fault, Tally(finding.severity, 0))
        size = _converted(finding.size, result.units, result.display_units)
        # Two parts count as one clash, however many of their bodies take part.
        items = 1 if fault.rule == _CLASH_RULE else items + finding.count
        tallies[fault] = Tally(severity, items, max(size or 0, largest or 0) or None)
    return tallies


def _regression(now: Tally, was: Tally | None, units: str | None) -> str | None:
    """Return `None` if the baseline accepts a finding, or else a suffix for its message."""
    if was is None:
        return ""
    if now.items > was.items:
        return f"; the baseline accepts {was.items:,}"
    if now.size and was.size and now.size > _ALLOWED_GROWTH * was.size:
        return f"; the baseline accepts a size of {format_length(was.size, units, units)}"
    if SEVERITIES.index(now.severity) < SEVERITIES.index(was.severity):
        return f"; the baseline accepts it only as a {was.severity}"
    return None


def _resolved(
    known: dict[FaultKey, Tally],
    found: dict[FaultKey, Tally],
    result: FileResult,
    policy: Policy,
) -> Iterable[Resolved]:
    for fault, was in known.items():
        now = found[fault].items if fault in found else 0
        if now < was.items and _was_checked(fault, result, policy):
            yield Resolved(fault.rule, fault.part, was.items, now)


def _was_checked(fault: FaultKey, result: FileResult, policy: Policy) -> bool:
    """Whether the fault's rule ran on its part."""
    skips = (skip for skip in result.skipped if skip.rule == fault.rule)
    skipped = any(not skip.parts or fault.part in skip.parts for skip in skips)
    return not skipped and fault.rule in replace(policy, matches=result._matches).rules(fault.part)
