"""The location of the cache folder, and atomic writing of files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return `MESHCLASH_CACHE_DIR`, or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("MESHCLASH_CACHE_DIR") or platformdirs.user_cache_dir("meshclash"))


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, sees all of the old content or all of the new."""
    draft = path.with_name(f".meshclash-{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
