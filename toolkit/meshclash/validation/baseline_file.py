"""The entries of a baseline, and reading and writing its JSON file.

Version 2 added each entry's `size`, and the table of `models` by which a moved file is known.
"""

from __future__ import annotations

import json
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.text import parse_json
from meshclash.files.units import METRES
from meshclash.finding import SEVERITIES, Severity
from meshclash.kernel.storage import write_atomically
from meshclash.validation.documents import read_document

VERSION = 2
_FORMAT = "meshclash-baseline"


class FaultKey(NamedTuple):
    rule: str
    kind: str
    parts: tuple[str, ...]

    @property
    def part(self) -> str | None:
        return self.parts[0] if self.parts else None


class Tally(NamedTuple):
    severity: Severity
    items: int
    size: float | None = None  # of the largest fault, in the unit that the file is written in


class Model(NamedTuple):
    sketch: str = ""
    units: str | None = None


def read_baseline(path: Path) -> tuple[dict[str, dict[FaultKey, Tally]], dict[str, Model]]:
    """Return the accepted faults and the models, both by the names of their files."""
    if not path.exists():
        raise LoadError(path, "there is no such baseline; make it with --update-baseline")
    document = read_document(path, parse_json)
    if document.get("format") == "meshclash-clash-baseline":
        raise LoadError(path, "it is a baseline of collide; check needs a file of its own")
    if document.get("format") != _FORMAT:
        raise LoadError(path, "it is not a meshclash baseline")
    if (version := document.get("version")) not in range(1, VERSION + 1):
        raise LoadError(
            path, f"it has version {version!r}, and this meshclash reads 1 to {VERSION}"
        )
    if not isinstance(files := document.get("files"), dict):
        raise LoadError(path, "its `files` must be an object")
    faults = {}
    for name, entries in files.items():
        if not isinstance(entries, list) or not all(map(_is_entry, entries)):
            raise LoadError(
                path, f"{name!r} must have a list of rule, kind, parts, severity and count"
            )
        faults[normalized_name(name)] = {
            FaultKey(entry["rule"], entry["kind"], tuple(sorted(entry["parts"]))): Tally(
                entry["severity"], entry["count"], entry.get("size")
            )
            for entry in entries
        }
    models = document.get("models", {})
    if not isinstance(models, dict) or not all(map(_is_model, models.values())):
        raise LoadError(path, "its `models` must give each file a sketch and a unit")
    return faults, {
        normalized_name(name): Model(model["sketch"], model.get("units"))
        for name, model in models.items()
    }


def write_baseline(
    path: Path, files: Mapping[str, Mapping[FaultKey, Tally]], models: Mapping[str, Model]
) -> None:
    """Write JSON with one fault per line, sorted within each file."""
    entries = {name: _entry_lines(faults) for name, faults in files.items()}
    records = {name: _record(model._asdict()) for name, model in models.items()}
    members = [f'"format": "{_FORMAT}"', f'"version": {VERSION}', _table("files", entries)]
    members += [_table("models", records)] if models else []
    try:
        write_atomically(path, ("{\n  " + ",\n  ".join(members) + "\n}\n").encode())
    except OSError as error:
        raise MeshclashError(f"cannot write {path}: {error.strerror}") from None


def _table(key: str, values: Mapping[str, str]) -> str:
    rows = ",".join(f"\n    {json.dumps(name)}: {value}" for name, value in values.items())
    return f'"{key}": {{{rows}\n  }}'


def _entry_lines(faults: Mapping[FaultKey, Tally]) -> str:
    entries = (
        {**fault._asdict(), "severity": severity, "count": items, "size": size}
        for fault, (severity, items, size) in sorted(faults.items())
    )
    return "[\n" + ",\n".join(f"      {_record(entry)}" for entry in entries) + "\n    ]"


def _record(fields: Mapping[str, object]) -> str:
    return json.dumps({key: value for key, value in fields.items() if value is not None})


def normalized_name(name: str) -> str:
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
