"""STL, binary and text. Each `solid` of a text file is a part."""

from collections.abc import Iterator

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Array
from meshclash.builtin.readers._text import Lines, decode_name, normalize_text
from meshclash.plugins import Node, ReadContext, build_scene

# A binary file is 80 bytes of comment, a 4-byte count of facets, and then the facets.
_COUNT_OFFSET, _HEADER_SIZE = 80, 84
_FACET = np.dtype([("normal", "<f4", 3), ("vertices", "<f4", (3, 3)), ("attributes", "<u2")])


def read(context: ReadContext) -> Scene:
    nodes, first = [], 0
    for name, vertices in _solids(context):
        faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
        mesh = Mesh(vertices, faces, source_face=np.arange(first, first + len(faces)))
        nodes.append(Node(name, mesh=mesh))
        first += len(faces)
    return build_scene(context, nodes)


def _solids(context: ReadContext) -> list[tuple[str, Array]]:
    """Return each solid's name and corners. The content is freed before the meshes are made."""
    content = context.read()
    count = int.from_bytes(content[_COUNT_OFFSET:_HEADER_SIZE], "little")
    size = _HEADER_SIZE + _FACET.itemsize * count
    start = normalize_text(content[:1024])
    # A binary file may start with "solid" too, but its count of facets has a zero byte.
    if len(content) != size and b"\0" not in start:
        if not start.lstrip().lower().startswith(b"solid"):
            raise ValueError("it is not an STL file: it is neither binary, nor starts with 'solid'")
        return list(_text_solids(normalize_text(content)))
    if len(content) < _HEADER_SIZE:
        raise ValueError("it is truncated: it ends within its header")
    held = (len(content) - _HEADER_SIZE) // _FACET.itemsize
    if held < count:
        raise ValueError(
            f"it is truncated: it holds {held:,} of the {count:,} faces that it counts"
        )
    if held > count and not _is_padding(content[size : size + 4096]):
        raise ValueError(f"its header counts {count:,} faces, but it has data for {held:,}")
    context.limits.enforce("faces", count)
    return [("", np.frombuffer(content, _FACET, count, _HEADER_SIZE)["vertices"].reshape(-1, 3))]


def _is_padding(tail: bytes) -> bool:
    """Return whether the bytes after the last facet are filler or text, and not more facets."""
    return len(set(tail)) <= 2 or (tail.isascii() and b"\0" not in tail.strip(b"\0"))


def _text_solids(text: bytes) -> Iterator[tuple[str, Array]]:
    lower, start = text.lower(), 0
    while (heading := lower.find(b"solid", start)) >= 0:
        body = lower.index(b"\n", heading)
        end = lower.find(b"endsolid", body)
        if b"vertex" in lower[start:heading]:
            break
        if end < 0:
            raise ValueError("it is truncated: it ends before 'endsolid'")
        if b"facet" in lower[heading:body] and b"endfacet" in lower[heading:body]:
            raise ValueError("its facets are not on lines of their own")
        try:
            yield decode_name(text[heading + len(b"solid") : body]), _vertices(lower[body:end])
        except ValueError:
            raise _find_error(lower) from None
        start = lower.index(b"\n", end)
    if b"vertex" in lower[start:]:
        raise ValueError("it has facets after 'endsolid' that are in no solid")


def _vertices(facets: bytes) -> Array:
    """Parse the `vertex` lines. Normals follow from the winding, so they are not parsed."""
    lines = [rest.partition(b"\n")[0] for rest in facets.split(b"vertex")[1:]]
    vertices = np.fromstring(b" ".join(lines), sep=" ").reshape(-1, 3)
    if not len(vertices) == len(lines) == 3 * facets.count(b"endfacet"):
        raise ValueError
    return vertices


def _find_error(text: bytes) -> ValueError:
    """Find the line that made parsing fail. This is slow, so it runs only after a failure."""
    lines, corners = Lines(text), 0
    for row in range(len(lines)):
        if lines[row].startswith(b"vertex"):
            corners += 1
            lines.require_numbers(np.array([row]), skip=1)
            if lines.word_counts[row] != 4:
                return lines.error(row, "is a vertex without exactly three coordinates")
        elif lines[row].startswith(b"endfacet"):
            if corners != 3:
                return lines.error(row, f"ends a facet of {corners} vertices, not 3")
            corners = 0
    return ValueError("a facet lacks its 'endfacet', or the word 'vertex' is out of place")
