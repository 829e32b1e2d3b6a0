"""OFF, and its kinds that add colours, normals or texture coordinates to the vertices."""

import io
import re

import numpy as np
from trimesh.exchange.off import load_off

from meshclash.files.context import ReadContext
from meshclash.files.nodes import Node, build_scene
from meshclash.files.patches import Array, Patch, rgba
from meshclash.files.polygons import fans, triangulate
from meshclash.files.text import Lines, plain_text
from meshclash.kernel.arrays import Ints
from meshclash.scene.scene import Scene

# One large collection has no space between OFF and the counts.
_HEADER = re.compile(
    rb"\s*(?:ST)?(?P<colors>C?)(?P<normals>N?)OFF\s*(?P<vertices>\d+) +(?P<faces>\d+)[ \d]*(?=\n)",
    re.IGNORECASE,
)


def read(context: ReadContext) -> Scene:
    text = re.sub(rb"#[^\n]*", b"", plain_text(context.read()))
    header = _HEADER.match(text)
    if header is None:
        raise ValueError("it does not start with OFF and the counts of its vertices and faces")
    vertex_count, face_count = int(header["vertices"]), int(header["faces"])
    lines = Lines(b"\n" * header[0].count(b"\n") + text[header.end() :])
    lines.require_count(
        vertex_count + face_count, f"{vertex_count:,} vertices and {face_count:,} faces"
    )
    if not face_count:
        return build_scene(context, [])
    vertex_rows, face_rows = np.split(np.arange(vertex_count + face_count), [vertex_count])
    sizes = lines.whole_numbers(face_rows)
    lines.require(vertex_rows, lines.words[vertex_rows] >= 3, "lacks a vertex's three coordinates")
    lines.require(face_rows, sizes >= 3, "is not a face of three or more corners")
    lines.require(face_rows, lines.words[face_rows] > sizes, "has fewer corners than it counts")
    context.limits.enforce("faces", int((sizes - 2).sum()))
    body = lines.text(np.arange(vertex_count + face_count))
    try:
        loaded = load_off(io.BytesIO(b"OFF\n%d %d\n" % (vertex_count, face_count) + body))
    except (ValueError, OverflowError):
        lines.require_numbers(vertex_rows)
        _require_indices(lines, face_rows, sizes, vertex_count)
        raise
    vertices, corners = loaded["vertices"], np.empty(sizes.sum(), np.int64)
    corners[fans(sizes, "by size").corners] = loaded["faces"]
    triangles = triangulate(vertices, corners, sizes, "by size")
    first_color = 6 if header["normals"] else 3
    patch = Patch(
        vertices,
        corners[triangles.corners],
        colors=_colors(lines, vertex_rows, first_color) if header["colors"] else None,
        source_face=triangles.polygon,
    )
    return build_scene(context, [Node(mesh=patch.mesh())])


def _colors(lines: Lines, rows: Ints, first: int) -> Array | None:
    channels = range(first, min(first + 4, lines.words[rows].min()))
    if len(channels) < 3:
        return None
    return rgba(np.loadtxt(io.BytesIO(lines.text(rows)), usecols=channels, ndmin=2))


def _require_indices(lines: Lines, rows: Ints, sizes: Ints, vertex_count: int) -> None:
    for row, size in zip(rows.tolist(), sizes.tolist()):
        if not all(
            w.isdigit() and int(w) < vertex_count for w in lines[row].split()[: size + 1][1:]
        ):
            raise lines.fault(row, f"has an index out of range: there are {vertex_count} vertices")
