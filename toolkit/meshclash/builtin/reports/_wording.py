"""Phrases that several reports share."""

import os
from collections.abc import Sequence
from pathlib import Path

from meshclash.plugins import (
    CheckResult,
    ClashResult,
    FileResult,
    Finding,
    MotionResult,
    format_length,
    format_point,
    pluralize,
)

_MAX_NOTES = 10
_COLLIDE_DEFAULTS = {"split": True, "geometry": "collision"}


def subject(finding: Finding) -> str:
    """Name a finding's parts, as in "bolt and 3 more instances". Return "" for a whole file."""
    if finding.part is None:
        return ""
    more = f" and {pluralize(len(finding.instances), 'more instance')}" if finding.instances else ""
    return finding.part + more


def location(finding: Finding, file: FileResult) -> str:
    if finding.point is None or finding.whole:
        return ""
    return f" at {format_point(finding.point, file.units, file.display_units)}"


def sentence(finding: Finding, file: FileResult, *, remedy: bool = True) -> str:
    """Join a finding's parts, message, location and remedy, for a report with one text field."""
    about = f"{subject(finding)}: " if finding.part is not None else ""
    advice = finding.remedy if remedy else ""
    fault = finding.message.removesuffix(".") + location(finding, file)
    return f"{about}{fault}. {advice}".rstrip()


def other_notes(file: FileResult) -> list[str]:
    """Return the file's notes that are not among its findings."""
    reported = {finding.message for finding in file.findings + file.accepted}
    return [note.message for note in file.notes if reported.isdisjoint((note.message, str(note)))]


def caveats(result: CheckResult) -> list[str]:
    """List what was assumed or not checked: notes, skipped rules and files that were left out."""
    skips: dict[tuple[str, str], list[str]] = {}
    for file in result.files:
        for skip in file.skipped:
            skips.setdefault((skip.rule, skip.reason), []).append(_skipped_parts(file, skip.parts))
    lines = _note_lines(result)
    for (rule, reason), where in skips.items():
        extent = f" in {pluralize(len(where), 'file')}" if len(result.files) > 1 else where[0]
        lines.append(f"Skipped {rule}{extent}: {reason}")
    if others := result.unsupported:
        names = ", ".join(others[:3]) + ", ..." * (len(others) > 3)
        lines.append(f"Left out {pluralize(len(others), 'file')} with no reader: {names}")
    return lines


def _note_lines(result: CheckResult) -> list[str]:
    paths: dict[str, list[str]] = {}
    for file in result.files:
        for message in other_notes(file):
            paths.setdefault(message, []).append(file.path)
    lines = [
        f"Note on {own[0] if len(own) == 1 else pluralize(len(own), 'file')}: {message}"
        for message, own in paths.items()
    ]
    if (more := len(lines) - _MAX_NOTES) > 1:
        lines[_MAX_NOTES:] = [f"The JSON report has {more:,} more notes."]
    return lines


def _skipped_parts(file: FileResult, parts: Sequence[str]) -> str:
    if len(parts) in (0, file.parts):
        return ""
    return f" on {parts[0] if len(parts) == 1 else pluralize(len(parts), 'part')}"


def describe_options(result: CheckResult | ClashResult | MotionResult) -> str:
    """List the options that are not the defaults, as in "tolerance 0.1 mm, allow-facets"."""
    options = dict(result.options)
    if not isinstance(result, CheckResult):
        scene = result.scene
        for name in ("tolerance", "clearance"):
            if isinstance(value := options[name], float | int) and (value or name == "tolerance"):
                options[name] = format_length(value, scene.units, scene.display_units)
        options = {
            name: value
            for name, value in options.items()
            if value != _COLLIDE_DEFAULTS.get(name) and (value or name in _COLLIDE_DEFAULTS)
        }
    words = [_option(name.replace("_", "-"), value) for name, value in options.items()]
    return ", ".join(words) or "the defaults"


def _option(name: str, value: object) -> str:
    if isinstance(value, bool):
        return name if value else f"no-{name}"
    items = value if isinstance(value, list | tuple) else [value]
    return " ".join([name, *(",".join(e) if isinstance(e, tuple) else str(e) for e in items)])


def repository_path(path: str) -> str:
    """Return a path as code hosts expect it: relative to the working folder, with `/`."""
    whole = Path(os.path.normpath(Path(path).absolute()))
    return (whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole).as_posix()
