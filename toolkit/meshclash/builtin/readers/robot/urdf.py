"""URDF. Each link with shapes is a part, placed as it stands with every joint at 0."""

from collections import defaultdict
from typing import Any

import numpy as np
from trimesh.transformations import euler_matrix, quaternion_matrix

from meshclash import ArgumentError, Joint, Scene
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element, tag_of
from meshclash.builtin.readers.robot import shapes
from meshclash.builtin.readers.robot.assembly import Link, assemble, geometry_to_read
from meshclash.builtin.readers.robot.attributes import (
    direction,
    invalid,
    listed,
    number,
    numbers,
    parse_document,
    required,
    vector,
)
from meshclash.builtin.readers.robot.package import Package
from meshclash.builtin.readers.robot.shapes import Color, Shape
from meshclash.plugins import ReadContext

_MOVING = ("revolute", "continuous", "prismatic")
_HELD = ("floating", "planar", "spherical")  # these have several degrees of freedom


def read(context: ReadContext) -> Scene:
    return read_robot(context, parse_document(context, context.read()))


def read_robot(context: ReadContext, root: Element) -> Scene:
    _refuse_xacro(context, root)
    if tag_of(root) != "robot":
        raise invalid(root, "is not the <robot> that a URDF file starts with")
    link_elements, joint_elements = _by_name(root, "link"), _by_name(root, "joint")
    if not link_elements:
        raise ValueError("it has no links")
    context.limits.enforce("nodes", len(link_elements))
    top, joints_below = _tree(link_elements, joint_elements)
    links, joints = [], {}
    stack = [Link(top, np.eye(4))]
    while stack:
        links.append(parent := stack.pop())
        for element in reversed(joints_below[parent.name]):
            pose = parent.pose @ _origin(element)
            joint = joints[element] = _joint(context, element, pose, parent.joint)
            mount = None if element.get("type") == "floating" else parent.name
            stack.append(Link(_end(element, "child"), pose, joint.name, mount))
    colors = {
        name: _color(each, {}) for each in _all(root, "material") if (name := each.get("name"))
    }
    present = [kind for kind in ("collision", "visual") if _all(root, f"link/{{*}}{kind}")]
    kind = geometry_to_read(context, present)
    for link in links:
        _add_shapes(context, link, link_elements[link.name], kind, colors)
    in_file_order = [joints[element] for element in joint_elements.values()]
    return assemble(context, Package(context), root.get("name", ""), links, in_file_order)


def _refuse_xacro(context: ReadContext, root: Element) -> None:
    """Refuse macros and substitutions. Generated files often still declare the namespace."""
    described = [
        each for tag in ("link", "joint") for top in _all(root, tag) for each in top.iter()
    ]
    name = context.path.name
    if (
        any(each.prefix == "xacro" or "xacro" in each.tag for each in (*root, *described))
        or any("${" in text or "$(" in text for each in described for text in each.values())
        or name.lower().endswith(".xacro")
    ):
        stem = name.partition(".")[0]
        output = f"{stem}.urdf" if name != f"{stem}.urdf" else f"{stem}_expanded.urdf"
        raise ValueError(
            f"it is a xacro file, with macros to expand; make a URDF file of it with "
            f"`xacro {name} -o {output}`, and give that"
        )


def _all(element: Element, tag: str) -> list[Element]:
    return list(element.iterfind(f"{{*}}{tag}"))


def _by_name(root: Element, tag: str) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for element in _all(root, tag):
        if (name := required(element, "name")) in named:
            raise invalid(element, f"has the name of the {tag} on line {named[name].sourceline}")
        named[name] = element
    return named


def _end(joint: Element, side: str) -> str:
    if (element := joint.find(f"{{*}}{side}")) is None:
        raise invalid(joint, f"has no <{side}>")
    return required(element, "link")


def _tree(
    links: dict[str, Element], joints: dict[str, Element]
) -> tuple[str, dict[str, list[Element]]]:
    """Return the root link, and the joints below each link. Refuse whatever is not one tree."""
    above: dict[str, Element] = {}
    below = defaultdict(list)
    for joint in joints.values():
        parent, child = _end(joint, "parent"), _end(joint, "child")
        for side, link in (("parent", parent), ("child", child)):
            if link not in links:
                raise invalid(joint, f"has the unknown link {link!r} for its {side}")
        if child in above:
            other = above[child].get("name")
            raise invalid(joint, f"closes a loop of joints: {child!r} is a child of {other!r} too")
        above[child] = joint
        below[parent].append(joint)
    reached = [name for name in links if name not in above]
    roots = reached.copy()
    for name in reached:
        reached += [_end(joint, "child") for joint in below[name]]
    if stranded := links.keys() - set(reached):
        raise ValueError(f"its joints form a loop: {listed(_loop_above(min(stranded), above))}")
    if len(roots) > 1:
        raise ValueError(f"it has several root links, which no joint connects: {listed(roots)}")
    return roots[0], below


