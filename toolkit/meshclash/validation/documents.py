"""Reading configs and baselines from disk, with clear errors."""

import io
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from meshclash.errors import LoadError

# tomllib takes a time that is quadratic in the number of a key's dotted parts.
_DEEP_KEY = re.compile(r"(?:\.[\w-]+){200}")
_TOO_DEEP = "its TOML is nested too deeply"


def read_document(path: Path, parse: Callable[[bytes], dict[str, Any]]) -> dict[str, Any]:
    """Parse a file, or raise a `LoadError` with the cause that `parse` gives in a `ValueError`."""
    try:
        return parse(path.read_bytes())
    except FileNotFoundError:
        raise LoadError(path, "there is no such file") from None
    except OSError as error:
        raise LoadError(path, f"it cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise LoadError(path, str(error)) from None


def parse_toml(content: bytes) -> dict[str, Any]:
    try:
        # Reading it as a text file turns every kind of line end into the one that TOML knows.
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None
    if _DEEP_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}") from None
    except ValueError:  # Python converts no integer of over 4,300 digits.
        raise ValueError("its TOML has a number that is too long") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
