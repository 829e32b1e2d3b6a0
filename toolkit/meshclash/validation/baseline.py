"""Baselines: the findings that a team has accepted, so that only new or worse ones fail.

A finding is identified by its file, rule, kind and parts, and compared by its count, size and
severity. Face numbers and coordinates are not used, so a baseline survives an export that reorders
or moves the faces. An entry for a part also covers the bodies that the part is split into. Lost
geometry is never accepted.

Version 2 added each entry's `size`, and the table of `models` by which a moved file is known.
"""

from __future__ import annotations

import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.text import parse_json
from meshclash.files.units import METRES, format_length, unit_factor
from meshclash.finding import SEVERITIES, Finding, Severity
from meshclash.kernel.storage import write_atomically
from meshclash.plugins.results import FileResult, Resolved
from meshclash.validation.config.policy import Policy, relative_name
from meshclash.validation.documents import read_document
from meshclash.validation.inspection import NOTE_RULE
from meshclash.validation.moves import find_moves, renamed_part

VERSION = 2
_FORMAT = "meshclash-baseline"
_CLASH_RULE = "part-clash"
_OVERLAP_KINDS = ("overlapping", "enclosed", "duplicate")
_ALLOWED_GROWTH = 1.1  # of an accepted finding's size


class _FaultKey(NamedTuple):
    rule: str
    kind: str
    parts: tuple[str, ...]

    @property
    def part(self) -> str | None:
        return self.parts[0] if self.parts else None


class _Tally(NamedTuple):
    severity: Severity
    items: int
    size: float | None = None  # of the largest fault, in the unit that the file is written in


class _Model(NamedTuple):
    sketch: str = ""
    units: str | None = None


@dataclass
class Baseline:
    """The accepted faults of each file, keyed by its path relative to the baseline's folder."""

    path: Path
    files: dict[str, dict[_FaultKey, _Tally]] = field(default_factory=dict)
    models: dict[str, _Model] = field(default_factory=dict)
    _moves: dict[str, str] = field(default_factory=dict, init=False)  # new names to old ones

    @classmethod
    def read(cls, path: Path) -> Baseline:
        if not path.exists():
            raise LoadError(path, "there is no such baseline; make it with --update-baseline")
        document = read_document(path, parse_json)
        if document.get("format") != _FORMAT:
            raise LoadError(path, "it is not a meshclash baseline")
        if (version := document.get("version")) not in range(1, VERSION + 1):
            raise LoadError(
                path, f"it has version {version!r}, and this meshclash reads 1 to {VERSION}"
            )
        if not isinstance(files := document.get("files"), dict):
            raise LoadError(path, "its `files` must be an object")
        baseline = cls(path)
        for name, entries in files.items():
            if not isinstance(entries, list) or not all(map(_is_entry, entries)):
                raise LoadError(
                    path, f"{name!r} must have a list of rule, kind, parts, severity and count"
                )
            baseline.files[_normalized(name)] = {
                _FaultKey(entry["rule"], entry["kind"], tuple(sorted(entry["parts"]))): _Tally(
                    entry["severity"], entry["count"], entry.get("size")
                )
                for entry in entries
            }
        models = document.get("models", {})
        if not isinstance(models, dict) or not all(map(_is_model, models.values())):
            raise LoadError(path, "its `models` must give each file a sketch and a unit")
        for name, model in models.items():
            baseline.models[_normalized(name)] = _Model(model["sketch"], model.get("units"))
        return baseline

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
            self.models[new] = self.models.pop(old, _Model())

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
            sketch = result._sketch or self.models.get(name, _Model()).sketch
            self.models[name] = _Model(sketch, result.display_units)

    def write(self) -> None:
        """Write sorted JSON with one fault per line. Files that do not exist are dropped."""
        names = sorted(name for name, faults in self.files.items() if faults and self._exists(name))
        files = {name: _entry_lines(self.files[name]) for name in names}
        models = {n: _record(self.models[n]._asdict()) for n in names if n in self.models}
        members = [f'"format": "{_FORMAT}"', f'"version": {VERSION}', _table("files", files)]
        members += [_table("models", models)] if models else []
        try:
            write_atomically(self.path, ("{\n  " + ",\n  ".join(members) + "\n}\n").encode())
        except OSError as error:
            raise MeshclashError(f"cannot write {self.path}: {error.strerror}") from None

    def _known(self, result: FileResult) -> dict[_FaultKey, _Tally]:
        """Return a file's entries, with their sizes in the unit that it is written in today."""
        name = self._name(result.path)
        units = self.models.get(name, _Model()).units
        return {
            fault: tally._replace(size=_converted(tally.size, units, result.display_units))
            for fault, tally in self.files.get(name, {}).items()
        }

    def _name(self, path: str) -> str:
        return _normalized(relative_name(path, self.path.absolute().parent))

    def _exists(self, name: str) -> bool:
        forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
        return any(os.path.lexists(self.path.parent / form) for form in forms)


