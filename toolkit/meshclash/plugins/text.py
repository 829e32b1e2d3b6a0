"""Helpers for messages: escaping users' text, and formatting counts, points and lengths."""

import re
from collections.abc import Iterable

from meshclash.files.units import format_length, format_point, unit_factor

__all__ = [
    "coordinates",
    "counted",
    "escape_controls",
    "format_length",
    "inert",
    "pluralize",
    "unit_factor",
]

# This matches control characters, line separators, direction overrides, the surrogates that stand
# for a file name's undecodable bytes, and the two code points that XML forbids.
_CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    r"|#(?=#(?:vso)?\[)"  # CI runners execute `##[command]` anywhere in a line.
)


def escape_controls(text: object) -> str:
    r"""Return `text` on one line that is safe to print in a terminal or a CI log.

    Each character that either would act on is replaced by its escape sequence, such as `\x1b`.
    """
    return _CONTROLS.sub(_escape, str(text))


def pluralize(count: int, noun: str) -> str:
    """Format a count with its noun: "1 face", "1,200 faces"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('sh') else 's'}"


def coordinates(point: Iterable[float]) -> str:
    """Format a vector that has no unit. `format_point` formats a place in a scene."""
    return format_point(point)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


# These aliases are part of the public API.
inert = escape_controls
counted = pluralize
