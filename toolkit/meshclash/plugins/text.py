"""Users' text, made safe to print."""

import re

# Control characters, line separators, direction overrides, the surrogates that stand for a file
# name's undecodable bytes, and the two code points that XML forbids.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    # A CI runner obeys `##[command]` anywhere in a line, and `::command::` at its start.
    r"|#(?=#(?:vso)?\[)|(?<!\S):(?=:)"
)


def inert(text: object) -> str:
    r"""`text` on one line, with all that a terminal or a CI log would obey spelt out, as `\x1b`."""
    return _ACTIVE.sub(_spell, str(text))


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
