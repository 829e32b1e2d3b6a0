"""A small writer of FBX files, text or binary, of version 6100 or 7000 and later."""

import base64
import struct
import zlib
from typing import NamedTuple

import numpy as np

CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


class Record(NamedTuple):
    name: str
    values: tuple
    children: tuple


def record(name, *items):
    """Items that are records become its children, and the rest its values."""
    children = tuple(each for each in items if isinstance(each, Record))
    return Record(name, tuple(each for each in items if not isinstance(each, Record)), children)


def layer(kind, mapping, **arrays):
    """A layer of a mesh. A second array holds indices into the first."""
    is_indexed = len(arrays) > 1 or kind == "Material"
    return record(
        f"LayerElement{kind}",
        0,
        record("MappingInformationType", mapping),
        record("ReferenceInformationType", "IndexToDirect" if is_indexed else "Direct"),
        *(record(name, np.asarray(values)) for name, values in arrays.items()),
    )


def polygons(vertices=CORNERS, faces=QUADS):
    """The records of a mesh. The last index of each polygon is stored as its complement."""
    indices = [index for face in faces for index in (*face[:-1], ~face[-1])]
    return (
        record("Vertices", np.asarray(vertices, float)),
        record("PolygonVertexIndex", np.array(indices, int)),
    )


class Fbx:
    def __init__(self, version=7400, binary=False, **settings):
        self.version, self.binary = version, binary
        axes = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "CoordAxis": 0}
        self.settings = axes | {"UnitScaleFactor": 1.0} | settings
        self.objects, self.connections = [], []

    def add(self, kind, name, subtype="", *children, to=None, **properties):
        """Add an object, connect it `to` another, and return its id."""
        is_old = self.version < 7000
        full_name = f"{name}\0\1{kind}" if self.binary else f"{kind}::{name}"
        identity = full_name if is_old else np.int64(1000 + len(self.objects))
        values = (full_name, subtype) if is_old else (identity, full_name, subtype)
        self.objects.append(record(kind, *values, self._properties(properties), *children))
        if to is not None:
            self.connect(identity, to)
        return identity

    def connect(self, source, target, *property_name):
        name, kind = "Connect" if self.version < 7000 else "C", "OP" if property_name else "OO"
        self.connections.append(record(name, kind, source, target, *property_name))

    def node(self, name, *children, parent=None, **properties):
        root = "Model::Scene" if self.version < 7000 else np.int64(0)
        subtype = "Mesh" if children else "Null"
        return self.add("Model", name, subtype, *children, to=parent or root, **properties)

    def mesh(self, node, *layers, vertices=CORNERS, faces=QUADS):
        return self.add("Geometry", "", "Mesh", *polygons(vertices, faces), *layers, to=node)

    def cube(self, name, *layers, **properties):
        """A node with the unit cube. Before version 7000, a node holds its own polygons."""
        if self.version < 7000:
            return self.node(name, *polygons(), *layers, **properties)
        self.mesh(node := self.node(name, **properties), *layers)
        return node

    def texture(self, material, path, slot="DiffuseColor", content=None):
        names = record("FileName", "C:/artist/" + path), record("RelativeFilename", path)
        texture = self.add("Texture", path, "", *names)
        self.connect(texture, material, slot)
        if content:
            stored = content if self.binary else base64.b64encode(content).decode()
            self.add("Video", path, "Clip", *names, record("Content", stored), to=texture)

    def content(self):
        sections = [
            record("FBXHeaderExtension", record("FBXVersion", self.version)),
            record("GlobalSettings", self._properties(self.settings)),
            record("Definitions", record("Version", 100)),
            record("Objects", *self.objects),
            record("Connections", *self.connections),
        ]
        if self.version < 7000:
            settings = sections.pop(1)
            sections[2] = record("Objects", *self.objects, settings)
        if self.binary:
            start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", self.version)
            return start + self._binary(sections, len(start))
        header = f"; FBX {self.version // 1000}.{self.version // 100 % 10}.0 project file\n"
        return (header + "".join(map(self._text, sections))).encode()

    def _properties(self, given):
        """A name that starts with `user_` is a user's property. `_` stands for a space."""
        is_old, rows = self.version < 7000, []
        for name, value in given.items():
            if value is None:
                continue
            kind = {str: "KString", bool: "bool", int: "int", float: "double"}.get(type(value))
            flags = "A+U" if name.startswith("user_") else "A"
            name = name.removeprefix("user_").replace("_", " ")
            head = (name, kind or "Vector3D", *[""] * (not is_old), flags)
            values = [value] if kind else map(float, value)
            rows.append(record("Property" if is_old else "P", *head, *values))
        return record("Properties60" if is_old else "Properties70", *rows)

    def _text(self, item):
        def shown(value):
            if not isinstance(value, np.ndarray):
                return f'"{value}"' if isinstance(value, str) else str(value + 0)
            numbers = ",".join(map(str, value.ravel().tolist()))
            return numbers if self.version < 7000 else f"*{value.size} {{\na: {numbers}\n}}"

        body = f" {{\n{''.join(map(self._text, item.children))}}}"
        has_body = item.children or not item.values
        return f"{item.name}: {', '.join(map(shown, item.values))}{body if has_body else ''}\n"

    def _binary(self, items, start):
        header = struct.Struct("<3QB" if self.version >= 7500 else "<3IB")
        parts = []
        for name, values, children in items:
            packed = b"".join(map(_packed, values))
            start += header.size + len(name) + len(packed)
            below = self._binary(children, start) if children else b""
            start += len(below)
            parts += header.pack(start, len(values), len(packed), len(name)), name.encode()
            parts += packed, below
        return b"".join([*parts, bytes(header.size)])


def _packed(value):
    if isinstance(value, np.ndarray):
        code, dtype = (b"d", "<f8") if value.dtype.kind == "f" else (b"i", "<i4")
        deflated = zlib.compress(value.astype(dtype).tobytes(), 1)
        return code + struct.pack("<3I", value.size, 1, len(deflated)) + deflated
    if isinstance(value, str | bytes):
        code, data = (b"S", value.encode()) if isinstance(value, str) else (b"R", value)
        return code + struct.pack("<I", len(data)) + data
    if isinstance(value, np.int64):
        return b"L" + struct.pack("<q", value)
    return (
        b"D" + struct.pack("<d", value)
        if isinstance(value, float)
        else b"I" + struct.pack("<i", value)
    )
