"""Checks of an FBX file's bytes, for what ufbx would accept in silence or spend memory on."""

import re
import struct
from collections.abc import Iterator

from meshclash.plugins import ReadContext, decode_text

_BINARY_SIGNATURE = b"Kaydara FBX Binary  \0\x1a"
_BYTE_ORDER_AT, _VERSION_AT, _FIRST_RECORD_AT = 22, 23, 27
_FIRST_64_BIT_VERSION = 7500
_ITEM_BYTES = {b"b": 1, b"c": 1, b"i": 4, b"f": 4, b"l": 8, b"d": 8}  # by an array's type code
_MAX_DEFLATE_RATIO = 1032
_STRING_OR_COMMENT = re.compile(rb'"[^"\n]*"|;.*')


def prepared(context: ReadContext) -> bytes:
    """Return the model's content for ufbx, once its arrays are known to fit the limits."""
    content = context.read()
    if not is_binary(content):
        _require_whole_text(content := _as_utf8(content))
        return content
    if len(content) < _FIRST_RECORD_AT:
        raise ValueError("it is truncated")
    # Every record is visited only if the file is large enough to pass the limit.
    may_pass_limit = len(content) * _MAX_DEFLATE_RATIO > context.limits.unpacked_bytes
    try:
        context.unpack(sum(_array_sizes(content, descend=may_pass_limit)))
    except struct.error:
        raise ValueError("it is truncated or damaged: a record runs past its end") from None
    return content


def is_binary(content: bytes) -> bool:
    return _BINARY_SIGNATURE.startswith(content[: len(_BINARY_SIGNATURE)])


def _require_whole_text(content: bytes) -> None:
    """Refuse a text file that is cut at the end of a line, which ufbx reads as a smaller scene."""
    start = content.rfind(b"Connections:")
    # Before version 6000 there is no such section, and the models are at the top level.
    if start < 0 and (b"Objects:" in content or b"Model:" not in content):
        raise ValueError("it is truncated, or not FBX: it has no section Connections")
    rest = _STRING_OR_COMMENT.sub(b"", content[max(start, 0) :])
    if not 0 < rest.count(b"{") <= rest.count(b"}"):
        raise ValueError("it is truncated: its last section is not closed")


def _as_utf8(content: bytes) -> bytes:
    """ufbx reads only UTF-8 without a byte-order mark, and ends a comment only at a line feed."""
    if not content.isascii():
        content = decode_text(content).encode()
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _array_sizes(content: bytes, descend: bool) -> Iterator[int]:
    """Yield the unpacked size of each array. Raises `struct.error` if the file ends too early.

    A record has a header, a name, its values, and then its child records. A list of records ends
    with a header of zeros.
    """
    order = ">" if content[_BYTE_ORDER_AT] else "<"
    (version,) = struct.unpack_from(f"{order}I", content, _VERSION_AT)
    header = struct.Struct(order + ("3QB" if version >= _FIRST_64_BIT_VERSION else "3IB"))
    array = struct.Struct(f"{order}cI")
    start, section_end = _FIRST_RECORD_AT, 0
    while True:
        end, value_count, value_bytes, name_length = header.unpack_from(content, start)
        if start >= section_end:
            if not end:
                return
            section_end = end
        values = start + header.size + name_length
        if value_count:
            code, count = array.unpack_from(content, values)
            yield count * _ITEM_BYTES.get(code, 0)
        start = min(values + value_bytes if descend else max(end, values), len(content))
