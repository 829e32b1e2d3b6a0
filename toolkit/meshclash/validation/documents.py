"""Reading configs and baselines from disk, with clear errors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from meshclash.errors import LoadError


def read_document(path: Path, parse: Callable[[str], Any], language: str) -> Any:
    """Parse a UTF-8 file, or raise a `LoadError` that names the cause."""
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise LoadError(path, "there is no such file") from None
    except OSError as error:
        raise LoadError(path, f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LoadError(path, "it is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise LoadError(path, f"it is not valid {language}: {error}") from None
