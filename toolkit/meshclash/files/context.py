"""The protocol of readers, the context that a reader is given, and running a reader on a file.

A reader gets every file through its context. The context enforces the limits, keeps a model to its
own folder, and records the files that the result depends on. Running a reader is in this module
because it is recursive: a reader can load another model through its context.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, Protocol

from meshclash.files.camera_view import CameraView
from meshclash.files.extras import MissingExtraError, install_command
from meshclash.files.limits import DEFAULT_LIMITS, Limits
from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions
from meshclash.files.paths import is_scene_file
from meshclash.scene.note import Note

if TYPE_CHECKING:
    from meshclash.files.provenance import Body
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.scene import Scene

_LFS_POINTER = b"version https://git-lfs"
_MAX_NOTES = 20

# Takes a description of the work, and the share of it that is done, from 0 to 1, if that is known.
Progress = Callable[[str, float | None], None]


class Reader(Protocol):
    """Reads one file format. Any exception from `read` becomes a `LoadError` that quotes it.

    A reader may also have `shared_extensions`: endings, such as ".xml", that do not make a file a
    model. It reads such a file if the user names it. In a folder, it reads only those in which its
    `signature`, a regular expression in bytes, is found.
    """

    @property
    def name(self) -> str: ...

    @property
    def extensions(self) -> Sequence[str]:
        """The endings of the file names that it reads, such as `(".xyz",)`, in any case."""

    def read(self, context: ReadContext) -> Scene: ...


@dataclass(eq=False)
class ReadContext:
    """The state of reading one model.

    A reader gets the model's bytes from `read()`, another file's bytes from `read(name)`, and
    another model's scene from `load(name)`. It may add to `notes`, which are shown to the user, and
    to `missing_textures`, which lists the names of absent images for each part's name.
    """

    path: Path
    limits: Limits = DEFAULT_LIMITS
    root: Path | None = None
    readers: Sequence[Reader] = ()
    notes: list[str] = field(default_factory=list)
    missing_textures: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dependencies: list[Path] = field(default_factory=list)
    camera: CameraView | None = None
    options: LoadOptions = DEFAULT_OPTIONS
    _progress: Progress | None = field(default=None, init=False)
    _allowed: tuple[Path, ...] = field(default=(), init=False)  # the folders given to `allow`
    _noted: set[str] = field(default_factory=set, init=False)
    _lossy: set[str] = field(default_factory=set, init=False)  # the notes that are lossy
    # For each part that `build_scene` made from a body, where it belongs in the unsplit model.
    _bodies: dict[str, Body] = field(default_factory=dict, init=False)
    _unpacked: int = field(default=0, init=False)
    # The real paths of the models whose `load` calls led to this one, for detecting a cycle.
    _ancestors: tuple[str, ...] = field(default=(), init=False)
    # Every model loaded so far. Nested contexts share this dictionary.
    _loaded: dict[tuple[Path, LoadOptions], Scene] = field(default_factory=dict, init=False)
    # The missing textures of the loaded models, by mesh, since a reader may rename their parts.
    _missing_by_mesh: dict[Mesh, tuple[str, ...]] = field(default_factory=dict, init=False)

    def read(self, name: str | None = None) -> bytes:
        """Return the model's content, or that of a file that it names. Raises `ValueError`."""
        if name is None:
            return self._content(self.path)
        try:
            return self._content(self.locate(name))
        except ValueError as error:
            raise ValueError(f"it refers to {name!r}, but {error}") from None

    def load(
        self, name: str, *, anywhere: bool = False, options: LoadOptions | None = None
    ) -> Scene:
        """Read another model that this one names, in any supported format. Raises `ValueError`.

        `name` and `anywhere` are as in `locate`. The other model is held to the same limits, and
        its notes, missing textures and dependencies become this one's. A file is read only once,
        so repeated calls return scenes that share their meshes. It is read with `options`, or else
        with this model's, and comes in its own unit and up axis.
        """
        ancestors = (*self._ancestors, os.path.realpath(self.path))
        self.limits.enforce("node_depth", len(ancestors))
        try:
            path = self.locate(name, anywhere=anywhere)
            if is_scene_file(path):
                raise ValueError(
                    "a scene file cannot hold another"
                    if is_scene_file(self.path)
                    else "a model cannot hold a scene file"
                )
            if os.path.realpath(path) in ancestors:
                raise ValueError("that makes a cycle: a model cannot contain itself")
        except ValueError as error:
            raise ValueError(f"it refers to {name!r}, but {error}") from None
        key = path, options or self.options
        if key not in self._loaded:
            nested = ReadContext(path, self.limits, self.root, self.readers, options=key[1])
            nested._ancestors, nested._loaded = ancestors, self._loaded
            nested._progress, nested._allowed = self._progress, self._allowed
            try:
                self._loaded[key] = run_reader(nested)
            except MissingExtraError as error:
                raise MissingExtraError(self.path, f"its model {name!r}: {error.reason}") from None
            except ValueError as error:
                raise ValueError(f"its model {name!r} is unreadable: {error}") from error
            finally:  # a reader may go on without this model, and the cache must still watch it
                self.dependencies += nested.dependencies
            for note in self._loaded[key].notes:
                self.note(f"{name}: {note.message}", lossy=note.lossy)
        scene = self._loaded[key]
        for part_name, missing in scene.missing_textures.items():
            self._missing_by_mesh[scene[part_name].mesh] = missing
        return scene.copy()

    def locate(self, name: str, *, anywhere: bool = False) -> Path:
        """Return the path of a file that the model names, and record it as a dependency.

        The file need not exist. Raises `ValueError` unless it lies under the model's folder, `root`
        or a folder given to `allow`, once symbolic links are resolved. With `anywhere`, any
        relative path is accepted.
        """
        if "://" in name:
            raise ValueError("that is a URL, and meshclash never uses the network")
        if "\0" in name:
            raise ValueError("that is not a file's name")
        folder = Path(os.path.realpath(self.path.parent))
        path = Path(os.path.normpath(folder / name.replace("\\", "/")))
        if not (anywhere and not PureWindowsPath(name).anchor):
            allowed = [folder] if self.root is None else [folder, Path(os.path.realpath(self.root))]
            allowed += self._allowed
            # Check the unresolved path first, because resolving a network path contacts its host.
            if not (_is_under(path, allowed) and _is_under(Path(os.path.realpath(path)), allowed)):
                raise ValueError("that is outside its own folder and the folder being checked")
        self.dependencies.append(path)
        return path

    def allow(self, folder: Path) -> None:
        """Let this model, and those that it loads, refer to files under a folder, as its package.

        A model that lies under `root` stays confined to that, so then this does nothing.
        """
        own = Path(os.path.realpath(self.path.parent))
        if self.root is None or not own.is_relative_to(os.path.realpath(self.root)):
            self._allowed += (Path(os.path.realpath(folder)),)

    def unpack(self, size: int) -> None:
        """Count bytes that are about to be unpacked. Raises `ValueError` past the limit."""
        self._unpacked += size
        self.limits.enforce("unpacked_bytes", self._unpacked)

    def note(self, text: str, *, lossy: bool = False) -> None:
        """Tell the user what was assumed or left out. A repeated note is dropped.

        `lossy` means that geometry which should be there is missing, so the file cannot pass. Only
        the first few other notes are kept, but every lossy one is.
        """
        if lossy:
            self._lossy.add(text)
        elif len(self.notes) - len(self._lossy) >= _MAX_NOTES and text not in self._noted:
            text = "further notes were left out"
        if text not in self._noted:
            self._noted.add(text)
            self.notes.append(text)

    def progress(self, work: str, done: int = 0, total: int | None = None) -> None:
        """Report how far a long step has come, as in `progress("tessellating", 30, 200)`."""
        if self._progress is not None:
            self._progress(f"{self.path.name}: {work}", done / total if total else None)

    def import_extra(self, module: str, extra: str, *, distribution: str = "meshclash") -> Any:
        """Import a library that comes with an extra of the package `distribution`.

        If that fails, the file is reported as not read, with a command that installs the library.
        """
        try:
            return import_module(module)
        except ImportError as error:
            absent = isinstance(error, ModuleNotFoundError)
            cause = "is not installed" if absent else f"cannot be imported ({error})"
            raise MissingExtraError(
                self.path,
                f"reading it needs the extra {distribution}[{extra}], which {cause}; "
                f"run {install_command(extra, distribution)}",
            ) from None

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