def _loop_above(link: str, above: dict[str, Element]) -> list[str]:
    """Return the names of the joints of the loop that a link hangs from."""
    passed: dict[str, str] = {}
    while link not in passed:
        passed[link] = above[link].get("name")
        link = _end(above[link], "parent")
    return list(passed.values())[list(passed).index(link) :]


def _origin(element: Element) -> Floats:
    origin = element.find("{*}origin")
    matrix: Floats = euler_matrix(*vector(origin, "rpy", (0, 0, 0)), "sxyz")
    if origin is not None and origin.get("quat_xyzw"):  # since URDF 1.1
        if origin.get("rpy"):
            raise invalid(origin, "has both rpy and quat_xyzw")
        quaternion = direction(origin, "quat_xyzw", numbers(origin, "quat_xyzw", [4]))
        matrix = quaternion_matrix(np.roll(quaternion, 1))
    matrix[:3, 3] = vector(origin, "xyz", (0, 0, 0))
    return matrix


def _joint(context: ReadContext, element: Element, pose: Floats, parent: str | None) -> Joint:
    name, kind = element.get("name"), required(element, "type")
    if kind in _HELD:
        context.note(f"the {kind} joint {name!r} is held fixed at its origin")
    elif kind not in (*_MOVING, "fixed"):
        raise invalid(element, f"has the unknown type {kind!r}")
    if kind not in _MOVING:
        return Joint(name, "fixed", point=pose[:3, 3], parent=parent)
    arguments: dict[str, Any] = {"kind": kind, "point": pose[:3, 3], "parent": parent}
    arguments["axis"] = pose[:3, :3] @ vector(element.find("{*}axis"), "xyz", (1, 0, 0))
    if kind != "continuous":
        if (limit := element.find("{*}limit")) is None:
            context.note(f"the {kind} joint {name!r} has no <limit>, and was taken to have none")
        else:
            arguments |= {key: number(limit, key, 0) for key in ("lower", "upper")}
    if (mimic := element.find("{*}mimic")) is not None:
        arguments["mimic"] = required(mimic, "joint")
        arguments["multiplier"] = number(mimic, "multiplier", 1)
        arguments["offset"] = number(mimic, "offset", 0)
    try:
        return Joint(name, **arguments)
    except ArgumentError as error:
        raise ValueError(f"line {element.sourceline}: {error}") from None


def _add_shapes(
    context: ReadContext, link: Link, element: Element, kind: str, colors: dict[str, Color | None]
) -> None:
    """Give a link its shapes. Collision shapes take the colour of its first visual one."""
    wanted = _all(element, kind)
    link.has_other_shapes = len(_all(element, "visual") + _all(element, "collision")) > len(wanted)
    link_color = _color(element.find("{*}visual/{*}material"), colors)
    for each in wanted:
        if not (geometries := each.findall("{*}geometry/*")):
            raise invalid(each, f"of the link {link.name!r} has no shape in a <geometry>")
        color = _color(each.find("{*}material"), colors) or link_color
        for geometry in geometries:
            if shape := _shape(geometry):
                link.shapes.append(shape.placed(_origin(each), color))
            else:
                cause = f"the link {link.name!r} has a <{tag_of(geometry)}>, which is not read"
                context.note(cause, lossy=True)


def _shape(element: Element) -> Shape | None:
    def lengths(key: str, count: int = 1) -> Floats:
        if (values := numbers(element, key, [count])).min() < 0:
            raise invalid(element, f"has a negative {key}")
        return values

    match tag_of(element):
        case "box":
            return shapes.box(lengths("size", 3))
        case "sphere":
            return shapes.ellipsoid(lengths("radius").repeat(3))
        case "cylinder":
            return shapes.cylinder(*lengths("radius"), *lengths("length"))
        case "capsule":
            return shapes.capsule(*lengths("radius"), *lengths("length"))
        case "mesh":
            scale = numbers(element, "scale", [3, 1]) if element.get("scale") else np.ones(1)
            return Shape(required(element, "filename"), shapes.scaling(np.resize(scale, 3)))
    return None


def _color(material: Element | None, named: dict[str, Color | None]) -> Color | None:
    if material is None:
        return None
    if (color := material.find("{*}color[@rgba]")) is None:
        return named.get(material.get("name"))
    return tuple(numbers(color, "rgba", [4, 3]))
