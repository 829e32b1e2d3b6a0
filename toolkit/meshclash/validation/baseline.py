"""Baselines: the findings that a team has accepted, so that only new or worse ones fail.

A finding is identified by its file, rule, kind and parts, and compared by its count and severity.
Face numbers and coordinates are not used, so a baseline survives an export that reorders or moves
the faces.
"""

from __future__ import annotations

import json
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from meshclash.errors import LoadError, MeshclashError
from meshclash.finding import SEVERITIES, Finding, Severity
from meshclash.kernel.storage import write_atomically
from meshclash.plugins.results import FileResult, Resolved
from meshclash.validation.config.policy import Policy, relative_name
from meshclash.validation.documents import read_document

VERSION = 1
_FORMAT = "meshclash-baseline"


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
        faults = [_key_of(finding, known) for finding in result.findings]
        tallies = _tally(faults, result.findings)
        new, accepted, pictures = [], [], dict(result.pictures)
        for fault, finding in zip(faults, result.findings):
            suffix = _regression(tallies[fault], known.get(fault))
            if suffix is None:
                accepted.append(finding)
                continue
            new.append(replace(finding, message=finding.message + suffix))
            if picture := result.pictures.get(finding):
                pictures[new[-1]] = picture
        return replace(
            result,
            findings=tuple(new),
            accepted=tuple(accepted),
            resolved=() if result.error else tuple(_resolved(known, tallies, result, policy)),
            pictures=pictures,
        )

    def accept(self, result: FileResult, policy: Policy) -> None:
        """Accept a file's findings. Entries for rules that did not run are kept as they are."""
        if not result.error:
            name = self._name(result.path)
            known = self.files.get(name, {})
            kept = {
                fault: known[fault] for fault in known if not _was_checked(fault, result, policy)
            }
            faults = [_key_of(finding, known) for finding in result.findings]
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


def _key_of(finding: Finding, known: dict[_FaultKey, _Tally]) -> _FaultKey:
    """Return a finding's key, preferring one that is already `known`.

    The fault of a shared mesh may be recorded under the name of any of its instances, because their
    order can change between exports.
    """
    others = () if finding.other is None else (finding.other,)
    names = [()] if finding.part is None else [(n,) for n in (finding.part, *finding.instances)]
    faults = [_FaultKey(finding.rule, finding.kind, tuple(sorted(name + others))) for name in names]
    return next((fault for fault in faults if fault in known), min(faults))


def _tally(faults: Iterable[_FaultKey], findings: Iterable[Finding]) -> dict[_FaultKey, _Tally]:
    tallies: dict[_FaultKey, _Tally] = {}
    for fault, finding in zip(faults, findings):  # The first finding has the worst severity.
        severity, items = tallies.get(fault, (finding.severity, 0))
        tallies[fault] = _Tally(severity, items + finding.count)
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
    return not skipped and fault.rule in policy.rules(fault.part)
