"""The protocol of readers and their helpers for text. `files` defines these names."""

from meshclash.files.context import ReadContext, Reader
from meshclash.files.text import decode_text, parse_json

__all__ = ["ReadContext", "Reader", "decode_text", "parse_json"]
