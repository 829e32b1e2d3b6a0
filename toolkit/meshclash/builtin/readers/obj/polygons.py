"""Parsing the vertices and faces of an OBJ file.

trimesh parses the numbers. It would regroup faces by material, and misread relative indices and a
mix of face forms (`v`, `v/vt`, `v//vn`, `v/vt/vn`). So it is given only the vertices and the faces,
grouped by form and size, and the file's order is restored afterwards.
"""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

from meshclash.builtin.readers._arrays import Array, Ints, group_rows, interleave, offsets
from meshclash.builtin.readers._numbers import refusing_bad_numbers
from meshclash.builtin.readers._text import Lines, decode_name
from meshclash.builtin.readers.obj.statements import POOLS, Rows
from meshclash.plugins import Patch

_FACES_PER_LINE = 64
_INDEX = rb"[-+]?+[0-9]++"
_NONZERO = rb"(?=[-+]?+0*+[1-9])"


def parse_polygons(lines: Lines, rows: Rows) -> tuple[Patch, Array, Ints]:
    """Return a patch of all vertices and no faces, the polygons' indices into it, and their sizes.

    A vertex is split where its faces give it different texture coordinates or normals.
    """
    try:
        return _polygons(lines, rows)
    except (ValueError, IndexError):
        _raise_line_error(lines, rows)
        raise


def _polygons(lines: Lines, rows: Rows) -> tuple[Patch, Array, Ints]:
    faces = rows[b"f"]
    sizes = lines.word_counts[faces] - 1
    slashes, double_slashes = lines.count(b"/")[faces], lines.count(b"//")[faces]
    groups = group_rows((sizes << 40) + (slashes << 20) + double_slashes)
    texts = [_face_text(lines, rows, faces[group]) for group in groups]
    has_zeros = bool(slashes.any()) and any(b"/0" in each for each in texts)
    text = [_pool_text(lines, rows[keyword], keyword, nan_row=has_zeros) for keyword in POOLS]
    for number, each in enumerate(texts):
        text += [b"o %d\n" % number, _batched(_without_zeros(each, rows) if has_zeros else each)]
    # trimesh would guess the encoding of anything but UTF-8, with a library that may be absent.
    text = [each if each.isascii() else each.decode(errors="replace").encode() for each in text]
    stream = io.BytesIO(b"".join(text))
    del text, texts, each
    with refusing_bad_numbers():
        loaded = load_obj(stream, skip_materials=True, split_objects=True, group_material=False)
    objects = loaded.get("geometry", {"0": loaded})  # Before 4.6, trimesh returns a lone one bare.
    pieces = [objects[str(number)] for number in range(len(groups))]
    patches = [
        _vertices(piece, lines[faces[group[0]]], rows) for piece, group in zip(pieces, groups)
    ]
    firsts = offsets(np.array([len(patch.vertices) for patch in patches]))
    tables = [
        piece["faces"].reshape(-1, sizes[group[0]])[: len(group)] + first
        for piece, group, first in zip(pieces, groups, firsts)
    ]
    corners, _ = interleave(groups, tables)
    return replace(Patch.join(patches), source_face=None), corners, sizes


def _pool_text(lines: Lines, rows: Ints, keyword: bytes, *, nan_row: bool) -> bytes:
    """Pad or cut the lines to one length, since trimesh assumes that all are like the first.

    With `nan_row`, UVs and normals get a last row of NaNs, for the corners that have none.
    """
    text, words = lines.text(rows).lower(), lines.word_counts[rows]
    width = max(3, words.max(initial=0))
    if nan_row and keyword != b"v" and len(rows):
        text += keyword + b" nan" * (width - 1) + b"\n"
    if np.all(words == width):
        return text
    width = {b"v": 7 if width >= 7 else 4, b"vt": 3, b"vn": 4}[keyword]
    defaults = [b"1" if keyword == b"v" else b"0"] * width
    return b"".join(b" ".join((e.split() + defaults)[:width]) + b"\n" for e in text.splitlines())


