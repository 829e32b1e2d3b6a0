"""3MF. Each instance of an object with a mesh is a part.

trimesh parses the meshes. Components are resolved here, because trimesh would skip missing ones,
merge those with the same part number, and never finish expanding a deep tree of instances.
"""

from collections.abc import Iterator
from urllib.parse import unquote

import numpy as np
from lxml import etree
from trimesh.exchange.threemf import load_3MF

from meshclash import Scene
from meshclash.builtin.readers._archive import Archive, Element, member_name, pack_archive
from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.plugins import Node, Patch, ReadContext, build_scene

_DEFAULT_MODEL = "3d/3dmodel.model"
_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
_READ_EXTENSIONS = ("/production/", "/material/", "/core/")
_WHITE = (255, 255, 255, 255)

Key = tuple[str, str]  # a model file in the archive, and an object's id in it
Palette = dict[tuple[str, str], tuple[int, ...]]  # RGBA by a property group's id and an index in it


def read(context: ReadContext) -> Scene:
    archive = Archive(context)
    root_file = _root_model(archive)
    model = archive.xml(root_file)
    units = model.get("unit", "millimeter")
    build = Node()
    references = [
        (build, *reference)
        for reference in _references(model.iterfind("{*}build/{*}item"), root_file)
    ]
    objects: dict[Key, Node] = {}
    opened: set[str] = set()
    for _, (file, _), _ in references:  # the list grows as model files are opened
        if file not in opened:
            opened.add(file)
            elements = _objects(context, model if file == root_file else archive.xml(file))
            for number, node, components in elements:
                objects[file, number] = node
                references += [(node, *reference) for reference in _references(components, file)]
    for parent, key, matrix in references:
        if key not in objects:
            raise ValueError(f"it refers to object {key[1]}, which is not in {key[0]!r}")
        # An object without a name takes that of the object that it is a component of.
        name = "" if parent.name or objects[key].name else f"object {key[1]}"
        parent.children.append(Node(name, matrix, children=[objects[key]]))
    return build_scene(context, build.children, units)


def _root_model(archive: Archive) -> str:
    """Return the name of the archive's root model file."""
    relations = archive.xml("_rels/.rels") if "_rels/.rels" in archive else ()
    targets = (
        each.get("Target") for each in relations if each.get("Type", "").endswith("/3dmodel")
    )
    return _member(next(targets, _DEFAULT_MODEL))


def _member(archive_path: str) -> str:
    return member_name(unquote(archive_path))


def _references(elements: Iterator[Element], file: str) -> Iterator[tuple[Key, Floats]]:
    """Yield the object and the transform of each build item or component."""
    for element in elements:
        matrix = np.eye(4)
        if transform := element.get("transform"):
            try:
                matrix[:3] = np.array(transform.split(), np.float64).reshape(4, 3).T
            except ValueError:
                raise ValueError(f"the transform {transform[:80]!r} is not 12 numbers") from None
        path = element.get(_PATH)
        yield (_member(path) if path else file, element.attrib["objectid"]), matrix


def _objects(context: ReadContext, model: Element) -> Iterator[tuple[str, Node, Iterator[Element]]]:
    for prefix in model.get("requiredextensions", "").split():
        extension = model.nsmap.get(prefix, prefix)
        if not any(known in extension for known in _READ_EXTENSIONS):
            raise ValueError(f"it requires the 3MF extension {extension}, which meshclash lacks")
    elements = model.findall("{*}resources/{*}object")
    if len({each.attrib["id"] for each in elements}) < len(elements):
        raise ValueError("two of its objects have the same id")
    meshes = {each: mesh for each in elements if (mesh := each.find("{*}mesh")) is not None}
    palette = _palette(model)
    loaded = dict(zip(meshes, _through_trimesh(list(meshes.values())), strict=True))
    for element in elements:
        node = Node(element.get("name", ""))
        if element in meshes:
            if meshes[element].find("{*}beamlattice") is not None:
                context.note("its beam lattices were left out")
            patch = Patch(loaded[element]["vertices"], loaded[element]["faces"])
            colors = _face_colors(element, palette) if len(patch.faces) else None
            node.mesh = (patch if colors is None else patch.with_face_colors(colors)).to_mesh()
        yield element.attrib["id"], node, element.iterfind("{*}components/{*}component")


def _through_trimesh(meshes: list[Element]) -> list[dict[str, Array]]:
    """Parse meshes by giving trimesh a model that has nothing else."""
    if not meshes:
        return []
    objects = (
        b'<object id="%d">%s</object>' % (n, etree.tostring(m)) for n, m in enumerate(meshes)
    )
    model = b'<model>%s<build><item objectid="0"/></build></model>' % b"".join(objects)
    try:
        loaded = load_3MF(pack_archive({_DEFAULT_MODEL: model}), postprocess=False)
    except ValueError:
        raise ValueError(
            "a coordinate or an index is not a number; is it written with a decimal comma?"
        ) from None
    return list(loaded["geometry"].values())


def _palette(model: Element) -> Palette:
    palette: Palette = {}
    for group in model.iterfind("{*}resources/*"):
        if etree.QName(group).localname in ("basematerials", "colorgroup"):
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
