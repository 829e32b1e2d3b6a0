"""Wavefront OBJ. Each `o` is a part, with all its materials, and its groups may be its bodies.

trimesh parses the numbers. It would regroup faces by material, and misread relative indices and a
mix of face forms (`v`, `v/vt`, `v//vn`, `v/vt/vn`). So it is given only the vertices and the faces,
grouped by form and size, and the file's order is restored afterwards.
"""

import io
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Array, Ints, group_rows, interleave, offsets
from meshclash.builtin.readers._numbers import parse_words, refusing_bad_numbers
from meshclash.builtin.readers._precision import detect_rounding
from meshclash.builtin.readers._text import Lines, decode_name, normalize_text, note_encoding
from meshclash.builtin.readers.obj.mtl import read_materials
from meshclash.plugins import Node, Patch, ReadContext, build_scene, triangulate

_POOLS = {b"v": "vertices", b"vt": "texture coordinates", b"vn": "normals"}  # in a corner's order
# Statements that define no geometry.
_NO_GEOMETRY = {
    *b"g s mg o usemtl mtllib usemap maplib lod bevel c_interp d_interp shadow_obj".split(),
    *b"trace_obj vp vc cstype deg bmat step parm trim hole scrv sp end con ctech stech".split(),
}
# Statements whose geometry has no area, so that leaving it out hides no clash.
_NO_AREA = {b"l": "lines", b"p": "points", b"curv": "curves", b"curv2": "curves"}
_SURFACES = dict.fromkeys((b"surf", b"bsp", b"bzp", b"cdp"), "free-form surfaces")
_FACES_PER_LINE = 64
_SAMPLE_LINES = 100
_INDEX = rb"[-+]?+[0-9]++"
_NONZERO = rb"(?=[-+]?+0*+[1-9])"

Rows = dict[bytes, Ints]  # the rows of `Lines` that start with each keyword


def read(context: ReadContext) -> Scene:
    content = context.read()
    lines = Lines(_statements(normalize_text(content)))
    ends_within_line = not content.rstrip(b" \t\0\x1a").endswith((b"\n", b"\r"))
    del content
    rows = _rows_by_keyword(lines, context)
    if not len(rows[b"f"]):
        found = f"only {len(rows[b'v']):,} vertices: it is a point cloud, or truncated"
        raise ValueError("it holds no faces" + (f", {found}" if len(rows[b"v"]) else ""))
    for keyword, least in ((b"v", 3), (b"vt", 1), (b"vn", 3), (b"f", 3)):
        what = "corners" if keyword == b"f" else "numbers"
        enough = lines.word_counts[rows[keyword]] > least
        lines.require(rows[keyword], enough, f"has too few {what}: it needs {least}")
    context.limits.enforce("faces", int((lines.word_counts[rows[b"f"]] - 3).sum()))
    try:
        pool, corners, sizes = _polygons(lines, rows)
    except (ValueError, IndexError):
        _raise_line_error(lines, rows)
        raise

    named = (b"o", b"g") if context.options.split else (b"o",)
    note_encoding(context, [_argument(lines, row) for each in named for row in rows[each]])
    last_use = max(rows[each].max(initial=0) for each in (b"f", *_NO_AREA, *_SURFACES))
    if rows[b"v"][0] < rows[b"f"][0] and rows[b"v"][-1] > last_use:
        note = "it ends with vertices that come after its last face, so it may be truncated"
        context.note(note, lossy=ends_within_line)
    faces = _Faces(context, lines, rows, pool, corners, sizes)
    objects = ["", *_names(lines, rows[b"o"])]
    bounds = [0, *np.searchsorted(rows[b"f"], rows[b"o"]).tolist(), len(sizes)]
    nodes = [faces.node(*each) for each in zip(objects, bounds, bounds[1:]) if each[1] < each[2]]
    return build_scene(context, nodes)


class _Faces:
    """The polygons of the whole file, from which each object takes a range."""

    def __init__(
        self,
        context: ReadContext,
        lines: Lines,
        rows: Rows,
        pool: Patch,
        corners: Array,
        sizes: Ints,
    ) -> None:
        self._context, self._lines, self._rows = context, lines, rows
        self._pool, self._corners, self._sizes = pool, corners, sizes
        self._first_corners = np.append(offsets(sizes), len(corners))
        libraries, names = _names(lines, rows[b"mtllib"]), _names(lines, rows[b"usemtl"])
        self._materials, numbers = read_materials(context, libraries, names)
        self._material_of = np.array([-1, *numbers])[np.searchsorted(rows[b"usemtl"], rows[b"f"])]
        self._rounding = detect_rounding(pool.vertices, lines.text(rows[b"v"][:_SAMPLE_LINES]))

    def node(self, name: str, first: int, end: int) -> Node:
        """Make the object that has the polygons from `first` up to `end`."""
        corners = self._corners[self._first_corners[first] : self._first_corners[end]]
        sizes = self._sizes[first:end]
        all_quads = np.all(sizes == 4)  # trimesh orders such a mesh differently
        faces, _, polygons = triangulate(
            self._pool.vertices, corners, sizes, order="by-size" if all_quads else "by-polygon"
        )
        node = Node(name, mesh=self._mesh(faces, polygons + first))
        if self._context.options.split:
            names, body_of = self._bodies(first, end, corners)
            if len(names) > 1:
                node.bodies = [
                    Node(name, mesh=self._mesh(faces[own], polygons[own] + first))
                    for name, own in zip(names, group_rows(body_of[polygons]))
                ]
        return node

    def _mesh(self, faces: Array, polygons: Ints) -> Mesh:
        patch = replace(self._pool, faces=faces, source_face=polygons)
        if len(faces) < len(self._corners) - 2 * len(self._sizes):
            patch = patch.compacted()
        chosen, materials, choice = self._material_of[polygons], [], None
        if chosen.max() >= 0:
            used = np.unique(chosen[chosen >= 0])
            choice = np.where(chosen < 0, -1, np.searchsorted(used, chosen))
            materials = [self._materials[each] for each in used]
        precision = self._rounding.precision(patch.vertices, patch.faces)
        patch = replace(patch, materials=materials, face_material=choice, precision=precision)
        return patch.to_mesh()

    def _bodies(self, first: int, end: int, corners: Array) -> tuple[list[str], Ints]:
        """Return the names of an object's bodies, and each of its polygons' body."""
        rows, sizes = self._rows[b"f"][first:end], self._sizes[first:end]
        statements, groups = np.unique(np.searchsorted(self._rows[b"g"], rows), return_inverse=True)
        if len(statements) == 1:
            return [], groups
        from meshclash.builtin.readers.obj.bodies import Polygons, find_bodies

        names = [
            decode_name(_argument(self._lines, self._rows[b"g"][each - 1])) if each else ""
            for each in statements
        ]
        indices = _vertex_indices(self._lines, self._rows, rows, sizes)
        bodies = find_bodies(Polygons(indices, self._pool.vertices[corners], sizes, groups))
        if len(bodies.joined_solids):
            self._context.note(
                f"its closed group {names[bodies.joined_solids[-1]]!r} shares vertices with "
                "another, so they are one part, and are not checked against each other"
            )
        first_groups = np.unique(bodies.of_group, return_index=True)[1]
        return [names[each] for each in first_groups], bodies.of_group[groups]


