"""PLY, binary and text. The file is one part.

`layout.py` groups the records by the lengths of their lists. Each group is parsed here as one NumPy
table, and the tables are merged back into the file's order.
"""

from dataclasses import replace

import numpy as np

from meshclash import Scene
from meshclash.builtin.readers._arrays import Array, interleave
from meshclash.builtin.readers._numbers import parse_words
from meshclash.builtin.readers._precision import detect_rounding, stored_precision
from meshclash.builtin.readers._text import Lines, normalize_text, strip_bom
from meshclash.builtin.readers.ply.layout import (
    TYPES,
    ByteOrder,
    Header,
    Property,
    RecordGroup,
    binary_groups,
    read_header,
    text_groups,
)
from meshclash.plugins import MaterialLoader, Node, Patch, ReadContext, build_scene, triangulate

_INDEX_NAMES = ("vertex_indices", "vertex_index")
_AXES = ("x", "y", "z")
_NO_GEOMETRY = ("material", "camera", "range_grid")
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))

Columns = dict[str, Array]


def read(context: ReadContext) -> Scene:
    return build_scene(context, [Node(mesh=_patch(context).to_mesh())])


def _patch(context: ReadContext) -> Patch:
    """Parse the file. Its content is freed on return, before the mesh copies the arrays."""
    content = strip_bom(context.read())
    header = read_header(content)
    lines = None
    if header.byte_order is None:
        # Blank lines stand in for the header, so that errors give the file's line numbers.
        blank = b"\n" * normalize_text(content[: header.size]).count(b"\n")
        lines = Lines(blank + normalize_text(content[header.size :]))
    groups = binary_groups(header, content) if lines is None else text_groups(header, lines)
    if "tristrips" in groups:
        raise ValueError("its faces are triangle strips, which meshclash does not read from PLY")
    if "face" not in groups or "vertex" not in groups:
        raise ValueError("it holds no faces" + ": it is a point cloud" * ("vertex" in groups))
    for name in groups:
        if name not in ("vertex", "face", *_NO_GEOMETRY):
            context.note(f"its {name[:30]!r} records were left out", lossy=_has_faces(header, name))
    return read_patch(context, header, groups, lines)


def _has_faces(header: Header, element: str) -> bool:
    """Return whether an element other than `face` may hold surfaces: it has lists of vertices."""
    return any(
        each.length_type and "ind" in each.name for each in header.elements[element].properties
    )


def read_patch(
    context: ReadContext, header: Header, groups: dict[str, list[RecordGroup]], lines: Lines | None
) -> Patch:
    """Build a patch from the vertex and face records. `lines` is `None` for a binary file."""
    context.limits.enforce("faces", header.elements["face"].count)
    try:
        vertex = _scalars(groups["vertex"], _columns(header, "vertex", groups["vertex"]))
        faces = _columns(header, "face", groups["face"])
    except ValueError:
        if lines is not None:
            lines.require_numbers(np.arange(len(lines)))
        raise

    vertices = _stack(vertex, *_AXES)
    if vertices is None:
        raise ValueError("its vertices lack x, y or z")
    rounding = None
    if lines is not None:
        rounding = detect_rounding(vertices, groups["vertex"][0].data)
        declared = {
            each.type for each in header.elements["vertex"].properties if each.name in _AXES
        }
        vertices = rounding.as_float32(vertices) if declared <= {"float", "float32"} else vertices
    name = next((n for n in _INDEX_NAMES if n in faces[0]), None)
    if name is None:
        raise ValueError("its faces lack vertex_indices")
    face_rows = [group.rows for group in groups["face"]]
    indices, sizes = interleave(face_rows, [columns[name] for columns in faces])
    triangles = triangulate(vertices, indices, sizes, order="by-size")
    patch = Patch(
        vertices,
        triangles.faces,
        uv=next((uv for names in _UV_NAMES if (uv := _stack(vertex, *names)) is not None), None),
        normals=_stack(vertex, "nx", "ny", "nz"),
        source_face=triangles.source_face,
        precision=(
            rounding.precision(vertices, triangles.faces)
            if rounding
            else stored_precision(vertices)
        ),
    )
    if (vertex_colors := _colors(vertex)) is not None:
        patch = patch.with_vertex_colors(vertex_colors)
    if "texcoord" in faces[0]:
        uv, counts = interleave(face_rows, [columns["texcoord"] for columns in faces])
        if np.array_equal(counts, 2 * sizes):
            patch = _with_seams(patch, uv.reshape(-1, 2)[triangles.corners.ravel()])
        else:
            context.note("its texture coordinates do not fit its faces, and were left out")
    if len(header.images) > 1:
        context.note(f"it has {len(header.images)} textures; the first is used for every face")
    if header.images:
        material = MaterialLoader(context).make("", (1, 1, 1), header.images[0], header.images[1:])
        return replace(patch, materials=[material])
    face_colors = _colors(_scalars(groups["face"], faces)) if "red" in faces[0] else None
    if face_colors is not None and patch.colors is None:
        return patch.with_face_colors(face_colors[triangles.source_face])
    return patch


