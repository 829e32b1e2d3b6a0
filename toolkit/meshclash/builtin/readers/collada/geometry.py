"""Reading a COLLADA `<geometry>`: its primitives of each kind, as triangles."""

from typing import NamedTuple

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats, Ints, offsets
from meshclash.builtin.readers._precision import Rounding, detect_rounding
from meshclash.builtin.readers._xml import Element, tag_of
from meshclash.builtin.readers.collada.document import (
    Document,
    child,
    invalid,
    numbers,
    whole_number,
)
from meshclash.plugins import Patch, ReadContext, triangulate

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")
_NO_PRIMITIVES = ("source", "vertices", "extra")
# The least and the greatest number of columns of each input that is read.
_WIDTHS = {"POSITION": (3, 3), "NORMAL": (3, 3), "TEXCOORD": (2, 2), "COLOR": (3, 4)}


class Primitive(NamedTuple):
    patch: Patch
    material: str | None  # a symbol, which each instance of the geometry binds to a material


class _Input(NamedTuple):
    offset: int  # its column among a corner's indices
    element: Element


def read_geometry(context: ReadContext, document: Document, geometry: Element) -> list[Primitive]:
    mesh = geometry.find("{*}mesh")
    if mesh is None:
        name = geometry.get("name") or geometry.get("id")
        is_curve = geometry.find("{*}spline") is not None
        context.note(f"its geometry {name!r} is not a mesh, and was left out", lossy=not is_curve)
        return []
    reader, primitives = _MeshReader(context, document, mesh), []
    for element in mesh.iterfind("*"):
        tag = tag_of(element)
        if tag in _SURFACES:
            if (patch := reader.patch(element)) is not None:
                primitives.append(Primitive(patch, element.get("material")))
        elif tag in ("lines", "linestrips"):
            context.note("its lines were left out")
        elif tag not in _NO_PRIMITIVES:
            context.note(f"its <{tag}> elements were left out", lossy=True)
    return primitives


class _MeshReader:
    """Reads the primitives of one `<mesh>`, and each of its sources once."""

    def __init__(self, context: ReadContext, document: Document, mesh: Element) -> None:
        self._context, self._document, self._mesh = context, document, mesh
        # Exporters repeat the ids of sources from mesh to mesh, so the mesh's own come first.
        self._sources = {f"#{each.get('id')}": each for each in mesh.iterfind("{*}source")}
        self._tables: dict[tuple[Element, str], tuple[Floats, Rounding]] = {}

    def patch(self, primitive: Element) -> Patch | None:
        """Make a vertex for each corner, since a corner has a separate index for each input."""
        stated = [whole_number(each, "offset") for each in primitive.iterfind("{*}input")]
        lists = [_corners(each, max(stated, default=0) + 1) for each in _index_lists(primitive)]
        if not sum(map(len, lists)):
            _require_count(primitive, 0)
            return None
        corners = np.concatenate(lists)
        self._context.unpack(corners.nbytes)
        inputs = self._inputs(primitive)
        if "POSITION" not in inputs:
            raise invalid(primitive, "has no input of positions")
        offset, element = inputs["POSITION"]
        positions, rounding = self._table(element, "POSITION")
        indices = corners[:, offset]
        if not 0 <= indices.min() <= indices.max() < len(positions):
            raise invalid(primitive, f"has an index out of range for {len(positions)} vertices")
        vertices = positions[indices]
        faces, source_face = _triangles(primitive, vertices, indices, list(map(len, lists)))
        uv, normals, colors = (
            self._attribute(inputs[name], name, corners) if name in inputs else None
            for name in ("TEXCOORD", "NORMAL", "COLOR")
        )
        precision = rounding.precision(vertices, faces)
        patch = Patch(vertices, faces, uv, normals, source_face=source_face, precision=precision)
        return patch if colors is None else patch.with_vertex_colors(colors)

    def _inputs(self, primitive: Element) -> dict[str, _Input]:
        """Return the first input of each semantic. `VERTEX` stands for those of `<vertices>`."""
        inputs: dict[str, _Input] = {}
        for element in primitive.iterfind("{*}input"):
            members = [element]
            if element.get("semantic") == "VERTEX":
                members = child(self._mesh, "vertices").findall("{*}input")
            for each in members:
                given = _Input(whole_number(element, "offset"), each)
                inputs.setdefault(each.get("semantic"), given)
        return inputs

    def _attribute(self, given: _Input, semantic: str, corners: Ints) -> Floats | None:
        """Return each corner's value, or NaN if it has none. Looks never make a shape invalid."""
        try:
            table, _ = self._table(given.element, semantic)
        except ValueError as error:
            self._context.note(f"a mesh's {semantic} values were left out: {error}")
            return None
        indices = corners[:, given.offset]
        absent = (indices < 0) | (indices >= len(table))
        if not absent.any():
            return table[indices]
        self._context.note(f"its {semantic} values with an index out of range were left out")
        values = np.full((len(indices), table.shape[1]), np.nan)
        values[~absent] = table[indices[~absent]]
        return values

    def _table(self, given: Element, semantic: str) -> tuple[Floats, Rounding]:
        source = self._sources.get(given.get("source"))
        if source is None:
            source = self._document.follow(given, "source", "source")
        if (source, semantic) not in self._tables:
            table, text = self._document.table(source)
            least, most = _WIDTHS[semantic]
            if table.shape[1] < least:
                raise invalid(source, f"has {table.shape[1]} numbers for a {semantic}")
            table, rounding = table[:, :most], Rounding()
            if semantic == "POSITION":
                rounding = detect_rounding(table, text)
                table = rounding.as_float32(table)
            self._tables[source, semantic] = table, rounding
        return self._tables[source, semantic]


