"""Writing a scene as 3MF. Groups and instances become objects with components."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import PurePath
from xml.sax.saxutils import quoteattr

import numpy as np

from meshclash.files.writers.features import Feature
from meshclash.files.writers.output import Output, lines, octets, printable, shared_vertices
from meshclash.kernel.arrays import Floats, Ints
from meshclash.mesh.mesh import Mesh
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

UNITS = {
    "mm": "millimeter",
    "um": "micron",
    "cm": "centimeter",
    "m": "meter",
    "in": "inch",
    "ft": "foot",
}
_OBJECT_TYPES = ("model", "solidsupport", "support", "surface")
_HELD_METADATA = {"type", "edges", "open", "partnumber"}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing"
_MODEL = "3D/3dmodel.model"
_FIXED_MEMBERS = {
    "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="model" '
    'ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships">'
    f'<Relationship Target="/{_MODEL}" Id="rel0" Type="{_SCHEMAS}/2013/01/3dmodel"/>'
    "</Relationships>",
}


def write_3mf(scene: Scene, name: PurePath) -> Output:
    resources = _Resources(scene)
    items = "".join(f"<item {use}/>\n" for use in resources.uses(scene.parts, 0))
    model = (
        f'<model unit="{UNITS[scene.units or "mm"]}" xmlns="{_SCHEMAS}/core/2015/02" '
        f'xmlns:m="{_SCHEMAS}/material/2015/02">\n'
        f"<resources>\n{''.join(resources.elements)}</resources>\n<build>\n{items}</build></model>"
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for member, text in (_FIXED_MEMBERS | {_MODEL: model}).items():
            # A ZipInfo has a fixed date, so the same scene gives the same bytes.
            archive.writestr(zipfile.ZipInfo(member), _DECLARATION + text, zipfile.ZIP_DEFLATED)
    lost = Feature.HIDDEN | Feature.UVS | Feature.NORMALS | Feature.TEXTURES
    if any(part.metadata.keys() - _HELD_METADATA for part in scene):
        lost |= Feature.METADATA
    if any(part.mesh.colors is not None and part.mesh.materials for part in scene):
        lost |= Feature.MATERIALS
    return Output(stream.getvalue(), {}, lost)


class _Resources:
    """The objects and property groups. 3MF wants each defined before anything refers to it."""

    def __init__(self, scene: Scene) -> None:
        self.elements: list[str] = []
        self._instances = Counter(part.mesh for part in scene)
        self._shared: dict[Mesh, int] = {}

    def uses(self, parts: Sequence[Part], depth: int) -> Iterator[str]:
        """Define parts whose paths agree up to `depth`. Yield the attributes that place them."""
        for group, members in groupby(parts, lambda part: part.path[depth:-1][:1]):
            if group:
                inner = list(self.uses(list(members), depth + 1))
                yield f'objectid="{self._assembly({"name": group[0]}, inner)}"'
            else:
                yield from (f'objectid="{self._part(p)}" {_transform(p.pose)}' for p in members)

    def _part(self, part: Part) -> int:
        labels = {"name": part.name, "partnumber": part.metadata.get("partnumber", "")}
        if self._instances[part.mesh] == 1:
            return self._mesh(part, labels)
        if part.mesh not in self._shared:
            self._shared[part.mesh] = self._mesh(part, {})
        return self._assembly(labels, [f'objectid="{self._shared[part.mesh]}"'])

    def _assembly(self, attributes: Mapping[str, str], uses: Sequence[str]) -> int:
        components = "".join(f"<component {use}/>" for use in uses)
        return self._add("object", attributes, f"<components>{components}</components>")

    def _mesh(self, part: Part, labels: Mapping[str, str]) -> int:
        mesh, kind = part.mesh, part.metadata.get("type", "")
        kept, faces = shared_vertices(mesh)
        attributes = {**labels, "type": kind if kind in _OBJECT_TYPES else "model"}
        triangle = '<triangle v1="%d" v2="%d" v3="%d"'
        if properties := self._properties(mesh):
            group, indices = properties
            attributes |= {"pid": str(group), "pindex": "0"}
            triangle += f' pid="{group}"' + "".join(
                f' p{k + 1}="%d"' for k in range(indices.shape[1])
            )
            faces = np.hstack([faces, indices])
        vertices = lines('<vertex x="%r" y="%r" z="%r"/>\n', mesh.vertices[kept])
        triangles = lines(triangle + "/>\n", faces)
        body = f"<mesh><vertices>\n{vertices}</vertices><triangles>\n{triangles}</triangles></mesh>"
        return self._add("object", attributes, body)

    def _properties(self, mesh: Mesh) -> tuple[int, Ints] | None:
        """Define a mesh's colours. Return their group, and the index of each corner's or face's."""
        if mesh.colors is not None:
            palette, choice = np.unique(octets(mesh.colors), axis=0, return_inverse=True)
            colors = lines('<m:color color="#%02X%02X%02X%02X"/>\n', palette)
            return self._add("m:colorgroup", {}, colors), choice[mesh.faces]
        if not mesh.materials:
            return None
        entries = [(each.name or "material", each.color) for each in mesh.materials]
        entries += [("default", (1, 1, 1, 1))] * bool((mesh.face_material < 0).any())
        bases = "".join(
            f"<base name={quoteattr(printable(name))} "
            f'displaycolor="#{octets(np.array(color)).tobytes().hex().upper()}"/>\n'
            for name, color in entries
        )
        choice = mesh.face_material.astype(np.int64)[:, None] % len(entries)
        return self._add("basematerials", {}, bases), choice

    def _add(self, tag: str, attributes: Mapping[str, str], body: str) -> int:
        number = len(self.elements) + 1
        given = "".join(f" {k}={quoteattr(printable(v))}" for k, v in attributes.items() if v)
        self.elements.append(f'<{tag} id="{number}"{given}>{body}</{tag}>\n')
        return number


def _transform(pose: Floats) -> str:
    return f'transform="{" ".join(map(repr, pose[:3].T.ravel().tolist()))}"'