def _columns(header: Header, element: str, groups: list[RecordGroup]) -> list[Columns]:
    """Parse each group into a table for each property, with a row for each record."""
    properties, order = header.elements[element].properties, header.byte_order
    if order is None:
        return [_text_columns(properties, group) for group in groups]
    return [_binary_columns(properties, group, order) for group in groups]


def _binary_columns(properties: list[Property], group: RecordGroup, order: ByteOrder) -> Columns:
    records = np.frombuffer(group.data, np.uint8).reshape(len(group.rows), -1)
    columns, end = {}, 0
    for name, kind, length_type in properties:
        start, length = end, 1
        if length_type:
            start += TYPES[length_type].itemsize
            length = int.from_bytes(records[0, end:start].tobytes(), order)
        end = start + length * TYPES[kind].itemsize
        columns[name] = records[:, start:end].view(TYPES[kind].newbyteorder(order))
    return columns


def _text_columns(properties: list[Property], group: RecordGroup) -> Columns:
    records = parse_words(bytes(group.data)).reshape(len(group.rows), -1)
    columns, start = {}, 0
    for name, kind, length_type in properties:
        start, length = (start + 1, int(records[0, start])) if length_type else (start, 1)
        values = records[:, start : start + length]
        # A cast would hide an index that is too large or is a fraction, and would drop digits of a
        # coordinate that is declared as `float` from habit.
        columns[name] = values if name in (*_INDEX_NAMES, *_AXES) else values.astype(TYPES[kind])
        start += length
    return columns


def _scalars(groups: list[RecordGroup], tables: list[Columns]) -> Columns:
    """Merge the groups' values of each property that is a single number into the file's order."""
    names = [name for name in tables[0] if all(each[name].shape[1] == 1 for each in tables)]
    rows = [group.rows for group in groups]
    return {name: interleave(rows, [each[name] for each in tables])[0] for name in names}


def _stack(columns: Columns, *names: str) -> Array | None:
    return np.column_stack([columns[n] for n in names]) if columns.keys() >= set(names) else None


def _colors(columns: Columns) -> Array | None:
    return _stack(columns, "red", "green", "blue", *(["alpha"] if "alpha" in columns else []))


def _with_seams(patch: Patch, corner_uv: Array) -> Patch:
    """Split each vertex into one for each distinct UV that its corners have."""
    corners = patch.faces.ravel()
    keys = np.column_stack([corners, corner_uv]).astype(np.float64)
    _, kept, faces = np.unique(keys.view("V24").ravel(), return_index=True, return_inverse=True)
    return replace(patch.reindexed(corners[kept], faces.reshape(-1, 3)), uv=corner_uv[kept])
