"""Reading an MJCF model. Each body with geoms is a part, placed as the document draws it."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from meshclash import Joint, Scene
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element, tag_of
from meshclash.builtin.readers.robot import urdf
from meshclash.builtin.readers.robot.assembly import Link, assemble, geometry_to_read
from meshclash.builtin.readers.robot.attributes import invalid, listed, parse_document, required
from meshclash.builtin.readers.robot.mjcf.document import MAIN_CLASS, Document
from meshclash.builtin.readers.robot.mjcf.geoms import Geoms
from meshclash.builtin.readers.robot.mjcf.joints import apply_equalities, moving_joint, type_of
from meshclash.builtin.readers.robot.mjcf.poses import pose_of
from meshclash.builtin.readers.robot.package import Package
from meshclash.plugins import ReadContext

_WORLD = "world"
_UNREAD = ("attach", "composite", "flex", "flexcomp", "replicate")  # these all make geometry


def read(context: ReadContext) -> Scene:
    root = parse_document(context, context.read())
    if tag_of(root) == "robot":
        return urdf.read_robot(context, root)
    if root.tag not in ("mujoco", "mujocoinclude"):
        raise ValueError(
            f"it is no robot: it starts with <{tag_of(root)}>, not <mujoco> or <robot>"
        )
    package = Package(context)
    document = Document(context, package, root)
    if root.find("worldbody") is None:
        context.note("it has no <worldbody>, so it is only a piece for other models to include")
        return Scene(units="m")
    for tag in _UNREAD:
        if (first := next(root.iter(tag), None)) is not None:
            context.note(str(invalid(first, "is not read")), lossy=True)
    tree = _Tree(context, document)
    apply_equalities(context, document, tree.joints)
    links, joints = list(tree.links.values()), list(tree.joints.values())
    scene = assemble(context, package, root.get("model", ""), links, joints)
    scene.ignored |= {pair for pair in _excluded(root) if all(name in scene for name in pair)}
    return scene


class _Tree:
    """A document's links and joints, in MuJoCo's order."""

    def __init__(self, context: ReadContext, document: Document) -> None:
        self._context, self._document = context, document
        self._geoms: list[tuple[Link, Element, Floats]] = []  # each with its frame on its link
        self._held: list[str] = []
        worlds = document.root.findall("worldbody")
        bodies = [each for world in worlds for each in world.iter("body")]
        context.limits.enforce("nodes", len(bodies))
        joints = [each for body in bodies for each in _joints_of(body)]
        _name_all(bodies, "body", {_WORLD})
        self._joint_names = _name_all(joints, "joint", set())
        self.links = {_WORLD: Link(_WORLD, np.eye(4))}
        self.joints: dict[str, Joint] = {}
        for world in worlds:
            self._fill(self.links[_WORLD], world, MAIN_CLASS, 1)
        self._add_shapes(Geoms(context, document))
        if self._held:
            context.note(f"free and ball joints are held fixed as drawn: {listed(self._held)}")

    def _fill(self, link: Link, body: Element, inherited: str, depth: int) -> None:
        """Add a body's joints and geoms, then the bodies below it."""
        self._context.limits.enforce("node_depth", depth)
        contents = list(self._contents(body, np.eye(4), inherited))
        above = link.joint
        for element, frame, defaults in contents:
            if element.tag == "geom":
                self._geoms.append((link, self._document.with_defaults(element, defaults), frame))
            elif element.tag != "body":
                self._add_joint(link, self._document.with_defaults(element, defaults), frame)
        if link.joint == above and link.name != _WORLD:
            name = _unused(f"{link.name}_fixed", self._joint_names)
            self.joints[name] = Joint(name, "fixed", point=link.pose[:3, 3], parent=above)
            link.joint = name
        mount = None if link.name == _WORLD else link.name  # MuJoCo checks all against the world
        for element, frame, defaults in contents:
            if element.tag == "body":
                pose = link.pose @ frame @ pose_of(element, self._document.angles)
                name = element.get("name")
                self.links[name] = Link(name, pose, link.joint, mount)
                self._fill(self.links[name], element, defaults, depth + 1)

    def _contents(
        self, parent: Element, frame: Floats, inherited: str
    ) -> Iterator[tuple[Element, Floats, str]]:
        """Yield a body's children, each with the pose of the <frame>s around it and its class."""
        inherited = parent.get("childclass", inherited)
        for element in parent.iterchildren("body", "geom", "joint", "freejoint", "frame"):
            if element.tag == "frame":
                inner = frame @ pose_of(element, self._document.angles)
                yield from self._contents(element, inner, inherited)
            else:
                yield element, frame, inherited

    def _add_shapes(self, reader: Geoms) -> None:
        kinds = [reader.kinds(geom) for _, geom, _ in self._geoms]
        wanted = geometry_to_read(self._context, set().union(*kinds))
        for (link, geom, frame), own in zip(self._geoms, kinds):
            if wanted not in own:
                link.has_other_shapes |= bool(own)
            elif shape := reader.shape(geom, link.name):
                link.shapes.append(shape.placed(frame))

    def _add_joint(self, link: Link, element: Element, frame: Floats) -> None:
        if link.name == _WORLD:
            raise invalid(element, "is in the <worldbody>, which cannot move")
        if type_of(element) in ("free", "ball"):
            self._held.append(element.get("name"))
        else:
            joint = moving_joint(element, link.pose @ frame, link.joint, self._document.angles)
            self.joints[joint.name], link.joint = joint, joint.name


def _joints_of(body: Element) -> Iterator[Element]:
    for child in body.iterchildren("joint", "freejoint", "frame"):
        yield from _joints_of(child) if child.tag == "frame" else [child]


def _name_all(elements: list[Element], kind: str, taken: set[str]) -> set[str]:
    """Refuse a repeated name, and name the unnamed elements by their number in MuJoCo."""
    first = len(taken)
    for element in elements:
        if name := element.get("name"):
            if name in taken:
                raise invalid(element, f"has the name of another {kind}")
            taken.add(name)
    for number, element in enumerate(elements, first):
        if not element.get("name"):
            element.set("name", _unused(f"{kind}_{number}", taken))
    return taken


def _unused(wanted: str, taken: set[str]) -> str:
    """Take the wanted name, or one with a number after it."""
    names = (f"{wanted}_{number}" if number else wanted for number in count())
    taken.add(name := next(name for name in names if name not in taken))
    return name


def _excluded(root: Element) -> Iterator[frozenset[str]]:
    for each in root.iterfind("contact/exclude"):
        if len(pair := frozenset((required(each, "body1"), required(each, "body2")))) == 2:
            yield pair
