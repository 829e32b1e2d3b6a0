"""Results on disk, so that an unchanged file is not checked again.

An entry's key is a hash of the file's content and name, its settings and the code. The entry stores
the hashes of the other files that the model used or looked for, and is valid only while those still
match.
"""

import contextlib
import hashlib
import os
import pickle
import stat
import time
from pathlib import Path

from meshclash.kernel.storage import cache_folder, read_cache_entry, write_cache_entry
from meshclash.plugins.results import FileResult
from meshclash.validation.config.policy import relative_name
from meshclash.validation.run.fingerprint import fingerprint
from meshclash.validation.run.job import Job, under_path

_MAX_AGE_SECONDS = 30 * 24 * 3600


class ResultCache:
    """The result cache, opened for one run. If it is unusable, files are checked again."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "results"
        self._code = fingerprint()
        self._start_ns = time.time_ns()
        self._entries: dict[Path, Path] = {}
        self._digests: dict[Path, bytes | None] = {}  # Many models may share one texture.
        self._evicted: set[Path] = set()

    def get(self, job: Job) -> FileResult | None:
        content = self._digest(job.location, job)
        if content is None:
            return None
        name = relative_name(job.location, job.root or job.location.parent)
        inputs = (self._code, content, name, job.policy, job.illustrator)
        key = hashlib.sha256(ascii(inputs).encode()).hexdigest()
        entry = self._entries[job.location] = self._folder / key[:2] / key[2:32]
        stored = read_cache_entry(entry)
        if stored is None:
            return None
        result: FileResult
        result, digests = pickle.loads(stored)
        if digests != [self._digest(path, job) for path in _dependencies(job, result)]:
            return None
        with contextlib.suppress(OSError):
            os.utime(entry)
        return under_path(result, job.path)

    def put(self, job: Job, result: FileResult) -> None:
        """Store the result of a job that `get` missed, unless it has an error, which may pass."""
        if result.error or job.location not in self._entries:
            return
        dependencies = _dependencies(job, result)
        digests = [self._digest(path, job) for path in dependencies]
        if any(map(self._changed_during_run, [job.location, *dependencies])):
            return
        entry = self._entries[job.location]
        write_cache_entry(entry, pickle.dumps((result, digests)))
        with contextlib.suppress(OSError):
            self._evict_stale(entry.parent)

    def _digest(self, path: Path, job: Job) -> bytes | None:
        """Return a file's SHA-256, or `None` if the reader would not read the file either."""
        if path not in self._digests:
            digest = None
            with contextlib.suppress(OSError, ValueError):
                status = path.stat()
                if stat.S_ISREG(status.st_mode):
                    job.policy.limits.reading.enforce("file_bytes", status.st_size)
                    with path.open("rb", buffering=0) as file:
                        digest = hashlib.file_digest(file, "sha256").digest()
            self._digests[path] = digest
        return self._digests[path]

    def _changed_during_run(self, path: Path) -> bool:
        """Return whether a file changed during the run. Its hash may then not fit the result."""
        try:
            status = path.stat()
        except (OSError, ValueError):
            return self._digests[path] is not None
        now = time.time_ns()
        return any(
            self._start_ns <= when <= now for when in (status.st_mtime_ns, status.st_ctime_ns)
        )

    def _evict_stale(self, folder: Path) -> None:
        """Delete the entries of one subfolder that have long gone unused."""
        if folder not in self._evicted:
            self._evicted.add(folder)
            for entry in folder.iterdir():
                if entry.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    entry.unlink()


def _dependencies(job: Job, result: FileResult) -> list[Path]:
    return [Path(os.path.normpath(job.location.parent / name)) for name in result.dependencies]
