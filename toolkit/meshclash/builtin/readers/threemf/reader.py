"""3MF. Each instance of an object with a mesh is a part."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._archive import Archive, member_name
from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers._ids import drop_repeated_ids
from meshclash.builtin.readers._precision import detect_rounding
from meshclash.builtin.readers._xml import Element, parse_numbers, tag_of
from meshclash.builtin.readers.threemf.slicers import SlicerVolumes
from meshclash.plugins import Node, Patch, ReadContext, build_scene

_DEFAULT_MODEL = "3d/3dmodel.model"
_PRODUCTION = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}"
_READ_EXTENSIONS = ("/production/", "/material/", "/core/")
_OPEN_TYPES = ("support", "surface")  # the types of object that 3MF does not require to be closed
_WHITE = (255, 255, 255, 255)

Key = tuple[str, str]  # a model file in the archive, and an object's id in it
Palette = dict[tuple[str, str], tuple[int, ...]]  # RGBA by a property group's id and an index in it


class _Use(NamedTuple):
    """A build item or a component."""

    parent: Node
    element: Element
    key: Key  # of the object that it places


def read(context: ReadContext) -> Scene:
    archive = Archive(context)
    root_file = _root_model(archive)
    root = archive.xml(root_file)
    units, slicer = root.get("unit", "millimeter"), SlicerVolumes(context, archive)
    build = Node()
    uses = list(_uses(build, root.iterfind("{*}build/{*}item"), root_file))
    files = {root_file: _ModelFile(context, root, slicer)}
    objects: dict[Key, Node] = {}
    for parent, element, key in uses:  # the list grows as objects with components are reached
        file, number = key
        if file not in files:
            model = archive.xml(file)
            if model.get("unit", units) != units:
                context.note(f"{file!r} in the archive states another unit; the model's was used")
            files[file] = _ModelFile(context, model, None)
        if number not in files[file].objects:
            raise ValueError(f"it refers to object {number}, which is not in {file!r}")
        if key not in objects:
            objects[key] = files[file].node(number)
            uses += _uses(objects[key], files[file].components(number), file)
        parent.children.append(_placed(objects[key], element, parent))
    unused = [
        element.get("name") or f"object {number}"
        for number, element in files[root_file].objects.items()
        if (root_file, number) not in objects and number not in slicer.left_out
    ]
    if unused:
        context.note(f"its objects that are not in the build, such as {unused[0]!r}, were left out")
    return drop_repeated_ids(build_scene(context, build.children, units, up="z"))


def _root_model(archive: Archive) -> str:
    """Return the name of the archive's root model file."""
    relations = archive.xml("_rels/.rels") if "_rels/.rels" in archive else ()
    targets = (
        each.get("Target") for each in relations if each.get("Type", "").endswith("/3dmodel")
    )
    return _member(next(targets, _DEFAULT_MODEL))


def _member(archive_path: str) -> str:
    return member_name(unquote(archive_path))


def _uses(parent: Node, elements: Iterable[Element], file: str) -> Iterator[_Use]:
    for element in elements:
        path = element.get(_PRODUCTION + "path")
        yield _Use(parent, element, (_member(path) if path else file, element.attrib["objectid"]))


def _placed(node: Node, use: Element, parent: Node) -> Node:
    """Make an instance of an object. It shares the object's mesh and its list of components."""
    # An object without a name takes that of the object that it is a component of.
    name = node.name or ("" if parent.name else f"object {use.get('objectid')}")
    return replace(node, name=name, matrix=_matrix(use), metadata={**node.metadata, **_ids(use)})


def _matrix(element: Element) -> Floats:
    matrix = np.eye(4)
    if transform := element.get("transform"):
        try:
            matrix[:3] = np.array(transform.split(), np.float64).reshape(4, 3).T
        except ValueError:
            raise ValueError(f"the transform {transform[:80]!r} is not 12 numbers") from None
    return matrix


def _ids(element: Element) -> dict[str, str]:
    number = element.get("partnumber")
    given = {"id": element.get(_PRODUCTION + "UUID") or number, "partnumber": number}
    return {key: value for key, value in given.items() if value}


