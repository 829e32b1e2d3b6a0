"""MJCF's geoms as shapes, and which of them collide or are seen."""

import math
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import trimesh
from scipy.spatial import QhullError

from meshclash import Mesh
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element
from meshclash.builtin.readers.robot import shapes
from meshclash.builtin.readers.robot.attributes import (
    choice,
    direction,
    invalid,
    number,
    numbers,
    required,
    vector,
)
from meshclash.builtin.readers.robot.mjcf import poses
from meshclash.builtin.readers.robot.mjcf.document import Document
from meshclash.builtin.readers.robot.shapes import Color, Shape
from meshclash.plugins import Patch, ReadContext

_SIZES = {"sphere": 1, "capsule": 2, "cylinder": 2, "ellipsoid": 3, "box": 3}  # how many it needs
_TYPES = (*_SIZES, "plane", "mesh", "hfield", "sdf")
_LAST_VISIBLE_GROUP = 2  # as in MuJoCo's viewer
_ENDLESS_PLANE_SIDE = 20.0  # metres


class Geoms:
    """Reads the geoms of one document. Each must have been given its defaults."""

    def __init__(self, context: ReadContext, document: Document) -> None:
        self._context, self._document = context, document
        root = document.root
        self._meshes = {_mesh_name(each): each for each in root.iterfind("asset/mesh")}
        self._mesh_shape = cache(self._read_mesh)
        materials = map(document.with_defaults, root.iterfind("asset/material"))
        self._colors = {each.get("name"): _color(each) for each in materials}
        pairs = root.iterfind("contact/pair")
        self._paired = {required(pair, key) for pair in pairs for key in ("geom1", "geom2")}

    def kinds(self, geom: Element) -> set[str]:
        """Return the values of the option `geometry` under which a geom is read."""
        has_masks = number(geom, "contype", 1) or number(geom, "conaffinity", 1)
        is_clear = (color := self._color(geom)) is not None and color[3] == 0
        verdicts = {
            "collision": has_masks or geom.get("name") in self._paired,
            "visual": number(geom, "group", 0) <= _LAST_VISIBLE_GROUP and not is_clear,
        }
        return {kind for kind, verdict in verdicts.items() if verdict}

    def shape(self, geom: Element, link: str) -> Shape | None:
        """Return a geom's shape in its parent's frame, or `None` after noting that it is lost."""
        kind, pose = choice(geom, "type", _TYPES), poses.pose_of(geom, self._document.angles)
        shape: Shape | None
        if kind in ("hfield", "sdf"):
            shape = None
        elif kind == "plane":
            shape = self._plane(geom, link)
        elif kind == "mesh" or geom.get("mesh"):
            if (name := required(geom, "mesh")) not in self._meshes:
                raise invalid(geom, f"has the unknown mesh {name!r}")
            if kind != "mesh":
                self._context.note(f"the mesh {name!r} stands for the {kind} that is fitted to it")
            shape = self._mesh_shape(name)
        elif geom.get("fromto") and kind != "sphere":
            shape, pose = _between_points(geom, kind)
        else:
            shape = _primitive(kind, _sizes(geom, _SIZES[kind]))
        if shape is None:
            cause = "a generated mesh" if kind == "mesh" else f"a geom of the type {kind}"
            self._context.note(f"the link {link!r} has {cause}, which is not read", lossy=True)
        return shape and shape.placed(pose, self._color(geom))

    def _color(self, geom: Element) -> Color | None:
        return _color(geom) or self._colors.get(geom.get("material"))

    def _plane(self, geom: Element, link: str) -> Shape:
        halves = np.pad(numbers(geom, "size", [1, 2, 3]) if geom.get("size") else [], (0, 2))[:2]
        width, length = np.where(halves > 0, 2 * halves, _ENDLESS_PLANE_SIDE)
        self._context.note(
            f"a plane of {link!r} is endless in MuJoCo, and was read as a sheet of "
            f"{width:g} by {length:g} m"
        )
        return shapes.rectangle(width, length)

    def _read_mesh(self, name: str) -> Shape | None:
        element = self._document.with_defaults(self._meshes[name])
        if not (element.get("file") or element.get("vertex")):
            return None
        source = self._document.mesh_file(element) if element.get("file") else _inline(element)
        turn = poses.quaternion(element, "refquat").T
        reference = poses.rigid(turn, -turn @ vector(element, "refpos", (0, 0, 0)))
        return Shape(source, shapes.scaling(vector(element, "scale", (1, 1, 1))) @ reference)


def _mesh_name(mesh: Element) -> str:
    return str(mesh.get("name") or PurePosixPath(required(mesh, "file").replace("\\", "/")).stem)


def _color(element: Element) -> Color | None:
    return tuple(numbers(element, "rgba", [4])) if element.get("rgba") else None


def _sizes(geom: Element, count: int) -> Floats:
    sizes = numbers(geom, "size", range(count, 4))[:count]
    if sizes.min() <= 0:
        raise invalid(geom, "has a size that is not above 0")
    return sizes


def _primitive(kind: str, halves: Floats) -> Shape:
    match kind:
        case "box":
            return shapes.box(2 * halves)
        case "capsule":
            return shapes.capsule(halves[0], 2 * halves[1])
        case "cylinder":
            return shapes.cylinder(halves[0], 2 * halves[1])
    return shapes.ellipsoid(np.resize(halves, 3))


def _between_points(geom: Element, kind: str) -> tuple[Shape, Floats]:
    """Return the shape and the pose of a geom whose z axis runs between the points of `fromto`."""
    start, end = numbers(geom, "fromto", [6]).reshape(2, 3)
    rotation = poses.turning_z_to(direction(geom, "fromto", start - end))
    halves = np.append(_sizes(geom, 1).repeat(_SIZES[kind] - 1), math.dist(start, end) / 2)
    return _primitive(kind, halves), poses.rigid(rotation, (start + end) / 2)


def _inline(mesh: Element) -> Mesh:
    """Return a mesh that the document spells out. One without faces is its vertices' hull."""

    def triples(key: str) -> Floats:
        if len(values := numbers(mesh, key)) % 3:
            raise invalid(mesh, f"has {len(values):,} numbers in {key}, and needs 3 for each")
        return values.reshape(-1, 3)

    vertices = triples("vertex")
    faces = triples("face").astype(np.int64) if mesh.get("face") else None
    try:
        if faces is None:
            hull = trimesh.convex.convex_hull(vertices)
            vertices, faces = hull.vertices, hull.faces
        return Patch(vertices, faces).to_mesh()
    except QhullError:
        raise invalid(mesh, "has no faces, and its vertices enclose no volume") from None
    except ValueError as error:
        raise invalid(mesh, f"is not valid: {error}") from None
