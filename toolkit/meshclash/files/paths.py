"""Checking arguments that are paths, and recognising a scene file by its name."""

import os
from collections.abc import Iterable
from typing import cast

from meshclash.errors import ArgumentError

PathName = str | os.PathLike[str]

SCENE_EXTENSION = ".meshclash.json"


def is_scene_file(path: PathName) -> bool:
    return os.fspath(path).lower().endswith(SCENE_EXTENSION)


def as_paths(given: object, wanted: str) -> list[PathName]:
    """Return one path or several as a list. `wanted` describes the valid values in an error."""
    paths = [given]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | os.PathLike):
        paths = list(given)
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            kind = type(path).__name__
            hint = "; Mesh.from_trimesh converts it" if kind == "Trimesh" else ""
            raise ArgumentError(f"expected {wanted}, not {kind}{hint}")
    return cast(list[PathName], paths)
