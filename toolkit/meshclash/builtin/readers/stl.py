"""STL, binary and text. Each `solid` of a text file is a part."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Array
from meshclash.builtin.readers._numbers import parse_words
from meshclash.builtin.readers._precision import Rounding, detect_rounding
from meshclash.builtin.readers._text import Lines, decode_name, normalize_text, note_encoding
from meshclash.plugins import Node, ReadContext, build_scene

# A binary file is 80 bytes of comment, a 4-byte count of facets, and then the facets.
_COUNT_OFFSET, _HEADER_SIZE = 80, 84
_FACET = np.dtype([("normal", "<f4", 3), ("vertices", "<f4", (3, 3)), ("attributes", "<u2")])
_UNKNOWN_COUNT = 2**32 - 1
_TEXT_SAMPLE_SIZE = 4096
_END = re.compile(rb"(?:^|\s)end[ _]*$")  # what precedes "solid" at the end of one


class _Solid(NamedTuple):
    name: str
    corners: Array
    rounding: Rounding | None = None  # for a text file


def read(context: ReadContext) -> Scene:
    nodes, first = [], 0
    for name, vertices, rounding in _solids(context):
        faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
        precision = rounding.precision(vertices, faces) if rounding else None
        numbers = np.arange(first, first + len(faces))
        nodes.append(
            Node(name, mesh=Mesh(vertices, faces, source_face=numbers, precision=precision))
        )
        first += len(faces)
    return build_scene(context, nodes)


def _solids(context: ReadContext) -> list[_Solid]:
    """Parse the file. Its content is freed on return, before the meshes are made."""
    content = context.read()
    count = int.from_bytes(content[_COUNT_OFFSET:_HEADER_SIZE], "little")
    # A binary file may start with "solid" too, but it has zero bytes among its first facets.
    start = normalize_text(content[:1024])
    is_text = b"\0" not in (start.rstrip(b"\0\n") if b"endfacet" in start.lower() else start)
    if len(content) == _HEADER_SIZE + _FACET.itemsize * count or not is_text:
        return [_Solid("", _binary_corners(context, content, count))]
    if not start.lstrip().lower().startswith(b"solid"):
        raise ValueError("it is not an STL file: it is neither binary, nor starts with 'solid'")
    text = normalize_text(content)
    try:
        solids = [(name, *_coordinates(facets)) for name, facets in _text_solids(text)]
    except _BadFacetError:
        raise _find_error(text.lower()) from None
    note_encoding(context, [name for name, _, _ in solids])
    all_corners = np.concatenate([corners for _, corners, _ in solids])
    rounding = detect_rounding(all_corners, b" ".join(sample for _, _, sample in solids))
    return [_Solid(decode_name(name), corners, rounding) for name, corners, _ in solids]


def _binary_corners(context: ReadContext, content: bytes, count: int) -> Array:
    if len(content) < _HEADER_SIZE:
        raise ValueError("it is truncated: it ends within its header")
    held, rest = divmod(len(content) - _HEADER_SIZE, _FACET.itemsize)
    # A program that streams its facets may never go back to correct the count.
    if held < count and (rest or count != _UNKNOWN_COUNT):
        raise ValueError(
            f"it is truncated: it holds {held:,} of the {count:,} faces that it counts"
        )
    tail = content[_HEADER_SIZE + _FACET.itemsize * count :]
    if held < count or (held > count and not _is_padding(tail)):
        if rest:
            raise ValueError(
                f"its header counts {count:,} faces, but it has data for {held:,} and part of "
                "another; it may be truncated"
            )
        context.note(f"its header counts {count:,} faces, but it has {held:,}; all were read")
        count = held
    context.limits.enforce("faces", count)
    return np.frombuffer(content, _FACET, count, _HEADER_SIZE)["vertices"].reshape(-1, 3)


def _is_padding(tail: bytes) -> bool:
    """Return whether the bytes after the last facet are filler or text, and not more facets."""
    return (len(set(tail[:4096])) <= 2 and len(set(tail)) <= 2) or (
        tail.isascii() and b"\0" not in tail.strip(b"\0")
    )


def _text_solids(text: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each solid's name, and its facets in lower case. A new solid also ends the last."""
    lower, name, start, searched = text.lower(), None, 0, 0
    while (found := lower.find(b"solid", searched)) >= 0:
        line = lower.rfind(b"\n", 0, found) + 1
        searched, before = lower.index(b"\n", found), lower[line:found]
        is_end = _END.search(before) is not None
        if not is_end and before.strip():
            continue
        if name is not None:
            yield name, lower[start:found]
        elif b"vertex" in lower[start:found]:
            break
        if not is_end and b"endfacet" in lower[found:searched]:
            raise ValueError("its facets are not on lines of their own")
        name, start = None if is_end else text[found + len(b"solid") : searched], searched
    if name is not None:
        raise ValueError("it is truncated: it ends before 'endsolid'")
    if b"vertex" in lower[start:]:
        raise ValueError("it has facets after 'endsolid' that are in no solid")


class _BadFacetError(Exception):
    """A facet could not be parsed. `_find_error` tells which, and why."""


def _coordinates(facets: bytes) -> tuple[Array, bytes]:
    """Parse the `vertex` lines, and return the start of their text too.

    Normals follow from the winding, so they are not parsed.
    """
    lines = [rest.partition(b"\n")[0] for rest in facets.split(b"vertex")[1:]]
    text = b" ".join(lines)
    try:
        vertices = parse_words(text).reshape(-1, 3)
    except ValueError:
        raise _BadFacetError from None
    ends = facets.count(b"endfacet") or facets.count(b"end facet")
    if not len(vertices) == len(lines) == 3 * ends:
        raise _BadFacetError
    return vertices, text[:_TEXT_SAMPLE_SIZE]


def _find_error(text: bytes) -> ValueError:
    """Find the line that made parsing fail. This is slow, so it runs only after a failure."""
    lines, corners = Lines(text), 0
    for row in range(len(lines)):
        if lines[row].startswith(b"vertex"):
            corners += 1
            lines.require_numbers(np.array([row]), skip=1)
            if lines.word_counts[row] != 4:
                return lines.error(row, "is a vertex without exactly three coordinates")
        elif lines[row].startswith((b"endfacet", b"end facet")):
            if corners != 3:
                return lines.error(row, f"ends a facet of {corners} vertices, not 3")
            corners = 0
    return ValueError("a facet lacks its 'endfacet', or the word 'vertex' is out of place")
