"""Reading a model from a stream, by way of a temporary file, since some libraries need a path."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from meshclash.errors import ArgumentError, LoadError
from meshclash.files.limits import Limits
from meshclash.files.paths import SCENE_EXTENSION, is_scene_file
from meshclash.files.reading import Model
from meshclash.scene.scene import Scene

_CHUNK = 2**20


def is_stream(value: object) -> bool:
    return hasattr(value, "read") and not isinstance(value, os.PathLike)


def read_stream(
    stream: IO[Any], format: str | None, limits: Limits, read: Callable[[Path], Model]
) -> Scene:
    """Read from the stream's position to its end. `format` defaults to its name's extension.

    A stream has no folder, so the files that it refers to are missing. Its parts have no source.
    """
    name = getattr(stream, "name", None)
    label = name if isinstance(name, str) and Path(name).name else "stream"
    if format is None:
        format = SCENE_EXTENSION if is_scene_file(label) else Path(label).suffix
    if not (isinstance(format, str) and re.fullmatch(r"[\w.]+", format)):
        raise ArgumentError("a stream needs its format as an extension, such as format='glb'")
    with ExitStack() as cleanup:
        folder = tempfile.mkdtemp()
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, f"{Path(label).stem}.{format.lstrip('.')}")
        try:
            _copy(stream, path, limits)
            scene = read(path).scene
        except LoadError as error:
            raise type(error)(label, error.reason) from None
        except (OSError, ValueError) as error:
            raise LoadError(label, str(error)) from None
        for rig in scene._info.rigs:  # a reader may need the file again for its clips
            rig.player.path = label
            weakref.finalize(rig.player, cleanup.pop_all().close)
    scene = scene.with_parts(replace(part, source=None) for part in scene)
    notes = tuple(replace(note, path=label) for note in scene.notes)
    scene._info = replace(scene._info, path=label, notes=notes)
    return scene


def _copy(stream: IO[Any], path: Path, limits: Limits) -> None:
    with path.open("wb") as file:
        while chunk := stream.read(_CHUNK):
            file.write(chunk.encode() if isinstance(chunk, str) else chunk)
            limits.enforce("file_bytes", file.tell())
