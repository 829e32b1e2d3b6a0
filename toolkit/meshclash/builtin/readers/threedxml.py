"""3DXML with XML tessellation. Each instance of a product with a shape is a part.

trimesh parses the shapes. The product structure is resolved here, because trimesh would confuse
products with the same name, and would skip a shape that it cannot read.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import trimesh
from lxml import etree
from trimesh.exchange.threedxml import load_3DXML

from meshclash import Material, Scene
from meshclash.builtin.readers._archive import Archive, pack_archive
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._numbers import refusing_bad_numbers
from meshclash.builtin.readers._precision import detect_rounding
from meshclash.builtin.readers._xml import Element
from meshclash.plugins import Node, Patch, ReadContext, build_scene

_MANIFEST = "Manifest.xml"

_Item = TypeVar("_Item")


def read(context: ReadContext) -> Scene:
    archive = Archive(context)
    root_file = archive.xml(_MANIFEST).findtext("{*}Root", "").strip()
    structure = archive.xml(root_file).find("{*}ProductStructure")
    if structure is None:
        raise ValueError(f"{root_file!r} in the archive has no product structure")
    products = {
        each.attrib["id"]: Node(metadata={"product": each.get("name")} if each.get("name") else {})
        for each in structure.iterfind("{*}Reference3D")
    }
    shapes = _shapes(archive, root_file, structure.findall("{*}ReferenceRep"))
    patches = defaultdict(list)
    for instance in structure.iterfind("{*}InstanceRep"):
        if shape := _referent(instance, "IsInstanceOf", shapes):
            patches[_referent(instance, "IsAggregatedBy", products)].append(shape)
    for product, own in patches.items():
        product.mesh = Patch.join(own).to_mesh()
    for instance in structure.iterfind("{*}Instance3D"):
        product = _referent(instance, "IsInstanceOf", products)
        node = Node(instance.get("name", ""), _matrix(instance), children=[product])
        _referent(instance, "IsAggregatedBy", products).children.append(node)
    empty = [each for each in products.values() if each.mesh is None and not each.children]
    if empty:
        name = empty[0].metadata.get("product", "")
        context.note(f"its products without faces, such as {name!r}, were left out")
    return build_scene(context, [products[structure.attrib["root"]]], "mm", qualify_names=True)


def _referent(instance: Element, relation: str, items: dict[str, _Item]) -> _Item:
    """Return the item whose id is in the instance's child element named `relation`."""
    key = instance.findtext("{*}" + relation, "").strip()
    if key not in items:
        raise ValueError(f"it refers to {key!r}, which is not in its product structure")
    return items[key]


def _matrix(instance: Element) -> Floats:
    matrix = np.eye(4)
    if text := instance.findtext("{*}RelativeMatrix"):
        try:
            matrix[:3] = np.array(text.split(), np.float64).reshape(4, 3).T
        except ValueError:
            raise ValueError(f"the transform of {instance.get('name')!r} is not valid") from None
    return matrix


def _shapes(archive: Archive, root_file: str, references: list[Element]) -> dict[str, Patch | None]:
    """Return the shapes by id, with `None` for one that has no faces.

    trimesh is given a product structure that has each shape once, named by its number.
    """
    members = {name: archive.read(name) for name in archive.names()}
    members[_MANIFEST] = b"<Manifest><Root>structure</Root></Manifest>"
    members.pop(root_file, None)
    structure = ['<Model><ProductStructure root="root"><Reference3D id="root" name="root"/>']
    shapes: dict[str, Patch | None] = dict.fromkeys(each.attrib["id"] for each in references)
    numbered = {}
    for number, reference in enumerate(references):
        file = reference.attrib["associatedFile"].rpartition(":")[2]
        if reference.get("format") != "TESSELLATED" or b"<" not in archive.read(file)[:8]:
            raise ValueError(f"{file!r} is in a binary format; export 3DXML with XML tessellation")
        shape = _prepared_for_trimesh(archive.xml(file))
        for piece in shape.iterfind(".//{*}Rep[{*}Faces]"):
            if piece.find("{*}VertexBuffer/{*}Positions") is None:  # trimesh would skip it
                raise ValueError(f"{file!r} in the archive has faces without vertices")
        if shape.find(".//{*}Face") is not None:
            members.pop(file, None)
            members[f"shape{number}"] = etree.tostring(shape)
            numbered[str(number)] = reference.attrib["id"]
            structure.append(_SHAPE.format(number))
    members["structure"] = "".join([*structure, "</ProductStructure></Model>"]).encode()
    try:
        with refusing_bad_numbers():
            loaded = load_3DXML(pack_archive(members))["geometry"] if numbered else {}
    except (ValueError, AssertionError):
        raise ValueError("a shape's numbers are not valid") from None
    return shapes | {key: _patch(loaded[number]) for number, key in numbered.items()}


_SHAPE = (
    '<Reference3D id="product{0}" name="{0}"/>'
    '<Instance3D id="instance{0}" name="{0}">'
    "<IsAggregatedBy>root</IsAggregatedBy><IsInstanceOf>product{0}</IsInstanceOf></Instance3D>"
    '<ReferenceRep id="shape{0}" format="TESSELLATED" associatedFile="shape{0}"/>'
    '<InstanceRep id="use{0}">'
    "<IsAggregatedBy>product{0}</IsAggregatedBy><IsInstanceOf>shape{0}</IsInstanceOf></InstanceRep>"
)


def _prepared_for_trimesh(shape: Element) -> Element:
    """Remove the coarser levels of detail, and put each `Face` in a `Faces` list of its own.

    trimesh would read every level, and would repeat a face for each later one in its list.
    """
    etree.strip_elements(shape, "{*}PolygonalLOD", "{*}Edges")
    for faces in list(shape.iter("{*}Faces")):
        for face in reversed(faces.findall("{*}Face")[1:]):
            faces.addnext(etree.Element(faces.tag))
            faces.getnext().append(face)
    for buffer in shape.iter("{*}VertexBuffer"):
        if buffer.find("{*}Normals") is None:  # trimesh fails without them
            etree.SubElement(buffer, "Normals").text = "0 0 0"
    return shape


def _patch(shape: dict[str, Any]) -> Patch:
    vertices, normals, visual = shape["vertices"], shape["vertex_normals"], shape.get("visual")
    normals = normals if normals.shape == vertices.shape else None
    patch = Patch(vertices, shape["faces"], uv=visual and visual.uv, normals=normals)
    precision = detect_rounding(patch.vertices).precision(patch.vertices, patch.faces)
    patch = replace(patch, precision=precision)
    if np.isfinite(vertices).all():
        patch = _merged(patch)
    if visual is None:
        return patch.with_face_colors(shape["face_colors"])
    image = getattr(visual.material, "image", None) or visual.material.baseColorTexture
    # Pass an undecoded image on as bytes, so that Material restricts which decoders may run.
    stream = getattr(image, "fp", None)
    return replace(patch, materials=[Material(texture=stream.getvalue() if stream else image)])


def _merged(patch: Patch) -> Patch:
    """Merge vertices that agree to 1e-8 mm, as trimesh does for this format."""
    visual = None if patch.uv is None else trimesh.visual.TextureVisuals(uv=patch.uv)
    mesh = trimesh.Trimesh(
        patch.vertices, patch.faces, vertex_normals=patch.normals, visual=visual, process=False
    )
    mesh.vertex_attributes["index"] = np.arange(len(patch.vertices))
    mesh.merge_vertices()
    return patch.reindexed(mesh.vertex_attributes["index"], np.asarray(mesh.faces))
