"""Wavefront OBJ. Each `o` is a part, with all its materials, and its groups may be its bodies."""

import re
from dataclasses import replace

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Array, Ints, group_rows, offsets
from meshclash.builtin.readers._numbers import parse_words
from meshclash.builtin.readers._precision import detect_rounding
from meshclash.builtin.readers._text import Lines, decode_name, normalize_text, note_encoding
from meshclash.builtin.readers.obj.mtl import read_materials
from meshclash.builtin.readers.obj.polygons import parse_polygons
from meshclash.builtin.readers.obj.statements import (
    NO_AREA,
    SURFACES,
    Rows,
    plain_statements,
    rows_by_keyword,
)
from meshclash.plugins import Node, Patch, ReadContext, build_scene, triangulate

_SAMPLE_LINES = 100


def read(context: ReadContext) -> Scene:
    content = context.read()
    lines = Lines(plain_statements(normalize_text(content)))
    ends_within_line = not content.rstrip(b" \t\0\x1a").endswith((b"\n", b"\r"))
    del content
    rows = rows_by_keyword(lines, context)
    if not len(rows[b"f"]):
        found = f"only {len(rows[b'v']):,} vertices: it is a point cloud, or truncated"
        raise ValueError("it holds no faces" + (f", {found}" if len(rows[b"v"]) else ""))
    for keyword, least in ((b"v", 3), (b"vt", 1), (b"vn", 3), (b"f", 3)):
        what = "corners" if keyword == b"f" else "numbers"
        enough = lines.word_counts[rows[keyword]] > least
        lines.require(rows[keyword], enough, f"has too few {what}: it needs {least}")
    context.limits.enforce("faces", int((lines.word_counts[rows[b"f"]] - 3).sum()))
    pool, corners, sizes = parse_polygons(lines, rows)

    named = (b"o", b"g") if context.options.split else (b"o",)
    note_encoding(context, [_argument(lines, row) for each in named for row in rows[each]])
    last_use = max(rows[each].max(initial=0) for each in (b"f", *NO_AREA, *SURFACES))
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


def _argument(lines: Lines, row: int) -> bytes:
    return lines[row].partition(b" ")[2]


def _names(lines: Lines, rows: Ints) -> list[str]:
    return [decode_name(_argument(lines, row)) for row in rows]