def _face_text(lines: Lines, rows: Rows, faces: Ints) -> bytes:
    """Check that the faces have one form, and return their lines with absolute indices."""
    text = lines.text(faces).lower()
    corner = _NONZERO + _INDEX.join(re.split(rb"[^/]+", text.split(None, 2)[1]))
    if not re.fullmatch(rb"(?:f(?: ++%s)++ *+\n)++" % corner, text):
        raise ValueError("a face has the vertex index 0, or corners of different forms")
    if b"-" not in text:
        return text
    counts = np.column_stack([np.searchsorted(rows[keyword], faces) for keyword in POOLS])
    return b"".join(map(_absolute, text.splitlines(), counts.tolist()))


def _without_zeros(faces: bytes, rows: Rows) -> bytes:
    """Point the index 0, which some exporters write for no UV or no normal, at the row of NaNs."""
    faces = re.sub(rb"(/\d*/)0+(?!\d)", rb"\g<1>%d" % (len(rows[b"vn"]) + 1), faces)
    return re.sub(rb"/0+(?!\d)", b"/%d" % (len(rows[b"vt"]) + 1), faces)


def _batched(faces: bytes) -> bytes:
    """Put many faces on each line, since every line costs trimesh time and memory.

    Copies of the first face fill up the last line.
    """
    count = faces.count(b"\n")
    if count < _FACES_PER_LINE:
        return faces
    text = np.frombuffer(
        bytearray(faces + faces[: faces.index(b"\n") + 1] * (-count % _FACES_PER_LINE)), "u1"
    )
    joints = np.flatnonzero(text == ord("\n")).reshape(-1, _FACES_PER_LINE)[:, :-1]
    text[joints] = text[joints + 1] = ord(" ")  # a newline, and the next face's keyword
    return text.tobytes()


def _absolute(line: bytes, counts: list[int]) -> bytes:
    """Resolve negative indices, which count back from the last vertex before their face."""
    corners = [b"f"]
    for corner in line.split()[1:]:
        fields = corner.split(b"/")
        for pool, field in enumerate(fields):
            if field.startswith(b"-") and pool and not (counts[pool] and int(field)):
                fields[pool] = b"0"  # some exporters write -1 for none
            elif field.startswith(b"-"):
                if not 0 < -int(field) <= counts[pool]:
                    raise ValueError("a relative index is out of range")
                fields[pool] = b"%d" % (counts[pool] + 1 + int(field))
        corners.append(b"/".join(fields))
    return b" ".join(corners) + b"\n"


def _vertices(piece: dict[str, Any], sample: bytes, rows: Rows) -> Patch:
    uv, normals = getattr(piece["visual"], "uv", None), piece.get("vertex_normals")
    fields = sample.split()[1].split(b"/")[1:]
    for keyword, field, values in zip((b"vt", b"vn"), fields, (uv, normals)):
        if field and values is None and len(rows[keyword]):  # trimesh dropped them
            raise IndexError(f"an index of its {POOLS[keyword]} is out of range")
    patch = Patch(piece["vertices"], np.empty((0, 3), int), uv=uv, normals=normals)
    return patch.with_vertex_colors(piece["vertex_colors"]) if "vertex_colors" in piece else patch


def _raise_line_error(lines: Lines, rows: Rows) -> None:
    """Raise an error for the line that kept trimesh from reading the file."""
    for keyword in POOLS:
        lines.require_numbers(rows[keyword], skip=1)
    earlier = np.column_stack([np.searchsorted(rows[keyword], rows[b"f"]) for keyword in POOLS])
    for row, counts in zip(rows[b"f"].tolist(), earlier.tolist()):
        corners = [word.split(b"/") for word in lines[row].split()[1:]]
        if len({tuple(map(bool, fields)) for fields in corners}) > 1 or len(corners[0]) > 3:
            raise lines.error(row, "has corners of different forms")
        for fields in corners:
            for field, (keyword, pool), count in zip(fields, POOLS.items(), counts):
                if not field and keyword != b"v":
                    continue
                if not re.fullmatch(rb"[-+]?\d{1,30}", field):
                    raise lines.error(row, f"has {decode_name(field[:30])!r} for an index")
                if int(field) == 0 and keyword == b"v":
                    raise lines.error(row, "has the index 0, but OBJ counts from 1")
                total = count if int(field) < 0 else len(rows[keyword])
                if abs(int(field)) > total and (total or keyword == b"v"):
                    cause = f"has the index {int(field)}, out of range: there are {total} {pool}"
                    raise lines.error(row, cause)