def _index_lists(primitive: Element) -> list[Element]:
    """Return the `<p>` elements in order, each with the holes `<h>` of its polygon after it."""
    return list(primitive.iter("{*}p", "{*}h"))


def _corners(index_list: Element, width: int) -> Ints:
    indices = numbers(index_list, np.int64)
    if len(indices) % width:
        raise invalid(index_list, f"has {len(indices):,} indices, where a corner takes {width}")
    return indices.reshape(-1, width)


def _require_count(primitive: Element, found: int) -> None:
    if found < (stated := whole_number(primitive, "count")):
        raise invalid(primitive, f"holds {found:,} of the {stated:,} polygons that it counts")


def _triangles(
    primitive: Element, vertices: Floats, indices: Ints, lengths: list[int]
) -> tuple[Array, Ints]:
    """Return triangles as rows of `vertices`, and their source faces.

    `vertices` and `indices` have each corner's position and its index in the file. `lengths` has
    the number of corners in each index list.
    """
    tag, sizes = tag_of(primitive), np.array(lengths)
    if tag in ("tristrips", "trifans"):
        split = _strip if tag == "tristrips" else _fan
        faces = np.concatenate([split(size) + first for first, size in zip(offsets(sizes), sizes)])
        a, b, c = indices[faces.T]
        drawn = np.flatnonzero((a != b) & (b != c) & (c != a))  # repeated indices join strips
        return faces[drawn], drawn
    if tag == "triangles":
        sizes = np.full(len(vertices) // 3, 3)
    elif tag == "polylist":
        sizes = numbers(child(primitive, "vcount"), np.int64)
    if sizes.sum() != len(vertices) or sizes.min() < 3:
        raise invalid(primitive, "has the wrong number of corners")
    is_hole = np.zeros(len(sizes), bool)
    if tag == "polygons":
        is_hole[:] = [tag_of(each) == "h" for each in _index_lists(primitive)]
    _require_count(primitive, len(sizes) - int(is_hole.sum()))
    if is_hole[0]:
        raise invalid(primitive, "has a hole in no polygon")

    faces, _, ring = triangulate(vertices, np.arange(len(vertices)), sizes)
    if not is_hole.any():
        return faces, ring
    polygon = np.cumsum(~is_hole) - 1
    holed = np.unique(polygon[is_hole])
    plain = ~np.isin(polygon[ring], holed)
    rings = np.split(np.arange(len(vertices)), np.cumsum(sizes)[:-1])
    spans = np.searchsorted(polygon, [holed, holed + 1]).T
    cut = [_with_holes(vertices, rings[first:end]) for first, end in spans]
    source_face = np.concatenate([polygon[ring][plain], np.repeat(holed, list(map(len, cut)))])
    order = np.argsort(source_face, kind="stable")
    return np.concatenate([faces[plain], *cut])[order], source_face[order]


def _strip(size: int) -> Ints:
    """Return a strip's even triangles, and then its odd ones, turned to face the same way."""
    even, odd = np.arange(0, size - 2, 2)[:, None], np.arange(1, size - 2, 2)[:, None]
    return np.concatenate([even + [0, 1, 2], odd + [1, 0, 2]])


def _fan(size: int) -> Ints:
    second = np.arange(1, size - 1)
    return np.column_stack([np.zeros_like(second), second, second + 1])


def _with_holes(vertices: Floats, rings: list[Ints]) -> Ints:
    """Triangulate the outline `rings[0]` around the holes after it, whichever way they run."""
    import manifold3d

    origin = vertices[rings[0][0]]
    points = [np.nan_to_num(vertices[ring] - origin, posinf=0, neginf=0) for ring in rings]
    normals = [np.cross(each, np.roll(each, -1, axis=0)).sum(axis=0) for each in points]
    # Drop the normal's largest axis, and order the other two so that the outline is anticlockwise.
    axis = int(np.abs(normals[0]).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normals[0][axis] > 0 else -1]
    directions = [1] + [-1 if normal @ normals[0] > 0 else 1 for normal in normals[1:]]
    outlines = [each[::way, plane].copy(order="C") for each, way in zip(points, directions)]
    corners = np.concatenate([ring[::way] for ring, way in zip(rings, directions)])
    triangles: Ints = corners[manifold3d.triangulate(outlines)]
    return triangles
