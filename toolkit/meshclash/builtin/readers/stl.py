"""STL, binary and text. Each `solid` of a text file is a part."""

import io
from collections.abc import Iterator

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from meshclash.files.context import ReadContext
from meshclash.files.nodes import Node, build_scene
from meshclash.files.patches import Array
from meshclash.files.text import Lines, decoded, plain_text
from meshclash.mesh.mesh import Mesh
from meshclash.scene.scene import Scene

_COUNT_START, _HEADER, _FACET = 80, 84, 50  # bytes


def read(context: ReadContext) -> Scene:
    nodes, first = [], 0
    for name, vertices in _solids(context):
        faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
        mesh = Mesh(vertices, faces, source_face=np.arange(first, first + len(faces)))
        nodes.append(Node(name, mesh=mesh))
        first += len(faces)
    return build_scene(context, nodes)


def _solids(context: ReadContext) -> list[tuple[str, Array]]:
    """A function of its own, so that the file's content is freed before the meshes are made."""
    content = context.read()
    count = int.from_bytes(content[_COUNT_START:_HEADER], "little")
    size = _HEADER + _FACET * count
    start = plain_text(content[:1024])
    # A binary file may start with "solid" too, but its count of facets has a zero byte.
    if len(content) != size and b"\0" not in start:
        if not start.lstrip().lower().startswith(b"solid"):
            raise ValueError("it is not an STL file: it is neither binary, nor starts with 'solid'")
        return list(_text_solids(plain_text(content)))
    if len(content) < _HEADER:
        raise ValueError("it is truncated: it ends within its header")
    held = (len(content) - _HEADER) // _FACET
    if held < count:
        raise ValueError(
            f"it is truncated: it holds {held:,} of the {count:,} faces that it counts"
        )
    if held > count and not _is_padding(content[size : size + 4096]):
        raise ValueError(f"its header counts {count:,} faces, but it has data for {held:,}")
    context.limits.enforce("faces", count)
    return [("", load_stl_binary(io.BytesIO(content[:size]))["vertices"])] if count else []


def _is_padding(tail: bytes) -> bool:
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
            yield decoded(text[heading + len(b"solid") : body]), _vertices(lower[body:end])
        except ValueError:
            raise _fault(lower) from None
        start = lower.index(b"\n", end)
    if b"vertex" in lower[start:]:
        raise ValueError("it has facets after 'endsolid' that are in no solid")


def _vertices(facets: bytes) -> Array:
    # Normals follow from the winding. Unnamed, they cost no time and their faults do no harm.
    solid = b"solid" + facets.replace(b"normal", b"").replace(b"solid", b"") + b"\nendsolid"
    loaded = load_stl_ascii(io.StringIO(solid.decode("ascii", errors="replace")))
    vertices: Array = loaded.get("vertices", np.empty((0, 3)))
    if not len(vertices) == facets.count(b"vertex") == 3 * facets.count(b"endfacet"):
        raise ValueError
    return vertices


def _fault(text: bytes) -> ValueError:
    lines, corners = Lines(text), 0
    for row in range(len(lines)):
        if lines[row].startswith(b"vertex"):
            corners += 1
            lines.require_numbers(np.array([row]), skip=1)
            if lines.words[row] != 4:
                return lines.fault(row, "is a vertex without exactly three coordinates")
        elif lines[row].startswith(b"endfacet"):
            if corners != 3:
                return lines.fault(row, f"ends a facet of {corners} vertices, not 3")
            corners = 0
    return ValueError("a facet lacks its 'endfacet', or the word 'vertex' is out of place")
