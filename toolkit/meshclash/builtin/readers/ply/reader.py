"""PLY, binary and text.

trimesh takes an element's first record to stand for all, and does not miss those that are absent.
So the records are measured here, and it is given the faces of each size as an element of their own.
"""

import io
from dataclasses import replace

import numpy as np
from trimesh.exchange.ply import load_ply

from meshclash.builtin.readers.ply.layout import (
    TYPES,
    Header,
    Property,
    Run,
    binary_runs,
    read_header,
    text_runs,
)
from meshclash.files.context import ReadContext
from meshclash.files.nodes import Node, build_scene
from meshclash.files.patches import Array, Patch, check_indices, rgba
from meshclash.files.polygons import interleave, triangulate
from meshclash.files.text import Lines, plain_text, without_mark
from meshclash.files.textures import Materials
from meshclash.scene.scene import Scene

_INDEX_NAMES = ("vertex_indices", "vertex_index")
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))

Columns = dict[str, Array]


def read(context: ReadContext) -> Scene:
    return build_scene(context, [Node(mesh=_patch(context).mesh())])


def _patch(context: ReadContext) -> Patch:
    """A function of its own, so that the file's content is freed before the mesh is made."""
    content = without_mark(context.read())
    header = read_header(content)
    lines = None
    if header.byte_order is None:
        blank = b"\n" * plain_text(content[: header.size]).count(b"\n")
        lines = Lines(blank + plain_text(content[header.size :]))
    runs = binary_runs(header, content) if lines is None else text_runs(header, lines)
    if "tristrips" in runs:
        raise ValueError("its faces are triangle strips, which meshclash does not read from PLY")
    if "face" not in runs or "vertex" not in runs:
        raise ValueError("it holds no faces" + ": it is a point cloud" * ("vertex" in runs))
    return read_patch(context, header, runs, lines)


def read_patch(
    context: ReadContext, header: Header, runs: dict[str, list[Run]], lines: Lines | None
) -> Patch:
    """The mesh in the records of vertices and faces. `lines` are their text, if they are text."""
    context.limits.enforce("faces", header.elements["face"].count)
    try:
        vertex = _merged(runs["vertex"], _columns(header, "vertex", runs["vertex"]))
        faces = _columns(header, "face", runs["face"])
    except ValueError:
        if lines is not None:
            lines.require_numbers(np.arange(len(lines)))
        raise

    vertices = _stack(vertex, "x", "y", "z")
    if vertices is None:
        raise ValueError("its vertices lack x, y or z")
    name = next((n for n in _INDEX_NAMES if n in faces[0]), None)
    if name is None:
        raise ValueError("its faces lack vertex_indices")
    places = [run.places for run in runs["face"]]
    corners, sizes = interleave(places, [columns[name] for columns in faces])
    if sizes.min() < 3:
        raise ValueError(f"face {sizes.argmin()} has {sizes.min()} corners, and needs 3")
    if corners.dtype.kind == "f" and np.any(corners != np.rint(corners)):
        raise ValueError("a vertex index is not a whole number")
    check_indices(corners, len(vertices))
    corners = corners.astype(np.int32, copy=False)
    triangles = triangulate(vertices, corners, sizes, "by size")
    patch = Patch(
        vertices,
        corners[triangles.corners],
        uv=next((uv for names in _UV_NAMES if (uv := _stack(vertex, *names)) is not None), None),
        normals=_stack(vertex, "nx", "ny", "nz"),
        colors=_colors(vertex),
        source_face=triangles.polygon,
    )
    if "texcoord" in faces[0]:
        uv, counts = interleave(places, [columns["texcoord"] for columns in faces])
        if np.array_equal(counts, 2 * sizes):
            patch = _with_seams(patch, uv.reshape(-1, 2)[triangles.corners.ravel()])
    if header.images:
        material = Materials(context).make("", (1, 1, 1), header.images[0], header.images[1:])
        return replace(patch, materials=[material])
    face_colors = _colors(_merged(runs["face"], faces)) if "red" in faces[0] else None
    if face_colors is not None and patch.colors is None:
        return patch.painted(face_colors[triangles.polygon])
    return patch


def _columns(header: Header, name: str, runs: list[Run]) -> list[Columns]:
    """Each run's properties, as tables with a row to a record."""
    read_run = _text_columns if header.byte_order is None else _binary_columns
    return [read_run(header.format, header.elements[name].properties, run) for run in runs]


def _binary_columns(form: str, properties: list[Property], run: Run) -> Columns:
    count = len(run.places)
    columns = _through_trimesh(form, count, properties, run.data)
    # A list comes as its length and its items.
    items = (values["f1"] if values.dtype.names else values for values in columns)
    return {each.name: v.reshape(count, v.size // count) for each, v in zip(properties, items)}


def _text_columns(form: str, properties: list[Property], run: Run) -> Columns:
    """The whole run is given as one list, since trimesh pays for each line."""
    text = bytes(run.data)
    count, width = len(run.places), len(text[: text.index(b"\n")].split())
    line = b"%d %s" % (count * width, text.replace(b"\n", b" "))
    (numbers,) = _through_trimesh(form, 1, [Property("", "double", "int64")], line)
    table, columns, start = numbers.reshape(count, width), {}, 0
    for name, kind, length_type in properties:
        start, length = (start + 1, int(table[0, start])) if length_type else (start, 1)
        values = table[:, start : start + length]
        # A cast would hide an index that is too large, or a fraction.
        columns[name] = values if name in _INDEX_NAMES else values.astype(TYPES[kind])
        start += length
    return columns


def _through_trimesh(
    form: str, count: int, properties: list[Property], data: bytes | memoryview
) -> list[Array]:
    """Read a file of one element, under names that trimesh gives no meaning to."""
    lines = ["ply", f"format {form} 1.0", f"element run {count}"]
    for number, (_, kind, length_type) in enumerate(properties):
        lines.append(f"property {f'list {length_type} ' if length_type else ''}{kind} p{number}")
    stream = io.BytesIO(b"".join(["\n".join([*lines, "end_header\n"]).encode(), data]))
    records = load_ply(stream, skip_materials=True)["metadata"]["_ply_raw"]["run"]["data"]
    return [records[f"p{number}"] for number in range(len(properties))]


def _merged(runs: list[Run], tables: list[Columns]) -> Columns:
    """The properties that are single numbers, in the file's order."""
    names = [name for name in tables[0] if all(each[name].shape[1] == 1 for each in tables)]
    places = [run.places for run in runs]
    return {name: interleave(places, [each[name] for each in tables])[0] for name in names}


def _stack(columns: Columns, *names: str) -> Array | None:
    return np.column_stack([columns[n] for n in names]) if columns.keys() >= set(names) else None


def _colors(columns: Columns) -> Array | None:
    colors = _stack(columns, "red", "green", "blue", *(["alpha"] if "alpha" in columns else []))
    return None if colors is None else rgba(colors)


def _with_seams(patch: Patch, corner_uv: Array) -> Patch:
    """With a vertex for each of the texture coordinates that corners give it."""
    corners = patch.faces.ravel()
    keys = np.column_stack([corners, corner_uv]).astype(np.float64)
    _, kept, faces = np.unique(keys.view("V24").ravel(), return_index=True, return_inverse=True)
    return replace(patch.with_vertices(corners[kept], faces.reshape(-1, 3)), uv=corner_uv[kept])
