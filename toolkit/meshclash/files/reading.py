"""From a path to a scene. Importing this loads neither trimesh nor Numba."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.camera_view import CameraView
from meshclash.files.context import ReadContext, Reader
from meshclash.files.limits import DEFAULT_LIMITS, Limits

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene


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
        import numpy as np

        read = import_module(f"meshclash.{self.module}").read
        try:
            with np.errstate(all="ignore"):  # a NaN or an infinity is for the rules to report
                scene: Scene = read(context)
        except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            if isinstance(error, MeshclashError):
                raise
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise ValueError(f"it is not a valid {self.name} file: {cause}") from error
        return scene


_FORMATS = (
    _Format("scene", (SCENE_EXTENSION,), "files.scene_file"),
    _Format("OBJ", (".obj",), "builtin.readers.obj.reader"),
    _Format("STL", (".stl",), "builtin.readers.stl"),
    _Format("PLY", (".ply",), "builtin.readers.ply.reader"),
    _Format("OFF", (".off",), "builtin.readers.off"),
    _Format("glTF", (".gltf", ".glb"), "builtin.readers.gltf.reader"),
    _Format("3MF", (".3mf",), "builtin.readers.threemf"),
    _Format("COLLADA", (".dae",), "builtin.readers.collada"),
    _Format("3DXML", (".3dxml",), "builtin.readers.threedxml"),
    _Format("STEP", (".step", ".stp"), "builtin.readers.step"),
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
        scene = _read(_reader_for(context), context)
    except MemoryError:
        raise LoadError(path, "reading it took more memory than there is") from None
    except Exception as error:
        raise LoadError(path, str(error) or type(error).__name__) from error
    return Model(
        scene,
        tuple(context.notes),
        tuple(dict.fromkeys(context.dependencies)),
        context.missing_textures,
        context.camera,
    )


def _endings(reader: Reader) -> tuple[str, ...]:
    return tuple("." + ending.lower().lstrip(".") for ending in reader.extensions)


def _reader_for(context: ReadContext) -> Reader:
    for reader in (*context.readers, *_FORMATS):
        if context.path.name.lower().endswith(_endings(reader)):
            return reader
    if not context.path.is_file():
        context.read()  # which says what is there instead
    kind = (
        f"the format {context.path.suffix}"
        if context.path.suffix
        else "a name without an extension"
    )
    known = ", ".join(supported_extensions(context.readers))
    raise ValueError(f"{kind} is not supported; meshclash reads {known}")


def _read(reader: Reader, context: ReadContext) -> Scene:
    """A plugin's scene is held to what our own readers promise."""
    if isinstance(reader, _Format):
        return reader.read(context)
    from meshclash.scene.part import Source
    from meshclash.scene.scene import Scene

    try:
        scene = reader.read(context)
        if not isinstance(scene, Scene):
            raise TypeError(f"it returned {type(scene).__name__}, not a Scene")
    except (ValueError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"the reader {reader.name!r} crashed: {cause}") from error
    context.limits.enforce("faces", sum(len(part.mesh.faces) for part in scene))
    for part in scene:
        if part.source is None:
            scene.replace(replace(part, source=Source(context.path.absolute(), part.name)))
    return scene
