"""Notices when the files of a scene change on disk."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from meshclash.editor.worker import Worker

Stamp = tuple[int, int] | None  # the time of the last change, and the size; `None` if missing

_INTERVAL = 1.0  # seconds between two looks at the files


def stamps_of(paths: Iterable[str | os.PathLike[str]]) -> dict[Path, Stamp]:
    return {Path(path).absolute(): _stamp(Path(path)) for path in paths}


class FileWatch:
    """Compares files with their stamps in the background, since a network drive can be slow."""

    def __init__(self, stamps: Mapping[Path, Stamp]) -> None:
        self.changed: list[Path] = []
        self._stamps = dict(stamps)
        self._worker = Worker(lambda _: None)
        self._waited = 0.0

    @property
    def paths(self) -> list[Path]:
        return list(self._stamps)

    def include(self, stamps: Mapping[Path, Stamp]) -> None:
        """Watch more files, or take these as the current state of some that are watched."""
        self._worker.stop()
        self._stamps = {**self._stamps, **stamps}
        self.changed = [path for path in self.changed if path not in stamps]

    def advance(self, seconds: float) -> bool:
        """Advance time, and return whether the list of changed files is a new one."""
        self._waited += seconds
        if self._waited >= _INTERVAL and not self._worker.busy:
            self._look()
        before = self.changed
        self._worker.poll()
        return self.changed != before

    def finish(self) -> None:
        self._look()
        self._worker.finish()

    def _look(self) -> None:
        self._waited, stamps = 0.0, self._stamps
        self._worker.submit(
            lambda: [path for path in stamps if _stamp(path) != stamps[path]],
            lambda changed: setattr(self, "changed", changed),
        )


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size
