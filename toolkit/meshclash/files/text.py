"""Decoding text and JSON from files that do not state their encoding."""

import codecs
import json
from typing import Any


def decode_text(content: bytes) -> str:
    """Decode as a byte-order mark says, or else as UTF-8 if that is valid, or as Windows-1252."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def parse_json(content: bytes) -> dict[str, Any]:
    """Parse a JSON object, or raise a `ValueError` that gives the cause and its position."""
    try:
        document = json.loads(decode_text(content).strip())
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc) or error.msg.startswith("Unterminated"):
            raise ValueError("it is truncated: its JSON ends early") from None
        position = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"it is not valid JSON: {error.msg} ({position})") from None
    except ValueError:  # Python converts no integer of over 4,300 digits.
        raise ValueError("its JSON has a number that is too long") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("its JSON is not an object")
    return document
