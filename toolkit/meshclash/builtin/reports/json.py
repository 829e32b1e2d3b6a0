"""The JSON report. `docs/check.schema.json` describes its fields for `check`."""

import json
from dataclasses import asdict
from typing import Any

import meshclash as mc
from meshclash.builtin.reports._clash_groups import places
from meshclash.plugins import CheckResult, ClashResult, FileResult, MotionResult, ReportContext

VERSION = 1

_encoded = json.JSONEncoder(allow_nan=False).encode


class JsonReport:
    name = "json"
    summary = "For programs: every field, under a published schema."
    extension = ".json"
    commands = ("check", "collide", "motion")

    def render(self, context: ReportContext) -> str:
        result = context.result
        if isinstance(result, CheckResult):
            fields = _check(result)
        else:
            fields = _collide(result) if isinstance(result, ClashResult) else _motion(result)
        text = _format({"version": VERSION, **fields})
        return text.replace("##", "#\\u0023")  # CI runners execute `##[command]` in a log.


def _check(result: CheckResult) -> dict[str, Any]:
    return {
        "passed": result.passed,
        "errors": result.errors,
        "unsupported": result.unsupported,
        "options": result.options,
        "files": [_file(file) for file in result.files],
    }


def _file(file: FileResult) -> dict[str, Any]:
    return {
        "path": file.path,
        "status": file.status,
        "error": file.error,
        "faces": file.faces,
        "parts": file.parts,
        "findings": [vars(finding) for finding in file.findings],
        "accepted": [vars(finding) for finding in file.accepted],
        "resolved": [resolved._asdict() for resolved in file.resolved],
        "skipped": [asdict(skip) for skip in file.skipped],
        "moved_from": file.moved_from,
        "units": file.units,
        "display_units": file.display_units,
        "notes": [asdict(note) for note in file.notes],
    }


def _scene(result: ClashResult | MotionResult) -> dict[str, Any]:
    return {
        "passed": result.passed,
        "unreadable": result.unreadable,
        "units": result.scene.units,
        "display_units": result.scene.display_units,
        "notes": [asdict(note) for note in result.scene.notes],
    }


def _collide(result: ClashResult) -> dict[str, Any]:
    return {
        **_scene(result),
        "clearance": result.clearance,
        "related_left_out": result.related_left_out,
        "options": result.options,
        "parts": [part.name for part in result.scene],
        "clashes": [_clash(clash, result) for clash in result.clashes],
        "resolved": [
            {
                "a": entry.a.label,
                "b": entry.b.label,
                "paths": (entry.a.path, entry.b.path),
                **{name: getattr(entry, name) for name in ("kind", "depth", "gap", "reason")},
            }
            for entry in result.resolved
        ],
    }


def _clash(clash: "mc.Clash", result: ClashResult) -> dict[str, Any]:
    scene, decision = result.scene, result.review[clash]
    return {
        **{name: getattr(clash, name) for name in ("a", "b", "kind", "depth", "gap", "tolerance")},
        "related": clash.related,
        "point": tuple(clash.point.tolist()),
        "paths": (scene[clash.a].path, scene[clash.b].path),
        "caveat": clash.caveat,
        "id": decision.id,
        "status": decision.status,
        "reason": decision.reason,
        "faceted": clash.faceted,
        "volume": clash.volume,
        "places": tuple({"point": at.tolist(), "depth": depth} for at, depth in places(clash)),
    }


def _motion(result: MotionResult) -> dict[str, Any]:
    motion, least = result.motion, result.least_clearance

    def moment(t: float | None) -> dict[str, Any] | None:
        if t is None:
            return None
        return {"t": t, "position": motion.position(t), "configuration": motion.configuration(t)}

    def event(fields: dict[str, Any], *times: str) -> dict[str, Any]:
        place = {"point": tuple(fields["point"].tolist()), **(moment(fields["t"]) or {})}
        return {**fields, **place, **{name: moment(fields[name]) for name in times}}

    return {
        **_scene(result),
        "clearance": result.clearance,
        "options": result.options,
        "parts": [part.name for part in result.scene],
        "motion": {name: getattr(motion, name) for name in ("summary", "duration", "measure")},
        **{name: getattr(result, name) for name in ("pairs", "sampled", "frames", "rate")},
        "clashes": [event(vars(clash), "until", "seen_at") for clash in result.clashes],
        "deforming": result.deforming,
        "truncated": result.truncated,
        "least_clearance": least and event(least._asdict()),
        "meeting_at_start": [
            {**each._asdict(), "parted": moment(each.parted)} for each in result.meeting_at_start
        ],
    }


def _format(value: Any, margin: str = "") -> str:
    """Format indented JSON, but keep a record without nested records on one line."""
    inner = margin + "  "
    if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()):
        lines = [f"{inner}{_encoded(key)}: {_format(value[key], inner)}" for key in value]
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _format(item, inner) for item in value) + f"\n{margin}]"
    return _encoded(value)
