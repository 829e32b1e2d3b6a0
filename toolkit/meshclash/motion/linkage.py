"""A checked set of joints: the tree that they form, and the links that they move."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

import numpy as np

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.motion.joint import Joint, as_point
from meshclash.motion.kinematics import GROUND, LINK, identities, moved_poses


class Linkage:
    """Joints whose `moves` are names of parts. The constructor refuses a set that makes no tree.

    `free` has the joints that move on their own, which are the columns of a configuration. `links`
    is the table that kernels read, and `carriers` gives the link of each part that a joint names.
    """

    def __init__(self, joints: Collection[Joint]) -> None:
        self.joints = _by_name(joints)
        self.free = {joint.name: joint for joint in joints if joint._is_free}
        from_ground = _sorted(self.joints, "parent", lambda joint: joint.parent)
        self._drives = self._find_drives()
        self._link_of: dict[str | None, int] = {None: GROUND}
        rows = [np.zeros((), LINK).item()]
        for joint in from_ground:
            parent = self._link_of[joint.parent]
            self._link_of[joint.name] = parent if joint.kind == "fixed" else len(rows)
            if joint.kind != "fixed":
                drive = self._drives[joint.name]
                rows.append((parent, joint.turns, joint.point, joint.axis, *drive, joint.value))
        self.links = np.array(rows, LINK)
        self.carriers = self._find_carriers(from_ground)

    def joints_at(self, configuration: Floats) -> tuple[Joint, ...]:
        """Return the joints as they stand at a configuration."""
        count = len(self.links)
        motions = moved_poses(self.links, np.arange(count), identities(count), configuration[None])

        def moved(joint: Joint) -> Joint:
            motion, value = motions[0, self._link_of[joint.parent]], joint.value
            if joint.kind != "fixed":
                column, multiplier, offset = self._drives[joint.name]
                value = multiplier * configuration[column] + offset
            point, axis = transformed(motion, joint.point), motion[:3, :3] @ joint.axis
            return replace(joint, point=as_point(point), axis=as_point(axis), value=value)

        return tuple(map(moved, self.joints.values()))

    def joints_between(self, a: str, b: str) -> set[str]:
        """Return the free joints that drive the chain from one part to another."""
        names, chain = list(self.free), self._links_above(a) ^ self._links_above(b)
        return {names[self.links[link]["column"]] for link in chain}

    def _links_above(self, part: str) -> set[int]:
        links, link = set(), self.carriers.get(part, GROUND)
        while link != GROUND:
            links.add(link)
            link = int(self.links[link]["parent"])
        return links

    def _find_drives(self) -> dict[str, tuple[int, float, float]]:
        """Return each moving joint's column, multiplier and offset, through any chain of mimics."""
        drives = {name: (column, 1.0, 0.0) for column, name in enumerate(self.free)}
        for joint in _sorted(self.joints, "mimic", lambda joint: joint.mimic):
            if joint.mimic is None:
                continue
            if joint.mimic not in drives:
                raise ArgumentError(f"joint {joint.name!r} mimics {joint.mimic!r}, which is fixed")
            column, multiplier, offset = drives[joint.mimic]
            offset = joint.multiplier * offset + joint.offset
            drives[joint.name] = column, joint.multiplier * multiplier, offset
        return drives

    def _find_carriers(self, from_ground: Sequence[Joint]) -> dict[str, int]:
        """Return each part's link. A part that several joints of one chain name is on the last."""
        movers: dict[str, str] = {}
        for joint in from_ground:
            for part in joint.moves:
                if part in movers and not self._carries(movers[part], joint):
                    raise ArgumentError(
                        f"the part {part!r} is moved by two unrelated joints, {movers[part]!r} and "
                        f"{joint.name!r}; to chain them, make one the other's parent"
                    )
                movers[part] = joint.name
        return {part: self._link_of[mover] for part, mover in movers.items()}

    def _carries(self, ancestor: str, joint: Joint) -> bool:
        while joint.name != ancestor and joint.parent is not None:
            joint = self.joints[joint.parent]
        return joint.name == ancestor


def unknown_joint(name: object, names: Sequence[str]) -> str:
    """Say that no joint has this name, and which names there are."""
    if close := get_close_matches(str(name), names, n=1):
        return f"there is no joint named {name!r}; did you mean {close[0]!r}?"
    known = f"the joints are {', '.join(map(repr, names))}" if names else "the scene has no joints"
    return f"there is no joint named {name!r}; {known}"


def _by_name(joints: Collection[Joint]) -> dict[str, Joint]:
    named: dict[str, Joint] = {}
    for joint in joints:
        if joint.name in named:
            raise ArgumentError(f"the scene already has a joint named {joint.name!r}")
        named[joint.name] = joint
    return named


def _sorted(
    joints: Mapping[str, Joint], role: str, earlier: Callable[[Joint], str | None]
) -> list[Joint]:
    """Sort joints so that each comes after the one that it refers to as its `role`."""
    sorter = TopologicalSorter[str]()
    for name, joint in joints.items():
        if (other := earlier(joint)) is None:
            sorter.add(name)
        elif other in joints:
            sorter.add(name, other)
        else:
            cause = unknown_joint(other, [each for each in joints if each != name])
            raise NotFoundError(f"the {role} of joint {name!r}: {cause}")
    try:
        return [joints[name] for name in sorter.static_order()]
    except CycleError as error:
        loop = " -> ".join(map(repr, reversed(error.args[1])))
        raise ArgumentError(f"the joints form a loop through {role}: {loop}") from None
