"""What a reader is given: the file, and the only door to the files that it refers to."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Protocol

from meshclash.files.camera_view import CameraView
from meshclash.files.limits import DEFAULT_LIMITS, Limits

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_LFS_POINTER = b"version https://git-lfs"
_MOST_NOTES = 20


class Reader(Protocol):
    """Reads one file format. Any exception from `read` becomes a `LoadError` that quotes it."""

    @property
    def name(self) -> str: ...

    @property
    def extensions(self) -> Sequence[str]:
        """The endings of the file names that it reads, such as `(".xyz",)`, in any case."""

    def read(self, context: ReadContext) -> Scene: ...


@dataclass(eq=False)
class ReadContext:
    """One reading of one model.

    A reader gets the model's bytes from `read()`, and any other file's from `read(name)`. It may
    add to `notes`, for people, and to `missing_textures`: names of images, by part name.
    """

    path: Path
    limits: Limits = DEFAULT_LIMITS
    root: Path | None = None
    readers: Sequence[Reader] = ()
    notes: list[str] = field(default_factory=list)
    missing_textures: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dependencies: list[Path] = field(default_factory=list)
    camera: CameraView | None = None
    _unpacked: int = field(default=0, init=False)

    def read(self, name: str | None = None) -> bytes:
        """The model's content, or that of a file that it names. Raises `ValueError`."""
        if name is None:
            return self._content(self.path)
        try:
            return self._content(self.locate(name))
        except ValueError as error:
            raise ValueError(f"it refers to {name!r}, but {error}") from None

    def locate(self, name: str, *, anywhere: bool = False) -> Path:
        """The file that the model means by `name`, which need not exist; it becomes a dependency.

        Raises `ValueError` unless it lies, links followed, under the model's folder or `root`.
        With `anywhere`, any relative path will do.
        """
        if "://" in name:
            raise ValueError("that is a URL, and meshclash never uses the network")
        if "\0" in name:
            raise ValueError("that is not a file's name")
        folder = Path(os.path.realpath(self.path.parent))
        path = Path(os.path.normpath(folder / name.replace("\\", "/")))
        if not (anywhere and not PureWindowsPath(name).anchor):
            allowed = [folder] if self.root is None else [folder, Path(os.path.realpath(self.root))]
            # The spelling is judged first, since merely resolving a network path contacts its host.
            if not (_is_under(path, allowed) and _is_under(Path(os.path.realpath(path)), allowed)):
                raise ValueError("that is outside its own folder and the folder being checked")
        self.dependencies.append(path)
        return path

    def unpack(self, size: int) -> None:
        """Count bytes that are about to be unpacked. Raises `ValueError` past the limit."""
        self._unpacked += size
        self.limits.enforce("unpacked_bytes", self._unpacked)

    def note(self, text: str) -> None:
        """Add a note, once."""
        if text not in self.notes[:_MOST_NOTES] and len(self.notes) <= _MOST_NOTES:
            self.notes.append(
                text if len(self.notes) < _MOST_NOTES else "further notes were left out"
            )

    def _content(self, path: Path) -> bytes:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # reading a pipe could wait for ever
                raise ValueError(f"it is {'a folder' if path.is_dir() else 'not a regular file'}")
            self.limits.enforce("file_bytes", status.st_size)
            content = path.read_bytes()
        except FileNotFoundError:
            raise ValueError("there is no such file") from None
        except OSError as error:
            raise ValueError(f"it cannot be read: {error.strerror}") from None
        if not content:
            raise ValueError("the file is empty")
        if content.startswith(_LFS_POINTER):
            raise ValueError("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
        return content


def _is_under(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
