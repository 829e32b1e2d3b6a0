"""Paths as arguments."""

import os
from collections.abc import Iterable
from typing import Any

from meshclash.errors import ArgumentError

PathName = str | os.PathLike[str]


def as_paths(given: Any, wanted: str) -> list[PathName]:
    """One path or several, as a list. `wanted` tells an error all that the caller would take."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | os.PathLike)
    paths = list(given) if several else [given]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            kind = type(path).__name__
            hint = "; Mesh.from_trimesh converts it" if kind == "Trimesh" else ""
            raise ArgumentError(f"expected {wanted}, not {kind}{hint}")
    return paths
