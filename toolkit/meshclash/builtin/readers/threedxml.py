"""3DXML with XML tessellation. Each instance of a product with a shape is a part.

trimesh reads the shapes. The product structure is followed here: it would confuse products with
the same name, and pass over a shape that it cannot read.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import trimesh
from lxml import etree
from trimesh.exchange.threedxml import load_3DXML

from meshclash.builtin.readers._archive import Archive, Element, packed
from meshclash.files.context import ReadContext
from meshclash.files.nodes import Node, build_scene
from meshclash.files.patches import Patch, join
from meshclash.kernel.arrays import Floats
from meshclash.mesh.material import Material
from meshclash.scene.scene import Scene

_MANIFEST = "Manifest.xml"


def read(context: ReadContext) -> Scene:
    archive = Archive(context)
    root_file = archive.xml(_MANIFEST).findtext("{*}Root", "").strip()
    structure = archive.xml(root_file).find("{*}ProductStructure")
    if structure is None:
        raise ValueError(f"{root_file!r} in the archive has no product structure")
    products = {each.attrib["id"]: Node() for each in structure.iterfind("{*}Reference3D")}
    shapes = _shapes(archive, root_file, structure.findall("{*}ReferenceRep"))
    patches = defaultdict(list)
    for instance in structure.iterfind("{*}InstanceRep"):
        if shape := _linked(instance, "IsInstanceOf", shapes):
            patches[_linked(instance, "IsAggregatedBy", products)].append(shape)
    for product, own in patches.items():
        product.mesh = join(own).mesh()
    for instance in structure.iterfind("{*}Instance3D"):
        product = _linked(instance, "IsInstanceOf", products)
        node = Node(instance.get("name", ""), _matrix(instance), children=[product])
        _linked(instance, "IsAggregatedBy", products).children.append(node)
    return build_scene(context, [products[structure.attrib["root"]]], "mm", qualify=True)


def _linked(instance: Element, relation: str, items: dict[str, Any]) -> Any:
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
    """By id. trimesh is given a structure that has each shape once, named by its number."""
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
        shape = _tidied(archive.xml(file))
        if shape.find(".//{*}Face") is not None:
            members.pop(file, None)
            members[f"shape{number}"] = etree.tostring(shape)
            numbered[str(number)] = reference.attrib["id"]
            structure.append(_SHAPE.format(number))
    members["structure"] = "".join([*structure, "</ProductStructure></Model>"]).encode()
    try:
        loaded = load_3DXML(packed(members))["geometry"] if numbered else {}
    except (ValueError, AssertionError) as error:
        raise ValueError(f"a shape's numbers are not valid: {error}") from None
    return shapes | {key: _patch(loaded[number]) for number, key in numbered.items()}


_SHAPE = (
    '<Reference3D id="product{0}" name="{0}"/>'
    '<Instance3D id="instance{0}" name="{0}">'
    "<IsAggregatedBy>root</IsAggregatedBy><IsInstanceOf>product{0}</IsInstanceOf></Instance3D>"
    '<ReferenceRep id="shape{0}" format="TESSELLATED" associatedFile="shape{0}"/>'
    '<InstanceRep id="use{0}">'
    "<IsAggregatedBy>product{0}</IsAggregatedBy><IsInstanceOf>shape{0}</IsInstanceOf></InstanceRep>"
)


def _tidied(shape: Element) -> Element:
    """trimesh would add each level of detail, and repeat a face for each later one in its list."""
    etree.strip_elements(shape, "{*}PolygonalLOD", "{*}Edges")
    for faces in list(shape.iter("{*}Faces")):
        for face in reversed(faces.findall("{*}Face")[1:]):
            faces.addnext(etree.Element(faces.tag))
            faces.getnext().append(face)
    for buffer in shape.iter("{*}VertexBuffer"):
        if buffer.find("{*}Normals") is None:  # which it cannot do without
            etree.SubElement(buffer, "Normals").text = "0 0 0"
    return shape


def _patch(shape: dict[str, Any]) -> Patch:
    vertices, normals, looks = shape["vertices"], shape["vertex_normals"], shape.get("visual")
    normals = normals if normals.shape == vertices.shape else None
    patch = Patch(vertices, shape["faces"], uv=looks and looks.uv, normals=normals)
    if np.isfinite(vertices).all():
        patch = _merged(patch)
    if looks is None:
        return patch.painted(shape["face_colors"])
    image = getattr(looks.material, "image", None) or looks.material.baseColorTexture
    # An image that is still a file goes on as bytes, so that Material chooses what may decode it.
    stream = getattr(image, "fp", None)
    return replace(patch, materials=[Material(texture=stream.getvalue() if stream else image)])


def _merged(patch: Patch) -> Patch:
    """As trimesh always does with this format: vertices that agree to 1e-8 mm become one."""
    looks = None if patch.uv is None else trimesh.visual.TextureVisuals(uv=patch.uv)
    mesh = trimesh.Trimesh(
        patch.vertices, patch.faces, vertex_normals=patch.normals, visual=looks, process=False
    )
    mesh.vertex_attributes["index"] = np.arange(len(patch.vertices))
    mesh.merge_vertices()
    return patch.with_vertices(mesh.vertex_attributes["index"], np.asarray(mesh.faces))
