"""SARIF 2.1.0, within the subset and the limits that GitHub documents for code scanning.

GitHub ignores `suppressions`, so the findings that a baseline accepts are left out.
"""

import hashlib
import json
import os
import re
from collections import Counter
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import quote

import meshclash
from meshclash.builtin.reports._wording import other_notes, repository_path, sentence
from meshclash.plugins import FileResult, Finding, ReportContext, Rule, escape_controls

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MAX_RESULTS = 5_000  # GitHub keeps no more, and rejects a run with over 25,000.
_MAX_DESCRIPTION = 1_024


class SarifReport:
    name = "sarif"
    summary = "For code scanning: SARIF 2.1.0."
    extension = ".sarif"
    commands = ("check",)

    def render(self, context: ReportContext) -> str:
        files = context.check.files
        ranked = context.check.ranked()
        repeats: Counter[str] = Counter()
        results = [_result(file, finding, repeats) for file, finding in ranked[:_MAX_RESULTS]]
        errors: list[dict[str, Any]] = [
            {"level": "error", "message": _message(error)} for error in context.check.errors
        ]
        errors += [
            {"level": "error", "message": _message(file.error), "locations": [_location(file.path)]}
            for file in files
            if file.error
        ]
        notes = [
            {"level": "note", "message": _message(note), "locations": [_location(file.path)]}
            for file in files
            for note in other_notes(file)
        ]
        if len(ranked) > _MAX_RESULTS:
            text = f"Only the worst {_MAX_RESULTS:,} of {len(ranked):,} findings are listed."
            notes.insert(0, {"level": "warning", "message": _message(text)})
        used = {result["ruleId"] for result in results}
        rules = [_rule(rule) for name, rule in context.rules.items() if name in used]
        run = {
            "tool": {
                "driver": {"name": "meshclash", "version": meshclash.__version__, "rules": rules}
            },
            "invocations": [
                {"executionSuccessful": not errors, "toolExecutionNotifications": errors + notes}
            ],
            "results": results,
            "properties": {"options": context.check.options},
        }
        return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": shorten(rule.help, _MAX_DESCRIPTION, placeholder="...")},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(file: FileResult, finding: Finding, repeats: Counter[str]) -> dict[str, Any]:
    """Describe a finding. `repeats` counts the fingerprints so far, which must all differ."""
    location = _location(file.path)
    if parts := [part for part in dict.fromkeys((finding.part, finding.other)) if part is not None]:
        location["logicalLocations"] = [
            {"name": escape_controls(part), "kind": "object"} for part in parts
        ]
    identity = (repository_path(file.path), finding.rule, finding.kind, sorted(parts))
    digest = hashlib.sha256((ascii(identity) + finding.subkind).encode()).hexdigest()
    repeats[digest] += 1
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(sentence(finding, file, remedy=False)),
        "locations": [location],
        "partialFingerprints": {
            # GitHub matches alerts by this key alone. Its own value would be a hash of line 1.
            "primaryLocationLineHash": f"{digest[:16]}:{repeats[digest]}",
            "fault/v1": digest,
        },
        "properties": {key: getattr(finding, key) for key in ("count", "size", "faces", "point")},
    }


def _location(path: str) -> dict[str, Any]:
    name = repository_path(path)
    uri = Path(name).as_uri() if Path(name).is_absolute() else quote(os.fsencode(name))
    # A model has no lines, but GitHub shows no result that lacks one.
    region = dict.fromkeys(("startLine", "startColumn", "endLine", "endColumn"), 1)
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> dict[str, str]:
    """Escape a message. SARIF reads `[text](target)` as a link and `{0}` as a placeholder."""
    plain = escape_controls(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", plain) if "](" in plain else plain}