def _table(key: str, values: Mapping[str, str]) -> str:
    rows = ",".join(f"\n    {json.dumps(name)}: {value}" for name, value in values.items())
    return f'"{key}": {{{rows}\n  }}'


def _entry_lines(faults: Mapping[_FaultKey, _Tally]) -> str:
    entries = (
        {**fault._asdict(), "severity": severity, "count": items, "size": size}
        for fault, (severity, items, size) in sorted(faults.items())
    )
    return "[\n" + ",\n".join(f"      {_record(entry)}" for entry in entries) + "\n    ]"


def _record(fields: Mapping[str, object]) -> str:
    return json.dumps({key: value for key, value in fields.items() if value is not None})


def _converted(size: float | None, units: str | None, to: str | None) -> float | None:
    """Convert a size if both units are known, and round it to keep noise out of diffs."""
    if size is None:
        return None
    return float(f"{size * (unit_factor(units, to) if units and to else 1):.3g}")


def _normalized(name: str) -> str:
    """Normalize a file name, because macOS encodes accents differently from Linux and Windows."""
    return unicodedata.normalize("NFC", name)


def _is_entry(entry: Any) -> bool:
    shape = {"rule": str, "kind": str, "parts": list, "severity": str, "count": int}
    return (
        isinstance(entry, dict)
        and all(type(entry.get(key)) is kind for key, kind in shape.items())
        and all(isinstance(part, str) for part in entry["parts"])
        and entry["severity"] in SEVERITIES
        and entry["count"] >= 0
        and (entry.get("size") is None or _is_length(entry["size"]))
    )


def _is_length(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= sys.float_info.max


def _is_model(model: Any) -> bool:
    return (
        isinstance(model, dict)
        and isinstance(model.get("sketch"), str)
        and model.get("units") in (None, *METRES)
    )


def _is_same(name: str, known: dict[_FaultKey, _Tally], result: FileResult) -> bool:
    """Whether a file has the same name as one in another folder had, and the same faults."""
    if Path(name).name != _normalized(Path(result.path).name):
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
    finding: Finding, known: dict[_FaultKey, _Tally], former_names: Mapping[str, tuple[str, ...]]
) -> _FaultKey:
    """Return a finding's key, preferring one that is already `known`.

    The fault of a shared mesh may be recorded under the name of any of its instances, because their
    order can change between exports. Any fault may be recorded under its parts' `former_names`.
    """
    sides = [
        names
        for names in ([finding.part, *finding.instances], [finding.other])
        if names[0] is not None
    ]

    def keys(kind: str, choices: list[list[Any]]) -> list[_FaultKey]:
        return [_FaultKey(finding.rule, kind, tuple(sorted(names))) for names in product(*choices)]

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


def _tally(faults: Iterable[_FaultKey], result: FileResult) -> dict[_FaultKey, _Tally]:
    tallies: dict[_FaultKey, _Tally] = {}
    for fault, finding in zip(faults, result.findings):  # The first has the worst severity.
        severity, items, largest = tallies.get(fault, _Tally(finding.severity, 0))
        size = _converted(finding.size, result.units, result.display_units)
        # Two parts count as one clash, however many of their bodies take part.
        items = 1 if fault.rule == _CLASH_RULE else items + finding.count
        tallies[fault] = _Tally(severity, items, max(size or 0, largest or 0) or None)
    return tallies


def _regression(now: _Tally, was: _Tally | None, units: str | None) -> str | None:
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
    known: dict[_FaultKey, _Tally],
    found: dict[_FaultKey, _Tally],
    result: FileResult,
    policy: Policy,
) -> Iterable[Resolved]:
    for fault, was in known.items():
        now = found[fault].items if fault in found else 0
        if now < was.items and _was_checked(fault, result, policy):
            yield Resolved(fault.rule, fault.part, was.items, now)


def _was_checked(fault: _FaultKey, result: FileResult, policy: Policy) -> bool:
    """Whether the fault's rule ran on its part."""
    skips = (skip for skip in result.skipped if skip.rule == fault.rule)
    skipped = any(not skip.parts or fault.part in skip.parts for skip in skips)
    return not skipped and fault.rule in replace(policy, matches=result._matches).rules(fault.part)
