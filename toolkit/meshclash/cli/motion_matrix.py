"""The outputs of `meshclash motion --matrix`: text, JSON and SRDF."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from lxml import etree

from meshclash.cli.console import check_output, emit, print_status, wants_color
from meshclash.cli.reporting import Formats, choose_formats, terminal_width
from meshclash.errors import ArgumentError
from meshclash.plugins.page import Page
from meshclash.plugins.text import pluralize
from meshclash.scene.scene import Scene
from meshclash.validation.motion.matrix import Entry
from meshclash.validation.spelling import unknown

_FORMATS = {".txt": "text", ".json": "json", ".srdf": "srdf"}
_SIGNATURE = "This collision matrix was made by meshclash"


def matrix_formats(name: str | None, outputs: Sequence[Path], inputs: Sequence[str]) -> Formats:
    """Validate the outputs, and return the format of each. Call it before the work."""
    if name is not None and name not in _FORMATS.values():
        raise unknown("format", name, _FORMATS.values())
    # An SRDF can be loaded, so `choose_formats` would refuse its name as a model's.
    srdfs = [output for output in outputs if output.suffix.lower() == ".srdf"]
    for output in srdfs:
        check_output(output, inputs)
        if output.exists() and _SIGNATURE.encode() not in output.read_bytes():
            raise ArgumentError(
                f"cannot write {output}: it is an SRDF from elsewhere, whose groups and pairs "
                "would be lost; give another name"
            )
    others = choose_formats(name, [each for each in outputs if each not in srdfs], _FORMATS, inputs)
    return {**others, **dict.fromkeys(srdfs, "srdf")}


def publish_matrix(formats: Formats, scene: Scene, entries: Sequence[Entry], samples: int) -> None:
    for output, name in formats.items():
        if name == "text":
            emit(_text(entries, samples, output), output)
        else:
            emit((_srdf if name == "srdf" else _json)(scene, entries, samples), output)
        if output and name == "srdf":
            print_status(f"{output} disables {pluralize(len(_disabled(entries)), 'pair')}.")


def _disabled(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.verdict != "sometimes"]


def _text(entries: Sequence[Entry], samples: int, output: Path | None) -> str:
    page = Page(wants_color(output), None if output else terminal_width())
    rows = [[(title, "dim") for title in ("collides", "basis", "links")]]
    for entry in sorted(entries, key=lambda entry: (entry.verdict, entry.sampled)):
        basis = _basis(entry, samples), "yellow" if entry.sampled else ""
        rows.append([(entry.verdict, "bold"), basis, (f"{entry.a} and {entry.b}", "cyan")])
    page.table(rows, indent=2)
    page.gap()
    counts = Counter(entry.verdict for entry in entries)
    kinds = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in sorted(counts))
    page.line((f"{pluralize(len(entries), 'pair')}: {kinds}.", "bold"))
    if sampled := sum(entry.sampled for entry in entries):
        page.line(
            f"Sampling decided {sampled:,} of them, and may have missed a rare configuration. "
            f"It tried {samples:,}; --samples sets the number."
        )
    return str(page)


def _basis(entry: Entry, samples: int) -> str:
    if entry.verdict == "adjacent":
        return "share a joint"
    if entry.verdict != "sometimes":
        return "sampled" if entry.sampled else "proved"
    return f"{entry.collisions:,} of {samples:,}" if entry.collisions else "between the samples"


def _json(scene: Scene, entries: Sequence[Entry], samples: int) -> str:
    fields = {
        "version": 1,
        "samples": samples,
        "pairs": [entry._asdict() for entry in entries],
        "notes": [asdict(note) for note in scene.notes],
    }
    return json.dumps(fields).replace("##", "#\\u0023")  # as in the JSON report


def _srdf(scene: Scene, entries: Sequence[Entry], samples: int) -> str:
    robot = etree.Element("robot", name=next((p.path[0] for p in scene if p.path[1:]), "robot"))
    robot.append(etree.Comment(f" {_SIGNATURE}. "))
    headings = {
        False: "These pairs share a joint, or their reason is proved.",
        True: f"These pairs rest on sampling, at {samples:,} random configurations.",
    }
    for sampled, heading in headings.items():
        if chosen := [entry for entry in _disabled(entries) if entry.sampled == sampled]:
            robot.append(etree.Comment(f" {heading} "))
        for entry in chosen:
            pair = {"link1": entry.a, "link2": entry.b, "reason": entry.verdict.capitalize()}
            etree.SubElement(robot, "disable_collisions", pair)
    return str(etree.tostring(robot, pretty_print=True).decode())
