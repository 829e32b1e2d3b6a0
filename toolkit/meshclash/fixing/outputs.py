"""Where each output goes, and writing it without touching an input."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from meshclash.errors import ArgumentError
from meshclash.kernel.storage import write_atomically


def relative_names(arguments: Sequence[str], files: Iterable[str]) -> dict[str, Path]:
    """Name each file's place in an output folder: its path below the folder that it was found in.

    If several folders are given, each keeps its own name too.
    """
    folders = [_absolute(each) for each in arguments if Path(each).is_dir()]
    names = {}
    for file in files:
        path = _absolute(file)
        folder = next((each for each in folders if path.is_relative_to(each)), None)
        base = path.parent if folder is None else folder.parent if len(folders) > 1 else folder
        names[file] = path.relative_to(base)
    return names


class Destination:
    """The folder that a run writes in. `owns_folder` is whether the user named it as the output."""

    def __init__(self, folder: Path, *, owns_folder: bool) -> None:
        self.folder, self._owns_folder = folder, owns_folder
        self._inputs: set[tuple[int, int]] = set()
        self._written: set[tuple[int, int] | None] = set()

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse to write over these files, under any name."""
        self._inputs.update(filter(None, map(_identity, inputs)))

    def write(self, model: Path, content: bytes, companions: Mapping[str, bytes]) -> None:
        """Write a model and the files that it refers to. If one is refused, none is written."""
        self._require_free(model)
        pending = {}
        for name, data in companions.items():
            path = Path(os.path.normpath(model.parent / name.replace("\\", "/")))
            if not (path.is_file() and path.read_bytes() == data):
                self._require_free(path)
                self._require_own(path, model)
                pending[path] = data
        # The model comes last, so that it never refers to a file that is not there.
        for path, data in (pending | {model: content}).items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, data)
            except OSError as error:
                raise ArgumentError(f"cannot write {path}: {error.strerror}") from error
            self._written.add(_identity(path))

    def _require_free(self, path: Path) -> None:
        if path.is_dir():
            raise ArgumentError(f"cannot write {path}: it is a folder")
        if (identity := _identity(path)) in self._inputs:
            raise ArgumentError(f"cannot write {path}: it is an input, or an input refers to it")
        if identity is not None and identity in self._written:
            raise ArgumentError(f"cannot write {path}: another input was written there")

    def _require_own(self, path: Path, model: Path) -> None:
        """Refuse a companion that the user would not expect the command to write."""
        if not _absolute(path).is_relative_to(_absolute(self.folder)):
            raise ArgumentError(
                f"cannot write {path}, which {model.name} refers to, outside {self.folder}; "
                "fix the folder that holds both"
            )
        if path.exists() and not (self._owns_folder or path.stem.startswith(model.stem)):
            raise ArgumentError(f"cannot write {path}, which {model.name} needs: it exists already")


def _absolute(path: str | Path) -> Path:
    """Remove `..` from a path, but keep its symbolic links."""
    return Path(os.path.normpath(Path(path).absolute()))


def _identity(path: str | Path) -> tuple[int, int] | None:
    """Identify a file whatever links lead to it."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
