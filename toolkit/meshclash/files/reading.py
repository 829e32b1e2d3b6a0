"""From a path to a scene. Importing this loads neither trimesh nor Numba."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from meshclash.errors import LoadError
from meshclash.files.camera_view import CameraView
from meshclash.files.context import ReadContext, Reader
from meshclash.files.limits import DEFAULT_LIMITS, Limits

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

__all__ = ["Limits", "Model", "ReadContext", "Reader", "read_model", "supported_extensions"]

SCENE_EXTENSION = ".meshclash.json"


@dataclass(frozen=True, eq=False)
class Model:
    """A file as it was read."""

    scene: Scene
    notes: tuple[str, ...]
    """What a person should know of how it was read."""
    dependencies: tuple[Path, ...]
    """Every other file that was read or looked for, found or not."""
    missing_textures: Mapping[str, tuple[str, ...]]
    """The images that could not be had, as the file names them, by part name."""
    camera: CameraView | None


@dataclass(frozen=True)
class _Format:
    """A reader of our own, whose module is imported when a file needs it."""

    name: str
    extensions: tuple[str, ...]
    module: str

    def read(self, context: ReadContext) -> Scene:
        scene: Scene = import_module(f"meshclash.files.{self.module}").read(context)
        return scene


_FORMATS = (
    _Format("scene", (SCENE_EXTENSION,), "scene_file"),
    _Format(
        "model",
        (
            ".obj",
            ".stl",
            ".ply",
            ".off",
            ".gltf",
            ".glb",
            ".3mf",
            ".dae",
            ".3dxml",
            ".step",
            ".stp",
        ),
        "plain",
    ),
)


def supported_extensions(readers: Sequence[Reader] = ()) -> tuple[str, ...]:
    """The endings of the names of readable files, sorted, in lower case and with their dot.

    Match them with `name.lower().endswith(...)`: that of scene files has two dots.
    """
    return tuple(sorted({end for each in (*readers, *_FORMATS) for end in _endings(each)}))


def read_model(
    path: str | os.PathLike[str],
    *,
    readers: Sequence[Reader] = (),
    limits: Limits = DEFAULT_LIMITS,
    root: str | os.PathLike[str] | None = None,
) -> Model:
    """Read a model or a scene file, or raise `LoadError`.

    `readers` are asked before our own. Files that the model refers to are read only from its own
    folder and from `root`, the folder being checked, and below them.
    """
    context = ReadContext(Path(path), limits, None if root is None else Path(root), readers)
    try:
        scene = _reader_for(context).read(context)
    except Exception as error:
        raise LoadError(path, str(error)) from error
    return Model(
        scene,
        tuple(context.notes),
        tuple(context.dependencies),
        context.missing_textures,
        context.camera,
    )


def _endings(reader: Reader) -> tuple[str, ...]:
    return tuple("." + ending.lower().lstrip(".") for ending in reader.extensions)


def _reader_for(context: ReadContext) -> Reader:
    for reader in (*context.readers, *_FORMATS):
        if context.path.name.lower().endswith(_endings(reader)):
            return reader
    raise ValueError("the format is not supported")
