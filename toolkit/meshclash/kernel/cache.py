"""The disk cache of compiled kernels.

Numba's own cache misses a change in a callee's file. This one names each entry by a hash of every
source file that the kernel's module imports, directly or not, so an entry cannot go stale. An entry
is machine code, so one that fails its checksum is compiled again and never loaded.

A wheel brings entries of its own, in `PREBUILT`. They are named and checked in the same way.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding
from numba.core import caching, compiler, serialize

from meshclash.kernel.storage import cache_folder, read_cache_entry, write_cache_entry
from meshclash.kernel.targets import Target, target_of, usable_targets

log = logging.getLogger("meshclash.compile")

_PACKAGE = Path(__file__).parents[1]
PREBUILT = _PACKAGE / "prebuilt"
_LONGEST_WAIT_SECONDS = 300
_IMPORT = re.compile(rb"^from meshclash((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A Numba cache that keeps one file for each kernel, signature and target CPU."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Holds the lock of the entry that is being compiled. Whoever compiles must close it.
        self.locks = contextlib.ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        names = [self._name(signature, target) for target in usable_targets(context.codegen())]
        paths = [folder / name for name in names for folder in (cache_folder(), PREBUILT)]
        stored = next(filter(None, map(read_cache_entry, paths)), None)
        if stored is None:
            log.info("compiling %s", self._function.__name__)
            self._lock(paths[0])
            if (stored := read_cache_entry(paths[0])) is None:
                return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code holds addresses of this process.
            return
        path = cache_folder() / self._name(signature, target_of(result.codegen))
        write_cache_entry(path, serialize.dumps(result._reduce()))

    def _lock(self, entry: Path) -> None:
        """Wait for any process that is compiling this entry, and make later ones wait."""
        from filelock import FileLock

        # Without the lock, the worst that happens is that two processes do the same work.
        with contextlib.suppress(OSError, NotImplementedError):
            lock = FileLock(entry.with_name(f".{entry.name}.lock"), timeout=_LONGEST_WAIT_SECONDS)
            self.locks.enter_context(lock)

    def _name(self, signature: Any, target: Target) -> Path:
        source = Path(self._function.__code__.co_filename)
        build = (
            self._function.__module__,
            str(signature),
            binding.get_process_triple(),
            target,
            numba.__version__,
            llvmlite.__version__,
            numba.config.BOUNDSCHECK,
            sys.implementation.cache_tag,
        )
        variant = hashlib.sha256(repr(build).encode()).hexdigest()[:16]
        folder = f"{source.stem}-{source_hash(source)}"
        return Path("kernels", folder, f"{self._function.__name__}-{variant}")


@functools.cache
def source_hash(path: Path) -> str:
    """Hash a source file and every meshclash file that its top-level imports lead to."""
    seen, pending = set(), [path]
    while pending:
        if (file := pending.pop()) not in seen:
            seen.add(file)
            pending += _scan(file)[1]
    return hashlib.sha256(b"".join(sorted(_scan(file)[0] for file in seen))).hexdigest()[:16]


@functools.cache
def _scan(path: Path) -> tuple[bytes, list[Path]]:
    """Return a file's digest, and the meshclash files that it imports directly."""
    source = path.read_bytes()
    candidates = []
    for module, names in _IMPORT.findall(source):
        stem = _PACKAGE.joinpath(*os.fsdecode(module).split("."))
        if stem.is_dir():
            words = re.findall(r"\w+", os.fsdecode(names))
            candidates += [stem / f"{name}.py" for name in ("__init__", *words)]
        else:
            candidates.append(stem.with_suffix(".py"))
    return hashlib.sha256(source).digest(), [file for file in candidates if file.is_file()]
