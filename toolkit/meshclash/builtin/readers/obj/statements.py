"""Sorting the lines of an OBJ file by their keywords, and noting those that are left out."""

import re
from collections import defaultdict

import numpy as np

from meshclash.builtin.readers._arrays import Ints
from meshclash.builtin.readers._text import Lines, decode_name
from meshclash.plugins import ReadContext

POOLS = {b"v": "vertices", b"vt": "texture coordinates", b"vn": "normals"}  # in a corner's order
# Statements that define no geometry.
_NO_GEOMETRY = {
    *b"g s mg o usemtl mtllib usemap maplib lod bevel c_interp d_interp shadow_obj".split(),
    *b"trace_obj vp vc cstype deg bmat step parm trim hole scrv sp end con ctech stech".split(),
}
# Statements whose geometry has no area, so that leaving it out hides no clash.
NO_AREA = {b"l": "lines", b"p": "points", b"curv": "curves", b"curv2": "curves"}
SURFACES = dict.fromkeys((b"surf", b"bsp", b"bzp", b"cdp"), "free-form surfaces")

Rows = dict[bytes, Ints]  # the rows of `Lines` that start with each keyword


def plain_statements(text: bytes) -> bytes:
    """Remove comments and trailing slashes, and join continued lines. A # in a name is kept."""

    def kept(comment: re.Match[bytes]) -> bytes:
        before = text[text.rfind(b"\n", 0, comment.start()) + 1 : comment.start()]
        named = before.lower().lstrip().startswith((b"o ", b"g ", b"usemtl ", b"mtllib "))
        return comment[0] if named else b""

    def joined(rest: re.Match[bytes]) -> bytes:
        """Move the newlines to the end, so that later lines keep their numbers."""
        return rest[0].replace(b"\\\n", b" ") + b"\n" * rest[0].count(b"\\\n")

    # Looking for one byte is much quicker than a substitution that finds nothing.
    if b"#" in text:
        text = re.sub(rb"#[^\n]*", kept, text)
    if b"\\" in text:
        # In Shift JIS and GBK a backslash may be the second byte of a name's last character.
        text = re.sub(rb"\\(?<![\x80-\xff]\\)\n(?:[^\n]*\\\n)*[^\n]*", joined, text)
    if b"/" in text and (b"/ " in text or b"/\n" in text):
        text = re.sub(rb"//?(?=\s)", b"", text)
    return text


def rows_by_keyword(lines: Lines, context: ReadContext) -> Rows:
    rows: Rows = defaultdict(lambda: np.empty(0, np.int64))
    start = [lines.column(offset) for offset in range(3)]
    other = np.ones(len(lines), bool)
    for keyword in (*POOLS, b"f"):
        found = start[len(keyword)] <= ord(" ")
        for column, letter in zip(start, keyword):
            found &= (column == letter) | (column == letter - 32)
        rows[keyword] = np.flatnonzero(found)
        other &= ~found
    listed = defaultdict(list)
    for row in np.flatnonzero(other).tolist():
        listed[lines[row].split(b" ", 1)[0].lower()].append(row)
    for keyword, found_rows in listed.items():
        if left_out := NO_AREA.get(keyword) or SURFACES.get(keyword):
            context.note(f"its {left_out} were left out", lossy=keyword in SURFACES)
        elif keyword not in _NO_GEOMETRY:
            # A damaged vertex would shift every later index, so it must be an error.
            if not keyword.replace(b"_", b"").isalpha() or not len(rows[b"f"]):
                raise lines.error(found_rows[0], "is not an OBJ statement")
            shown = decode_name(keyword[:20])
            context.note(f"its {shown!r} statements were passed over", lossy=True)
        rows[keyword] = np.array(found_rows)
    return rows