def _vertex_indices(lines: Lines, rows: Rows, faces: Ints, sizes: Ints) -> Ints:
    """Return the number that the file gives to the vertex of each corner of these faces."""
    text = re.sub(rb"/\S*", b"", lines.text(faces).translate(None, b"fF"))
    indices = parse_words(text, np.int64)
    following = np.repeat(np.searchsorted(rows[b"v"], faces) + 1, sizes)
    return np.where(indices < 0, following + indices, indices)


def _statements(text: bytes) -> bytes:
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


def _rows_by_keyword(lines: Lines, context: ReadContext) -> Rows:
    rows: Rows = defaultdict(lambda: np.empty(0, np.int64))
    start = [lines.column(offset) for offset in range(3)]
    other = np.ones(len(lines), bool)
    for keyword in (*_POOLS, b"f"):
        found = start[len(keyword)] <= ord(" ")
        for column, letter in zip(start, keyword):
            found &= (column == letter) | (column == letter - 32)
        rows[keyword] = np.flatnonzero(found)
        other &= ~found
    listed = defaultdict(list)
    for row in np.flatnonzero(other).tolist():
        listed[lines[row].split(b" ", 1)[0].lower()].append(row)
    for keyword, found_rows in listed.items():
        if left_out := _NO_AREA.get(keyword) or _SURFACES.get(keyword):
            context.note(f"its {left_out} were left out", lossy=keyword in _SURFACES)
        elif keyword not in _NO_GEOMETRY:
            # A damaged vertex would shift every later index, so it must be an error.
            if not keyword.replace(b"_", b"").isalpha() or not len(rows[b"f"]):
                raise lines.error(found_rows[0], "is not an OBJ statement")
            shown = decode_name(keyword[:20])
            context.note(f"its {shown!r} statements were passed over", lossy=True)
        rows[keyword] = np.array(found_rows)
    return rows


def _argument(lines: Lines, row: int) -> bytes:
    return lines[row].partition(b" ")[2]


def _names(lines: Lines, rows: Ints) -> list[str]:
    return [decode_name(_argument(lines, row)) for row in rows]


def _polygons(lines: Lines, rows: Rows) -> tuple[Patch, Array, Ints]:
    """Return a patch of all vertices and no faces, the polygons' indices into it, and their sizes.

    A vertex is split where its faces give it different texture coordinates or normals.
    """
    faces = rows[b"f"]
    sizes = lines.word_counts[faces] - 1
    slashes, double_slashes = lines.count(b"/")[faces], lines.count(b"//")[faces]
    groups = group_rows((sizes << 40) + (slashes << 20) + double_slashes)
    texts = [_face_text(lines, rows, faces[group]) for group in groups]
    has_zeros = bool(slashes.any()) and any(b"/0" in each for each in texts)
    text = [_pool_text(lines, rows[keyword], keyword, nan_row=has_zeros) for keyword in _POOLS]
    for number, each in enumerate(texts):
        text += [b"o %d\n" % number, _batched(_without_zeros(each, rows) if has_zeros else each)]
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
    counts = np.column_stack([np.searchsorted(rows[keyword], faces) for keyword in _POOLS])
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
            raise IndexError(f"an index of its {_POOLS[keyword]} is out of range")
    patch = Patch(piece["vertices"], np.empty((0, 3), int), uv=uv, normals=normals)
    return patch.with_vertex_colors(piece["vertex_colors"]) if "vertex_colors" in piece else patch


def _raise_line_error(lines: Lines, rows: Rows) -> None:
    """Raise an error for the line that kept trimesh from reading the file."""
    for keyword in _POOLS:
        lines.require_numbers(rows[keyword], skip=1)
    earlier = np.column_stack([np.searchsorted(rows[keyword], rows[b"f"]) for keyword in _POOLS])
    for row, counts in zip(rows[b"f"].tolist(), earlier.tolist()):
        corners = [word.split(b"/") for word in lines[row].split()[1:]]
        if len({tuple(map(bool, fields)) for fields in corners}) > 1 or len(corners[0]) > 3:
            raise lines.error(row, "has corners of different forms")
        for fields in corners:
            for field, (keyword, pool), count in zip(fields, _POOLS.items(), counts):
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
