"""COLLADA (DAE). Each node with geometry is a part, with all its materials."""

import math
from dataclasses import replace

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._ids import drop_repeated_ids
from meshclash.builtin.readers._xml import Element, tag_of
from meshclash.builtin.readers.collada.document import Document, invalid, numbers
from meshclash.builtin.readers.collada.geometry import Primitive, read_geometry
from meshclash.builtin.readers.collada.materials import Materials
from meshclash.plugins import Node, Patch, ReadContext, build_scene

_UP_AXES = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}
_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9, "skew": 7}


def read(context: ReadContext) -> Scene:
    document = Document(context)
    top = _Converter(context, document).tree(_visual_scene(context, document))
    if document.root.find("{*}library_animations/{*}animation") is not None:
        context.note("it has animations; the rest pose was checked")
    metres, up = _convention(document.root.find("{*}asset"), 1.0, "y")  # the standard's defaults
    for asset in document.root.iterfind("*//{*}asset"):
        is_placed = tag_of(asset.getparent()) in ("node", "geometry", "visual_scene")
        if is_placed and _convention(asset, metres, up) != (metres, up):
            context.note("a part of it states another unit or up axis; the file's was used")
    return drop_repeated_ids(build_scene(context, [top], metres, up=up))


def _visual_scene(context: ReadContext, document: Document) -> Element:
    scenes = document.root.findall("{*}library_visual_scenes/{*}visual_scene")
    if not scenes:
        raise ValueError("it has no scene, or one that is not valid")
    use = document.root.find("{*}scene/{*}instance_visual_scene")
    chosen = None if use is None else document.find(use.get("url"), "visual_scene")
    if len(scenes) > 1:
        which = "first" if chosen is None else "default"
        context.note(f"it has {len(scenes)} scenes; only the {which} one was read")
    return scenes[0] if chosen is None else chosen


def _convention(asset: Element | None, metres: float, up: str) -> tuple[float, str]:
    """Return the size of the unit and the up axis that an asset states, or else those given."""
    if asset is None:
        return metres, up
    if (unit := asset.find("{*}unit[@meter]")) is not None:
        try:
            metres = float(unit.get("meter").replace(",", "."))
        except ValueError:
            metres = math.nan
        if not 0 < metres < math.inf:
            raise invalid(unit, f"has {unit.get('meter')[:30]!r} for its size in metres")
    if axis := asset.findtext("{*}up_axis", "").strip().upper():
        if axis not in _UP_AXES:
            raise invalid(asset, f"has {axis[:30]!r} for its up axis")
        up = _UP_AXES[axis]
    return metres, up


class _Converter:
    """Makes each node and mesh once, however often it is used."""

    def __init__(self, context: ReadContext, document: Document) -> None:
        self._context, self._document = context, document
        self._materials = Materials(context, document)
        self._meshes: dict[object, Mesh | None] = {}
        self._shapes: dict[Element, list[Primitive]] = {}

    def tree(self, visual_scene: Element) -> Node:
        nodes, pending = {visual_scene: Node()}, [visual_scene]
        while pending:
            element = pending.pop()
            node = nodes[element]
            node.matrix, node.mesh = _matrix(element), self._mesh(element)
            for child in element.iterchildren("{*}node", "{*}instance_node"):
                if tag_of(child) == "instance_node":
                    child = self._document.follow(child, "url", "node")
                if child not in nodes:
                    metadata = {"id": child.get("id")} if child.get("id") else {}
                    nodes[child] = Node(child.get("name") or child.get("id", ""), metadata=metadata)
                    pending.append(child)
                node.children.append(nodes[child])
        return nodes[visual_scene]

    def _mesh(self, node: Element) -> Mesh | None:
        uses = tuple(
            (
                self._document.follow(each, "url", tag_of(each).removeprefix("instance_")),
                tuple(self._materials.bound_by(each).items()),
            )
            for each in node.iterchildren("{*}instance_geometry", "{*}instance_controller")
        )
        if uses not in self._meshes:
            patches = []
            for shape, bindings in uses:
                for patch, symbol in self._primitives(shape):
                    self._context.unpack(patch.vertices.nbytes)
                    used = [material for each, material in bindings if each == symbol]
                    patches.append(replace(patch, materials=used))
            self._meshes[uses] = Patch.join(patches).to_mesh() if patches else None
        return self._meshes[uses]

    def _primitives(self, shape: Element) -> list[Primitive]:
        if shape not in self._shapes:
            is_geometry = tag_of(shape) == "geometry"
            self._shapes[shape] = (
                read_geometry(self._context, self._document, shape)
                if is_geometry
                else self._at_rest(shape)
            )
        return self._shapes[shape]

    def _at_rest(self, controller: Element) -> list[Primitive]:
        """Return the shape that a skin or a morph deforms."""
        if (morph := controller.find("{*}morph")) is not None:
            self._context.note("it has morph targets; the rest pose was checked")
            return self._primitives(self._document.follow(morph, "source", "geometry"))
        if (skin := controller.find("{*}skin")) is None:
            raise invalid(controller, "has no <skin> or <morph>")
        self._context.note("it has a skin; the rest pose was checked")
        shape = self._document.follow(skin, "source", "geometry", "controller")
        if shape.find("{*}skin") is not None:
            raise invalid(skin, "deforms another skin")
        bind = skin.find("{*}bind_shape_matrix")
        matrix = np.eye(4) if bind is None else numbers(bind, count=16).reshape(4, 4)
        return [
            each._replace(patch=_transformed(each.patch, matrix))
            for each in self._primitives(shape)
        ]


def _transformed(patch: Patch, matrix: Floats) -> Patch:
    linear, translation = matrix[:3, :3], matrix[:3, 3]
    if not np.isfinite(matrix).all():
        raise ValueError("a skin's bind shape matrix is not finite")
    precision = (patch.precision or 0.0) * float(np.linalg.norm(linear, 2))
    vertices = patch.vertices @ linear.T + translation
    return replace(patch, vertices=vertices, normals=None, precision=precision)


def _matrix(node: Element) -> Floats:
    """Multiply a node's transforms, in their order."""
    product = np.eye(4)
    for element in node.iterchildren(*("{*}" + tag for tag in _TRANSFORM_SIZES)):
        tag, matrix = tag_of(element), np.eye(4)
        values = numbers(element, count=_TRANSFORM_SIZES[tag])
        if tag == "matrix":
            matrix = values.reshape(4, 4)
        elif tag == "translate":
            matrix[:3, 3] = values
        elif tag == "scale":
            matrix[:3, :3] = np.diag(values)
        elif tag == "rotate":
            matrix[:3, :3] = _rotation(values[:3], values[3])
        elif tag == "lookat":
            eye, target, up = values.reshape(3, 3)
            back = _unit(eye - target)
            right = _unit(np.cross(up, back))
            matrix[:3] = np.column_stack([right, np.cross(back, right), back, eye])
        elif values[0]:
            raise invalid(element, "is a skew, which meshclash does not read")
        product = product @ matrix
    return product


def _rotation(axis: Floats, degrees: float) -> Floats:
    """Rodrigues' formula. A multiple of a right angle about a coordinate axis is exact."""
    if not axis.any():
        return np.eye(3)
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    if degrees % 90 == 0:
        sine, cosine = np.rint([sine, cosine])
    cross = np.cross(np.eye(3), _unit(axis))
    rotation: Floats = np.eye(3) + sine * cross + (1 - cosine) * cross @ cross
    return rotation


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))
