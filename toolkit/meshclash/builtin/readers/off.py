"""OFF, and its variants with vertex normals or colours (NOFF, COFF). The file is one part.

Its records have the layout of a text PLY file's, so the PLY reader parses them.
"""

import re

import numpy as np

from meshclash import Scene
from meshclash.builtin.readers._arrays import group_rows
from meshclash.builtin.readers._text import Lines, normalize_text
from meshclash.builtin.readers.ply.layout import Element, Header, Property, RecordGroup
from meshclash.builtin.readers.ply.reader import read_patch
from meshclash.plugins import Node, ReadContext, build_scene

# Files of the ModelNet collection have no space between OFF and the counts.
_HEADER = re.compile(
    rb"\s*(?:ST)?(?P<colors>C?)(?P<normals>N?)OFF\s*(?P<vertices>\d+) +(?P<faces>\d+)[ \d]*(?=\n)",
    re.IGNORECASE,
)
_CHANNELS = ("red", "green", "blue", "alpha")


def read(context: ReadContext) -> Scene:
    text = re.sub(rb"#[^\n]*", b"", normalize_text(context.read()))
    start = _HEADER.match(text)
    if start is None:
        raise ValueError("it does not start with OFF and the counts of its vertices and faces")
    vertex_count, face_count = int(start["vertices"]), int(start["faces"])
    # Blank lines stand in for the header, so that errors give the file's line numbers.
    lines = Lines(b"\n" * start[0].count(b"\n") + text[start.end() :])
    declared = f"{vertex_count:,} vertices and {face_count:,} faces"
    lines.require_count(vertex_count + face_count, declared)
    if not (vertex_count and face_count):
        return build_scene(context, [])
    vertices, faces = np.split(np.arange(vertex_count + face_count), [vertex_count])
    sizes, words = lines.whole_numbers(faces), lines.word_counts
    lines.require(vertices, words[vertices] >= 3, "lacks a vertex's three coordinates")
    lines.require(faces, sizes >= 3, "is not a face of three or more corners")
    lines.require(faces, words[faces] > sizes, "has fewer corners than it counts")

    names = ["x", "y", "z"]
    names += ["nx", "ny", "nz"] if start["normals"] else []
    names += _CHANNELS if start["colors"] else []
    vertex = [Property(name, "double") for name in names[: words[vertices].min()]]
    face = [Property("vertex_indices", "int", "int")]
    face += [Property(name, "double") for name in _CHANNELS[: (words[faces] - sizes).min() - 1]]
    elements = [Element("vertex", vertex_count, vertex), Element("face", face_count, face)]
    header = Header(0, "ascii", {each.name: each for each in elements})
    groups = {
        "vertex": [
            RecordGroup(each, lines.text(vertices[each])) for each in group_rows(words[vertices])
        ],
        "face": [
            RecordGroup(each, lines.text(faces[each]))
            for each in group_rows((sizes << 32) + words[faces])
        ],
    }
    return build_scene(context, [Node(mesh=read_patch(context, header, groups, lines).to_mesh())])
