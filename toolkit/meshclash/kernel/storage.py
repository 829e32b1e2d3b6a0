"""Atomic writing of files, and the cache folder with its checksummed entries."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, sees all of the old content or all of the new.

    As with an ordinary write, a symbolic link is followed and an existing file keeps its mode.
    """
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_bytes(content)
        return
    target = Path(os.path.realpath(path))
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    with _replacing(target, mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def cache_folder() -> Path:
    """Return `MESHCLASH_CACHE_DIR`, or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("MESHCLASH_CACHE_DIR") or platformdirs.user_cache_dir("meshclash"))


def read_cache_entry(path: Path) -> bytes | None:
    """Return what `write_cache_entry` stored, or `None` if it is absent, unreadable or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(path, content) else None


def write_cache_entry(path: Path, content: bytes) -> None:
    """Store `content` behind a checksum. A cache is optional, so a failure is not an error."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _replacing(path, None) as file:
            file.write(_checksum(path, content) + content)


def _checksum(path: Path, content: bytes) -> bytes:
    """Hash the name too, so that one entry's bytes are not valid in another's place."""
    return hashlib.sha256(os.fsencode(path.name) + content).digest()


@contextlib.contextmanager
def _replacing(path: Path, mode: int | None) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` once the block has succeeded."""
    draft = path.with_name(f".meshclash-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                with contextlib.suppress(OSError):  # Some file systems have no modes.
                    draft.chmod(mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
