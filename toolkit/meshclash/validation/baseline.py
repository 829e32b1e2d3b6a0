"""Baselines: the findings that a team has accepted, so that only new or worse ones fail.

A finding is known by its file, rule, kind and parts, and weighed by its count and severity. No face
number or coordinate takes part, so a baseline survives an export that reorders or moves the faces.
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


class _Fault(NamedTuple):
    rule: str
    kind: str
    parts: tuple[str, ...]

    @property
    def part(self) -> str | None:
        return self.parts[0] if self.parts else None


class _Weight(NamedTuple):
    severity: Severity
    items: int


@dataclass
class Baseline:
    """The accepted faults of each file, by its path from the baseline's folder."""

    path: Path
    files: dict[str, dict[_Fault, _Weight]] = field(default_factory=dict)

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
            baseline.files[_normal(name)] = {
                _Fault(entry["rule"], entry["kind"], tuple(sorted(entry["parts"]))): _Weight(
                    entry["severity"], entry["count"]
                )
                for entry in entries
            }
        return baseline

    def judge(self, result: FileResult, policy: Policy) -> FileResult:
        """The result with its known findings moved to `accepted`, and what was `resolved`."""
        known = self.files.get(self._name(result.path))
        if not known:
            return result
        faults = [_identify(finding, known) for finding in result.findings]
        weights = _weigh(faults, result.findings)
        new, accepted, pictures = [], [], dict(result.pictures)
        for fault, finding in zip(faults, result.findings):
            worse = _worsening(weights[fault], known.get(fault))
            if worse is None:
                accepted.append(finding)
                continue
            new.append(replace(finding, message=finding.message + worse))
            if picture := result.pictures.get(finding):
                pictures[new[-1]] = picture
        return replace(
            result,
            findings=tuple(new),
            accepted=tuple(accepted),
            resolved=() if result.error else tuple(_resolved(known, weights, result, policy)),
            pictures=pictures,
        )

    def accept(self, result: FileResult, policy: Policy) -> None:
        """Make a file's findings its entry. What this run did not look for stays as it was."""
        if not result.error:
            name = self._name(result.path)
            known = self.files.get(name, {})
            kept = {fault: known[fault] for fault in known if not _sought(fault, result, policy)}
            faults = [_identify(finding, known) for finding in result.findings]
            self.files[name] = kept | _weigh(faults, result.findings)

    def write(self) -> None:
        """Sorted, and a fault to a line, for diffs. Files that no longer exist are dropped."""
        blocks = []
        for name, faults in sorted(self.files.items()):
            if faults and self._exists(name):
                entries = (
                    {**fault._asdict(), "severity": weight.severity, "count": weight.items}
                    for fault, weight in sorted(faults.items())
                )
                lines = ",\n".join(f"      {json.dumps(entry)}" for entry in entries)
                blocks.append(f"\n    {json.dumps(name)}: [\n{lines}\n    ]")
        head = f'{{\n  "format": "{_FORMAT}",\n  "version": {VERSION},\n  "files": {{'
        try:
            write_atomically(self.path.resolve(), f"{head}{','.join(blocks)}\n  }}\n}}\n".encode())
        except OSError as error:
            raise MeshclashError(f"cannot write {self.path}: {error.strerror}") from None

    def _name(self, path: str) -> str:
        return _normal(relative_name(path, self.path.absolute().parent))

    def _exists(self, name: str) -> bool:
        forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
        return any(os.path.lexists(self.path.parent / form) for form in forms)


def _normal(name: str) -> str:
    """macOS spells an accented name in other code points than Linux and Windows do."""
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


def _identify(finding: Finding, known: dict[_Fault, _Weight]) -> _Fault:
    """A shared mesh's fault may be known under any instance's name, as their order can change."""
    others = () if finding.other is None else (finding.other,)
    names = [()] if finding.part is None else [(n,) for n in (finding.part, *finding.instances)]
    faults = [_Fault(finding.rule, finding.kind, tuple(sorted(name + others))) for name in names]
    return next((fault for fault in faults if fault in known), min(faults))


def _weigh(faults: Iterable[_Fault], findings: Iterable[Finding]) -> dict[_Fault, _Weight]:
    weights: dict[_Fault, _Weight] = {}
    for fault, finding in zip(faults, findings):  # the worst come first
        severity, items = weights.get(fault, (finding.severity, 0))
        weights[fault] = _Weight(severity, items + finding.count)
    return weights


def _worsening(now: _Weight, was: _Weight | None) -> str | None:
    """What to add to the message of a finding that is not accepted; `None` if it is."""
    if was is None:
        return ""
    if now.items > was.items:
        return f"; the baseline accepts {was.items:,}"
    if SEVERITIES.index(now.severity) < SEVERITIES.index(was.severity):
        return f"; the baseline accepts it only as a {was.severity}"
    return None


def _resolved(
    known: dict[_Fault, _Weight], found: dict[_Fault, _Weight], result: FileResult, policy: Policy
) -> Iterable[Resolved]:
    for fault, was in known.items():
        now = found[fault].items if fault in found else 0
        if now < was.items and _sought(fault, result, policy):
            yield Resolved(fault.rule, fault.part, was.items, now)


def _sought(fault: _Fault, result: FileResult, policy: Policy) -> bool:
    """Whether the fault's rule ran on its part."""
    skips = (skip for skip in result.skipped if skip.rule == fault.rule)
    skipped = any(not skip.parts or fault.part in skip.parts for skip in skips)
    return not skipped and fault.rule in policy.rules(fault.part)
