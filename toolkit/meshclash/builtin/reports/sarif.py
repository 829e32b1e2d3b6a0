"""SARIF 2.1.0, which code-scanning services read."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import meshclash
from meshclash.builtin.reports._wording import other_notes, repository_path, sentence
from meshclash.plugins import FileResult, Finding, ReportContext, Rule, escape_controls

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


class SarifReport:
    name = "sarif"
    summary = "For code scanning: SARIF 2.1.0."
    extension = ".sarif"
    commands = ("check",)

    def render(self, context: ReportContext) -> str:
        files = context.check.files
        results = []
        for file in files:
            results += [_result(file, finding) for finding in file.findings]
            for finding in file.accepted:
                reason = {"kind": "external", "justification": "Accepted by the baseline."}
                results.append({**_result(file, finding), "suppressions": [reason]})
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
        }
        return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.help},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(file: FileResult, finding: Finding) -> dict[str, Any]:
    location = _location(file.path)
    if parts := [part for part in dict.fromkeys((finding.part, finding.other)) if part is not None]:
        location["logicalLocations"] = [
            {"name": escape_controls(part), "kind": "object"} for part in parts
        ]
    identity = (repository_path(file.path), finding.rule, finding.kind, sorted(parts))
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(sentence(finding, file, remedy=False)),
        "locations": [location],
        "partialFingerprints": {"fault/v1": hashlib.sha256(ascii(identity).encode()).hexdigest()},
        "properties": {"count": finding.count, "faces": finding.faces, "point": finding.point},
    }


def _location(path: str) -> dict[str, Any]:
    name = repository_path(path)
    uri = Path(name).as_uri() if Path(name).is_absolute() else quote(os.fsencode(name))
    # A model has no lines, but GitHub shows no result that lacks one.
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}}


def _message(text: str) -> dict[str, str]:
    """Escape a message. SARIF reads `[text](target)` as a link and `{0}` as a placeholder."""
    plain = escape_controls(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", plain) if "](" in plain else plain}
