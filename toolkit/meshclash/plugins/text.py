"""Users' text, made safe to print, and numbers for people."""

import re
from collections.abc import Iterable

# Control characters, line separators, direction overrides, the surrogates that stand for a file
# name's undecodable bytes, and the two code points that XML forbids.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    r"|#(?=#(?:vso)?\[)"  # CI runners obey `##[command]` anywhere in a line
)


def inert(text: object) -> str:
    r"""`text` on one line, with all that a terminal or a CI log would obey spelt out, as `\x1b`."""
    return _ACTIVE.sub(_spell, str(text))


def counted(count: int, noun: str) -> str:
    """A number of things: "1 face", "1,200 faces"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('sh') else 's'}"


def coordinates(point: Iterable[float]) -> str:
    """A point to six digits, with the rounding noise of its small coordinates hidden."""
    values = list(point)
    noise = 1e-12 * max(map(abs, values))
    return f"({', '.join('0' if abs(value) <= noise else f'{value:.6g}' for value in values)})"


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