def extensions_of(*readers: Reader) -> tuple[str, ...]:
    """Return the readers' extensions: sorted, in lower case, and with their dot."""
    return _normalised(extension for reader in readers for extension in reader.extensions)


def shared_extensions_of(reader: Reader) -> tuple[str, ...]:
    return _normalised(getattr(reader, "shared_extensions", ()))


def _normalised(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({"." + extension.lower().lstrip(".") for extension in given}))


def run_reader(context: ReadContext) -> Scene:
    """Read the context's file with the first reader that has its extension, and check the result.

    Any failure but a `MemoryError` or a `MissingExtraError` becomes a `ValueError` with its cause.
    """
    reader = _choose_reader(context)
    import numpy as np

    from meshclash.files.provenance import record_sources
    from meshclash.scene.scene import Scene

    try:
        with np.errstate(all="ignore"):  # the rules report a NaN or an infinity, so don't warn
            scene = reader.read(context)
        if not isinstance(scene, Scene):
            raise TypeError(f"it returned {type(scene).__name__}, not a Scene")
    except (ValueError, MemoryError, MissingExtraError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"the reader {reader.name!r} crashed: {cause}") from error
    context.limits.enforce("faces", sum(len(part.mesh.faces) for part in scene))
    _add_reports(scene, context)
    if not is_scene_file(context.path):  # one scene file cannot refer to another
        record_sources(scene, context.path.absolute(), context.options, context._bodies)
    return scene


def _add_reports(scene: Scene, context: ReadContext) -> None:
    """Put the notes and the missing textures that the reader reported into its scene."""
    for part in scene:
        if missing := context._missing_by_mesh.get(part.mesh):
            context.missing_textures.setdefault(part.name, missing)
    for note in scene.notes:
        # A reader may return a scene from `load`, whose notes it has under a prefix already.
        if not any(text.endswith(note.message) for text in context.notes):
            context.note(note.message, lossy=note.lossy)
    path = str(context.path)
    scene._info = replace(
        scene._info,
        path=path,
        notes=tuple(Note(path, text, text in context._lossy) for text in context.notes),
        missing_textures=tuple({**scene.missing_textures, **context.missing_textures}.items()),
    )


def _choose_reader(context: ReadContext) -> Reader:
    path = context.path
    for reader in context.readers:
        if path.name.lower().endswith(extensions_of(reader) + shared_extensions_of(reader)):
            return reader
    if not path.is_file():
        context.read()  # raises an error that says what is wrong with the path
    kind = f"the format {path.suffix}" if path.suffix else "a name without an extension"
    known = ", ".join(extensions_of(*context.readers))
    raise ValueError(f"{kind} is not supported; meshclash reads {known}")


def _is_under(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
