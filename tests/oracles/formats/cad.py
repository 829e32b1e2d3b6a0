"""The constructed STEP files, their closed-form answers, and helpers that edit them as text."""

import json
import re
from pathlib import Path

import numpy as np

CAD = Path(__file__).parents[2] / "cad"
TRUTH = json.loads((CAD / "truth.json").read_text())["files"]


def edited(name, *replacements, added=""):
    """Return a file's text with each (pattern, replacement) applied, and entities added."""
    text = (CAD / name).read_text()
    for pattern, replacement in replacements:
        text, count = re.subn(pattern, lambda _, new=replacement: new, text)
        assert count, f"{name} has no {pattern}"
    return text.replace("ENDSEC;\nEND-ISO", f"{added}\nENDSEC;\nEND-ISO")


def entity(number, text=""):
    """Return the replacement that redefines an entity, or deletes it."""
    return rf"#{number} = [^;]*;", text and f"#{number} = {text};"


def bounds_mm(*parts):
    points = np.concatenate([p.mesh.vertices @ p.pose[:3, :3].T + p.pose[:3, 3] for p in parts])
    return np.array([points.min(axis=0), points.max(axis=0)]) * 1000


def losses(scene):
    return [note.message for note in scene.notes if note.lossy]
