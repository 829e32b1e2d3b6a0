"""Assembling a robot's links and joints into a scene, with a part for each link that has shapes."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from meshclash import ArgumentError, Joint, NotFoundError, Scene
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.robot import srdf
from meshclash.builtin.readers.robot.attributes import listed
from meshclash.builtin.readers.robot.package import Package
from meshclash.builtin.readers.robot.shapes import LinkMeshes, Shape, has_only_intended_borders
from meshclash.plugins import Node, ReadContext, build_scene

_OTHER_KIND = {"collision": "visual", "visual": "collision"}


@dataclass
class Link:
    name: str
    pose: Floats  # of its frame, in world space
    joint: str | None = None  # the joint that moves it
    parent: str | None = None  # the link on the joint's other side, if the two are meant to meet
    shapes: list[Shape] = field(default_factory=list)
    has_other_shapes: bool = False  # visual ones if collision shapes are read, and the reverse


def assemble(
    context: ReadContext, package: Package, name: str, links: Sequence[Link], joints: list[Joint]
) -> Scene:
    """Make the scene. Parents come first in `links`, and `joints` do not name parts yet."""
    _note_links_without_shapes(context, links)
    mounts = _mounts(links)
    nodes = _nodes(LinkMeshes(context, package), links, mounts)
    scene = build_scene(context, [Node(name, children=nodes)], "m", up="z")
    moved = {link.joint: link.name for link in links if link.name in scene}

    def with_parts(joint: Joint) -> Joint:
        if (link := moved.get(joint.name)) is None:
            return joint
        mount = mounts.get(link)
        return replace(
            joint, moves=(link,), mounted_on=(mount,) if mount and mount in scene else ()
        )

    try:
        scene.add_joint(*map(with_parts, joints))
    except (ArgumentError, NotFoundError) as error:
        raise ValueError(str(error)) from None
    scene.ignored |= srdf.pairs_beside(context, package, name, [part.name for part in scene])
    return _with_mimics_in_place(scene)


def geometry_to_read(context: ReadContext, present: Collection[str]) -> str:
    """Return the kind of shapes that was asked for, unless the robot has only the other kind."""
    wanted = context.options.geometry
    if wanted in present or not present:
        return wanted
    context.note(f"it has no {wanted} shapes, so its {_OTHER_KIND[wanted]} shapes were read")
    return _OTHER_KIND[wanted]


def _note_links_without_shapes(context: ReadContext, links: Sequence[Link]) -> None:
    wanted = context.options.geometry
    other = _OTHER_KIND[wanted]
    if bare := [link.name for link in links if link.has_other_shapes and not link.shapes]:
        context.note(
            f"links without {wanted} shapes were left out: {listed(bare)}; "
            f"give --geometry {other} to read their {other} shapes"
        )


def _mounts(links: Sequence[Link]) -> dict[str, str]:
    """Map each link to the nearest one above it that has shapes. Mere frames do not part links."""
    has_shapes = {link.name for link in links if link.shapes}
    mounts: dict[str, str] = {}
    for link in links:
        if link.parent in has_shapes:
            mounts[link.name] = link.parent
        elif link.parent in mounts:
            mounts[link.name] = mounts[link.parent]
    return {name: mount for name, mount in mounts.items() if name in has_shapes}


def _nodes(meshes: LinkMeshes, links: Sequence[Link], mounts: Mapping[str, str]) -> list[Node]:
    relations = defaultdict(list)  # a link and its mount share the link's name as a relation
    for name, mount in mounts.items():
        for each in (name, mount):
            relations[each].append(quote(name))
    nodes = []
    for link in links:
        mesh, chord_error = meshes.of(link.name, link.shapes)
        metadata = {"id": link.name, "class": "link", "relations": " ".join(relations[link.name])}
        metadata["chord_error"] = f"{chord_error * 1e3:.3g}mm" if chord_error else ""
        metadata["open"] = "allowed" if has_only_intended_borders(link.shapes) else ""
        stated = {key: value for key, value in metadata.items() if value}
        nodes.append(Node(link.name, link.pose, mesh, metadata=stated))
    return nodes


def _with_mimics_in_place(scene: Scene) -> Scene:
    """Move each mimic to where its leader puts it, which an offset makes differ from its origin."""
    joints = scene.all_joints
    if all(
        math.isclose(joint.value, joint.multiplier * joints[joint.mimic].value + joint.offset)
        for joint in joints.values()
        if joint.mimic
    ):
        return scene
    return scene.posed({name: joint.value for name, joint in scene.joints.items()})
