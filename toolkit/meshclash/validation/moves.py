"""Recognizing a model that was moved or renamed, and perhaps edited, by a sketch of its vertices.

A sketch is the few smallest hashes of a model's vertices. The share of hashes that two sketches
have in common estimates the share of vertices that the models have in common (Broder, "On the
resemblance and containment of documents", 1997).
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_HASHES = 16
_DIGITS = 5  # A sketch keeps this many hexadecimal digits of each hash.
_MIN_RESEMBLANCE = 0.5  # Git asks as much of a renamed file.
_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, for multiplicative hashing
# A vertex may be stored once for each of its faces, so this many are kept to find distinct ones.
_CANDIDATES = 4096


def sketch_of(scene: Scene) -> str:
    """Return the sketch of a scene's meshes. The order of vertices, and poses, do not affect it."""
    import numpy as np

    smallest: set[int] = set()
    for mesh in {part.mesh for part in scene}:
        with np.errstate(over="ignore", invalid="ignore"):
            bits = (mesh.vertices + 0.0).astype(np.float32).view(np.uint32)  # -0 becomes 0
        hashes = np.ones(len(bits), np.uint64)
        for coordinate in bits.T:
            hashes = (hashes + coordinate) * np.uint64(_MULTIPLIER)
            hashes ^= hashes >> np.uint64(32)
        if len(hashes) > _CANDIDATES:
            hashes = np.partition(hashes, _CANDIDATES)[:_CANDIDATES]
        smallest.update(np.unique(hashes)[:_HASHES].tolist())
    return "".join(f"{each:016x}"[-_DIGITS:] for each in sorted(smallest)[:_HASHES])


def find_moves(gone: Mapping[str, str], arrived: Mapping[str, str]) -> dict[str, str]:
    """Map the names of files that arrived to those that they had. Both arguments give sketches.

    The most alike are paired first, then those that kept their name, and each file is used once.
    """
    holders = defaultdict(set)
    for old, sketch in gone.items():
        for each in _hashes(sketch):
            holders[each].add(old)
    candidates = [
        (-resemblance, _changed_segments(old, new), old, new)
        for new, sketch in arrived.items()
        for old in set().union(*(holders[each] for each in _hashes(sketch)))
        if (resemblance := _resemblance(gone[old], sketch)) >= _MIN_RESEMBLANCE
    ]
    moves: dict[str, str] = {}
    taken = set()
    for *_, old, new in sorted(candidates):
        if new not in moves and old not in taken:
            moves[new] = old
            taken.add(old)
    return moves


def renamed_part(part: str, old_file: str, new_file: str, present: Collection[object]) -> str:
    """Return the name that a part has in a renamed file, which has the parts `present`.

    A part that has no name of its own, as in an STL file, is named after the file.
    """
    old, new = (PurePosixPath(name).stem for name in (old_file, new_file))
    match = re.fullmatch(rf"{re.escape(old)}([._]\d+)?", part)
    renamed = new + (match[1] or "") if match else part
    return renamed if renamed in present and part not in present else part


def _hashes(sketch: str) -> set[str]:
    return {sketch[at : at + _DIGITS] for at in range(0, len(sketch), _DIGITS)}


def _resemblance(first: str, second: str) -> float:
    a, b = _hashes(first), _hashes(second)
    return len(a & b) / max(len(a), len(b))


def _changed_segments(old: str, new: str) -> list[bool]:
    """Return which segments of two paths differ, from the files' names up."""
    return [a != b for a, b in zip(reversed(old.split("/")), reversed(new.split("/")))]
