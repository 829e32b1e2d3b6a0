"""Writing an output file atomically, and never over an input."""

import os
from pathlib import Path

from meshclash.errors import ArgumentError
from meshclash.kernel.storage import write_atomically
from meshclash.scene.scene import Scene


def write_output(path: str | os.PathLike[str], content: bytes, scene: Scene) -> None:
    """Write a file atomically, unless it is one that a part of `scene` came from."""
    target = Path(os.path.realpath(path))
    models = {part.source.path for part in scene if part.source}
    try:
        if target.exists() and any(each.exists() and target.samefile(each) for each in models):
            raise ArgumentError(f"{path} is one of the scene's models; choose another name")
        write_atomically(target, content)
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}") from error
