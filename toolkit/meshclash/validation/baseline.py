"""Baselines: the findings that a team has accepted, so that only new or worse ones fail.

A finding is identified by its file, rule, kind and parts, and compared by its count and severity.
Face numbers and coordinates are not used, so a baseline survives an export that reorders or moves
the faces. An entry for a part also covers the bodies that the part is split into. Lost geometry is
never accepted.
"""

from __future__ import annotations

import json
import os
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from meshclash.errors import LoadError, MeshclashError
from meshclash.finding import SEVERITIES, Finding, Severity
from meshclash.kernel.storage import write_atomically
from meshclash.plugins.results import FileResult, Resolved
from meshclash.validation.config.policy import Policy, relative_name
from meshclash.validation.documents import read_document
from meshclash.validation.inspection import NOTE_RULE

VERSION = 1
_FORMAT = "meshclash-baseline"
_CLASH_RULE = "part-clash"
_OVERLAP_KINDS = ("overlapping", "enclosed", "duplicate")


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


@dataclass
class Baseline:
    """The accepted faults of each file, keyed by its path relative to the baseline's folder."""

    path: Path
    files: dict[str, dict[_FaultKey, _Tally]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Baseline:
        if not path.exists():
            raise LoadError(path, "there is no such baseline; make it with --update-baseline")
        document = read_document(path, json.loads, "JSON")
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise LoadError(path, "it is not a meshclash baseline")
        if (version := document.get("version")) != VERSION:
            raise LoadError(path, f"it has version {version!r}, and this meshclash reads {VERSION}")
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
                    entry["severity"], entry["count"]
                )
                for entry in entries
            }
        return baseline

    def apply(self, result: FileResult, policy: Policy) -> FileResult:
        """Move a result's known findings to `accepted`, and list the faults that were resolved."""
        known = self.files.get(self._name(result.path))
        if not known:
            return result
        faults = [_key_of(finding, known, result.former_names) for finding in result.findings]
        tallies = _tally(faults, result.findings)
        suffixes = [
            "" if _is_lost_geometry(finding, result) else _regression(tallies[key], known.get(key))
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
        )

    def accept(self, result: FileResult, policy: Policy) -> None:
        """Accept a file's findings. Entries for rules that did not run are kept as they are."""
        if not _is_partial(result):
            name = self._name(result.path)
            known = self.files.get(name, {})
            kept = {
                fault: known[fault] for fault in known if not _was_checked(fault, result, policy)
            }
            faults = [_key_of(finding, known, {}) for finding in result.findings]
            self.files[name] = kept | _tally(faults, result.findings)

    def write(self) -> None:
        """Write sorted JSON with one fault per line. Files that do not exist are dropped."""
        blocks = []
        for name, faults in sorted(self.files.items()):
            if faults and self._exists(name):
                entries = (
                    {**fault._asdict(), "severity": tally.severity, "count": tally.items}
                    for fault, tally in sorted(faults.items())
                )
                lines = ",\n".join(f"      {json.dumps(entry)}" for entry in entries)
                blocks.append(f"\n    {json.dumps(name)}: [\n{lines}\n    ]")
        head = f'{{\n  "format": "{_FORMAT}",\n  "version": {VERSION},\n  "files": {{'
        try:
            write_atomically(self.path, f"{head}{','.join(blocks)}\n  }}\n}}\n".encode())
        except OSError as error:
            raise MeshclashError(f"cannot write {self.path}: {error.strerror}") from None

    def _name(self, path: str) -> str:
        return _normalized(relative_name(path, self.path.absolute().parent))

    def _exists(self, name: str) -> bool:
        forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
        return any(os.path.lexists(self.path.parent / form) for form in forms)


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
    )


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
    first, second = (result.former_names.get(str(n), ()) for n in (finding.part, finding.other))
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


def _tally(faults: Iterable[_FaultKey], findings: Iterable[Finding]) -> dict[_FaultKey, _Tally]:
    tallies: dict[_FaultKey, _Tally] = {}
    for fault, finding in zip(faults, findings):  # The first finding has the worst severity.
        severity, items = tallies.get(fault, (finding.severity, 0))
        # Two parts count as one clash, however many of their bodies take part.
        tallies[fault] = _Tally(severity, 1 if fault.rule == _CLASH_RULE else items + finding.count)
    return tallies


def _regression(now: _Tally, was: _Tally | None) -> str | None:
    """Return `None` if the baseline accepts a finding, or else a suffix for its message."""
    if was is None:
        return ""
    if now.items > was.items:
        return f"; the baseline accepts {was.items:,}"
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
    return not skipped and fault.rule in replace(policy, matches=result.matches).rules(fault.part)