class _ModelFile:
    """The objects of one model file. A slicer's settings apply only to those of the root file."""

    def __init__(self, context: ReadContext, model: Element, slicer: SlicerVolumes | None) -> None:
        for prefix in model.get("requiredextensions", "").split():
            extension = model.nsmap.get(prefix, prefix)
            if not any(known in extension for known in _READ_EXTENSIONS):
                raise ValueError(
                    f"it requires the 3MF extension {extension}, which meshclash lacks"
                )
        if model.find("{*}resources/{*}texture2dgroup") is not None:
            context.note("its textures were left out")
        elements = model.findall("{*}resources/{*}object")
        self.objects = {each.attrib["id"]: each for each in elements}
        if len(self.objects) < len(elements):
            raise ValueError("two of its objects have the same id")
        self._context, self._slicer, self._palette = context, slicer, _palette(model)

    def node(self, number: str) -> Node:
        element = self.objects[number]
        node = Node(element.get("name", ""), metadata=_ids(element))
        label = repr(node.name) if node.name else f"object {number}"
        if element.find("{*}mesh/{*}beamlattice") is not None:
            self._context.note("its beam lattices were left out", lossy=True)
        if any(name.endswith("}slicestackid") for name in element.attrib):
            self._context.note("its slice stacks were left out; their meshes may be coarser")
        if element.find("{*}mesh") is not None:
            node.mesh = self._mesh(element, label)
            kind = element.get("type", "model")
            node.metadata = {**node.metadata, "type": kind, "edges": "by-index"}
            node.metadata |= {"open": "allowed"} if kind in _OPEN_TYPES else {}
        if node.mesh is None and element.find("{*}components/{*}component") is None:
            self._context.note(f"{label} has no triangles, and was left out", lossy=True)
        return node

    def components(self, number: str) -> list[Element]:
        found: list[Element] = self.objects[number].findall("{*}components/{*}component")
        return self._slicer.material_components(number, found) if self._slicer else found

    def _mesh(self, element: Element, label: str) -> Mesh | None:
        points = element.findall("{*}mesh/{*}vertices/{*}vertex")
        triangles = element.findall("{*}mesh/{*}triangles/{*}triangle")
        text = " ".join([f"{v.get('x')} {v.get('y')} {v.get('z')}" for v in points])
        indices = " ".join([f"{t.get('v1')} {t.get('v2')} {t.get('v3')}" for t in triangles])
        try:
            vertices, faces = parse_numbers(text), parse_numbers(indices, np.int64)
        except ValueError as error:
            raise ValueError(f"the mesh of {label} {error}") from None
        if (len(vertices), len(faces)) != (3 * len(points), 3 * len(triangles)):
            raise ValueError(f"the mesh of {label} has a value that is not one number")
        if not triangles:
            return None
        patch = Patch(vertices.reshape(-1, 3), faces.reshape(-1, 3))
        rounding = detect_rounding(patch.vertices, text.encode())
        if (colors := _face_colors(element, self._palette)) is not None:
            patch = patch.with_face_colors(colors)
        if self._slicer:
            patch = _only(patch, self._slicer.material_faces(element.get("id"), len(patch.faces)))
        return replace(patch, precision=rounding.precision(patch.vertices, patch.faces)).to_mesh()


def _only(patch: Patch, kept: Array) -> Patch:
    """Keep some of a patch's faces, with their numbers in the file."""
    if kept.all():
        return patch
    choice = None if patch.face_material is None else patch.face_material[kept]
    faces, numbers = patch.faces[kept], np.flatnonzero(kept)
    return replace(patch, faces=faces, face_material=choice, source_face=numbers).compacted()


def _palette(model: Element) -> Palette:
    palette: Palette = {}
    for group in model.iterfind("{*}resources/*"):
        if tag_of(group) in ("basematerials", "colorgroup"):
            codes = [
                each.get("displaycolor", each.get("color", "")) for each in group.iterfind("*")
            ]
            palette |= {(group.get("id"), str(n)): _color(code) for n, code in enumerate(codes)}
    return palette


def _color(code: str) -> tuple[int, ...]:
    try:
        return (*bytes.fromhex(code.lstrip("#")), *_WHITE)[:4]
    except ValueError:
        return _WHITE


def _face_colors(element: Element, palette: Palette) -> Array | None:
    """Return the colour of each face's first corner, or `None` if no face has a colour."""
    if not palette:
        return None
    group, index = element.get("pid"), element.get("pindex")
    triangles = element.iterfind("{*}mesh/{*}triangles/{*}triangle")
    colors = [palette.get((each.get("pid", group), each.get("p1", index))) for each in triangles]
    return np.array([each or _WHITE for each in colors], np.uint8) if any(colors) else None
