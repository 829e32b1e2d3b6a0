"""Reading the file at a path into a scene. Importing this module loads neither trimesh nor Numba.

Callers pass in the plugins' readers. The scene file is not a plugin: its reader shares a schema
with `save`, and is always available.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from meshclash.errors import LoadError
from meshclash.files.camera_view import CameraView
from meshclash.files.context import (
    Progress,
    ReadContext,
    Reader,
    extensions_of,
    run_reader,
    shared_extensions_of,
)
from meshclash.files.extras import MissingExtraError
from meshclash.files.limits import DEFAULT_LIMITS, Limits
from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions
from meshclash.files.paths import SCENE_EXTENSION as SCENE_EXTENSION

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_SIGNATURE_BYTES = 2**20  # how much of a file is searched for a reader's signature


@dataclass(frozen=True, eq=False)
class Model:
    """A file's scene, with what its reader reported."""

    scene: Scene
    notes: tuple[str, ...]
    """What the reader assumed or left out."""
    dependencies: tuple[Path, ...]
    """Every other file that was read or looked for, found or not."""
    missing_textures: Mapping[str, tuple[str, ...]]
    """For each part's name, the images that could not be read, as the file names them."""
    camera: CameraView | None


class _SceneFileReader:
    name = "scene"
    extensions = (SCENE_EXTENSION,)

    def read(self, context: ReadContext) -> Scene:
        from meshclash.files.scene_file import opening

        return opening.read(context)


def supported_extensions(readers: Sequence[Reader]) -> tuple[str, ...]:
    """Return the extensions of readable files: sorted, in lower case, and with their dot.

    Match them with `name.lower().endswith(...)`, because the scene file's has two dots.
    """
    return extensions_of(*readers, _SceneFileReader())


def has_signature(path: str | os.PathLike[str], readers: Sequence[Reader]) -> bool:
    """Test whether a file with a shared extension, such as ".xml", holds a reader's format."""
    file = Path(path)
    for reader in readers:
        signature = getattr(reader, "signature", None)
        if signature and file.name.lower().endswith(shared_extensions_of(reader)):
            with suppress(OSError):
                if file.is_file():  # opening a pipe could wait for ever
                    with file.open("rb") as stream:
                        start = stream.read(_SIGNATURE_BYTES)
                    if re.search(signature, start.replace(b"\0", b"")):  # UTF-16 has zero bytes
                        return True
    return False


def read_model(
    path: str | os.PathLike[str],
    *,
    readers: Sequence[Reader],
    limits: Limits = DEFAULT_LIMITS,
    root: str | os.PathLike[str] | None = None,
    options: LoadOptions = DEFAULT_OPTIONS,
    progress: Progress | None = None,
) -> Model:
    """Read a model or a scene file, or raise `LoadError`.

    The first of `readers` that has the file's extension reads it. The model may refer only to
    files under its own folder or under `root`, the folder being checked. The scene is in the
    file's own unit: `combine` applies the options for units and the up axis, to one scene too.
    """
    root_path = None if root is None else Path(root)
    context = ReadContext(Path(path), limits, root_path, (*readers, _SceneFileReader()))
    context.options, context._progress = options, progress
    try:
        scene = run_reader(context)
    except MissingExtraError as error:
        raise MissingExtraError(path, error.reason) from None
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
