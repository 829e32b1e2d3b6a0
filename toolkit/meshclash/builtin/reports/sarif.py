"""SARIF 2.1.0, within the subset and the limits that GitHub documents for code scanning.

GitHub ignores `suppressions`, so whatever a baseline accepts is left out.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import meshclash
from meshclash.builtin.reports._clash_groups import (
    FACET_REMEDY,
    REMEDIES,
    UNDECIDED,
    change,
    length,
    place,
    verdict,
)
from meshclash.builtin.reports._wording import other_notes, repository_path, sentence
from meshclash.plugins import ClashResult, FileResult, Finding, ReportContext, escape_controls

if TYPE_CHECKING:
    from meshclash import Clash

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MAX_RESULTS = 5_000  # GitHub keeps no more, and rejects a run with over 25,000.
_MAX_DESCRIPTION = 1_024
_CLASHES = {
    "duplicate": "Two parts are the same surface in the same place.",
    "enclosed": "A part lies inside another's material.",
    "overlapping": "Two parts overlap by more than the tolerance.",
    "near": "Two parts are closer than the clearance.",
    UNDECIDED: "Whether two parts clash cannot be judged.",
}
_UNDECIDED_REMEDY = "The message says why. Mend the mesh, or look at the pair and accept it."


class SarifReport:
    name = "sarif"
    summary = "For code scanning: SARIF 2.1.0."
    extension = ".sarif"
    commands = ("check", "collide")

    def render(self, context: ReportContext) -> str:
        result = context.result
        run = _of_collide(result) if isinstance(result, ClashResult) else _of_check(context)
        results, notes = run.results, run.notifications
        if run.total > _MAX_RESULTS:
            text = f"Only the worst {_MAX_RESULTS:,} of {run.total:,} results are listed."
            notes = [_notification("warning", text), *notes]
        _number_fingerprints(results)
        used = {each["ruleId"] for each in results}
        rules = [rule for rule in run.rules if rule["id"] in used]
        succeeded = not any(each["level"] == "error" for each in notes)
        document = {
            "tool": {
                "driver": {"name": "meshclash", "version": meshclash.__version__, "rules": rules}
            },
            "invocations": [
                {"executionSuccessful": succeeded, "toolExecutionNotifications": notes}
            ],
            "results": results,
            "properties": {"options": result.options},
        }
        return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [document]})


class _Run(NamedTuple):
    results: list[Json]  # the worst of the `total`
    total: int
    rules: list[Json]
    notifications: list[Json]


def _of_check(context: ReportContext) -> _Run:
    files, ranked = context.check.files, context.check.ranked()
    notes = [_notification("error", error) for error in context.check.errors]
    notes += [_notification("error", file.error, file.path) for file in files if file.error]
    notes += [_notification("note", note, f.path) for f in files for note in other_notes(f)]
    rules = [
        _rule(rule.name, rule.severity, rule.summary, rule.help, rule.remedy)
        for rule in context.rules.values()
    ]
    return _Run([_finding(*each) for each in ranked[:_MAX_RESULTS]], len(ranked), rules, notes)


def _of_collide(result: ClashResult) -> _Run:
    faults = result.faults
    notes = [_notification("error", "it cannot be read", path) for path in result.unreadable]
    notes += [
        _notification("error" if note.lossy else "note", note.message, note.path)
        for note in result.scene.notes
    ]
    rules = [
        _rule(f"clash-{kind}", "error", summary, summary, REMEDIES.get(kind, _UNDECIDED_REMEDY))
        for kind, summary in _CLASHES.items()
    ]
    return _Run([_clash(each, result) for each in faults[:_MAX_RESULTS]], len(faults), rules, notes)


def _rule(name: str, level: str, summary: str, description: str, remedy: str) -> Json:
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": shorten(description, _MAX_DESCRIPTION, placeholder="...")},
        "help": {"text": remedy},
        "defaultConfiguration": {"level": level},
    }


def _finding(file: FileResult, finding: Finding) -> Json:
    parts = [part for part in dict.fromkeys((finding.part, finding.other)) if part is not None]
    identity = (repository_path(file.path), finding.rule, finding.kind, sorted(parts))
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(sentence(finding, file, remedy=False)),
        "locations": [_location(file.path, parts)],
        "partialFingerprints": _fingerprints(ascii(identity) + finding.subkind),
        "properties": {key: getattr(finding, key) for key in ("count", "size", "faces", "point")},
    }


def _clash(clash: Clash, result: ClashResult) -> Json:
    """Describe a clash, on the file of its first part. A second file is a related location."""
    scene, decision = result.scene, result.review[clash]
    parts: dict[str, list[str]] = {}
    for name in (clash.a, clash.b):
        source = scene[name].source
        parts.setdefault(str(source.path) if source else result.paths[0], []).append(name)
    first, *others = (_location(*each) for each in sorted(parts.items()))
    depth, gap = length(clash.depth, scene), length(clash.gap, scene)
    extent = f", {depth} deep" if depth else f", {gap} apart" if gap else ""
    fault = f"{clash.a} and {clash.b}: {verdict(clash)}{extent} at {place(clash, scene)}"
    details = clash.caveat, FACET_REMEDY if clash.faceted else "", change(clash, result)
    sentences = [each.removesuffix(".") + "." for each in (fault, *details) if each]
    identity = sorted(map(repository_path, parts)), decision.id
    return {
        "ruleId": f"clash-{verdict(clash)}",
        "level": "error",
        "message": _message(" ".join(sentences)),
        "locations": [first],
        "relatedLocations": others,
        "partialFingerprints": _fingerprints(ascii(identity)),
        "properties": {
            "status": decision.status,
            "depth": clash.depth,
            "gap": clash.gap,
            "point": list(map(float, clash.point)),
        },
    }


def _fingerprints(identity: str) -> dict[str, str]:
    return {"fault/v1": hashlib.sha256(identity.encode()).hexdigest()}


def _number_fingerprints(results: list[Json]) -> None:
    """Add the key by which GitHub matches alerts. Its own value would be a hash of line 1."""
    repeats: Counter[str] = Counter()
    for fingerprints in (each["partialFingerprints"] for each in results):
        repeats[digest := fingerprints["fault/v1"]] += 1
        fingerprints["primaryLocationLineHash"] = f"{digest[:16]}:{repeats[digest]}"


def _notification(level: str, text: str, path: str | None = None) -> Json:
    where = {"locations": [_location(path)]} if path else {}
    return {"level": level, "message": _message(text), **where}


def _location(path: str, parts: Sequence[str] = ()) -> Json:
    name = repository_path(path)
    uri = Path(name).as_uri() if Path(name).is_absolute() else quote(os.fsencode(name))
    # A model has no lines, but GitHub shows no result that lacks one.
    region = dict.fromkeys(("startLine", "startColumn", "endLine", "endColumn"), 1)
    physical = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    logical = [{"name": escape_controls(part), "kind": "object"} for part in parts]
    return {**physical, "logicalLocations": logical} if parts else physical


def _message(text: str) -> dict[str, str]:
    """Escape a message. SARIF reads `[text](target)` as a link and `{0}` as a placeholder."""
    plain = escape_controls(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", plain) if "](" in plain else plain}
