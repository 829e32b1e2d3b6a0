"""Turn the flags of `meshclash motion` into a path of joints."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshclash.cli.posing import blaming, named_joints
from meshclash.errors import ArgumentError
from meshclash.files.joint_values import beyond_limits, parse_joint_value
from meshclash.files.units import format_length, parse_length, unit_in, with_shared_unit
from meshclash.motion.joint import Joint, JointKind
from meshclash.scene.names import unused_names
from meshclash.scene.note import Note
from meshclash.scene.scene import Scene
from meshclash.validation.motion.joint_path import JointPath
from meshclash.validation.motion.waypoints import read_waypoints

_FAR = 10  # An axis this many diagonals from the model was probably given in another unit.


class NewJoint(NamedTuple):
    """A joint that `--hinge` or `--slide` gives on the spot."""

    name: str  # "hinge" or "slide"
    parts: Sequence[str]
    point: Sequence[str] | None  # a slide needs none
    axis: Sequence[float]
    range: str


def path_of_flags(
    scene: Scene, joints: Sequence[str], new: NewJoint | None, file: str | None
) -> JointPath:
    """Return the path. Its scene has the new joint, and notes of any values beyond limits."""
    scene = scene.copy()
    whole = [f"{flag}=" if "=" not in flag or flag in scene.joints else flag for flag in joints]
    ranges = {}
    for joint, text in named_joints(scene, whole, "NAME=FROM:TO"):
        with blaming(f"--joint {joint.name}"):
            ranges[joint.name] = _parse_range(text, joint, scene)
    if new:
        with blaming(f"--{new.name}"):
            scene.add_joint(joint := _make_joint(new, scene))
        with blaming("--range"):
            if ":" not in new.range:
                raise ArgumentError(f"it takes FROM:TO, as in 0:120deg, not {new.range!r}")
            ranges[joint.name] = _parse_range(new.range, joint, scene)
    moving = [name for name, (start, end) in ranges.items() if start != end]
    if file is None:
        if not moving:
            raise ArgumentError("nothing moves; give a range with two ends, as in 0:90deg")
        columns = [ranges.get(name, (j.value, j.value)) for name, j in scene.joints.items()]
        path = JointPath(scene, np.column_stack(columns), can_be_posed=not new)
    elif moving:
        raise ArgumentError(f"with --path, --joint holds a joint at one value: {moving[0]}=VALUE")
    else:
        path = read_waypoints(file, scene, {name: start for name, (start, _) in ranges.items()})
    for joint, values in zip(scene.joints.values(), path.waypoints.T):
        if fault := beyond_limits(joint, (values.min(), values.max()), scene):
            path.scene.notes += (Note(file or "--joint", fault),)
    return path


def _parse_range(text: str, joint: Joint, scene: Scene) -> tuple[float, float]:
    """Convert FROM:TO, one value, or "" for the whole range. One unit serves for both ends."""
    if not text:
        if joint.kind == "continuous":
            return 0.0, 2 * math.pi
        if math.isinf(joint.upper - joint.lower):
            raise ArgumentError("the joint has no limits, so it needs a range: NAME=FROM:TO")
        return joint.lower, joint.upper
    if len(ends := text.split(":")) > 2:
        raise ArgumentError(f"a range is FROM:TO, not {text!r}")
    values = [parse_joint_value(end, joint, scene) for end in with_shared_unit(ends)]
    return values[0], values[-1]


def _make_joint(new: NewJoint, scene: Scene) -> Joint:
    """Make the joint. If others move its parts already, the last of them carries it."""
    texts = with_shared_unit(new.point or ("0", "0", "0"))
    point = [parse_length(text, scene.units) for text in texts]
    (name,) = unused_names([new.name], scene.all_joints)
    kind: JointKind = "revolute" if new.name == "hinge" else "prismatic"
    joint = Joint(name, kind, moves=new.parts, point=point, axis=new.axis)
    if joint.turns and not any(map(unit_in, texts)):
        _require_axis_nearby(joint, scene)
    moved = {name for pattern in new.parts for name in scene.select(pattern)}
    movers = [other for other in scene.all_joints.values() if moved.intersection(other.moves)]
    last = (each.name for each in movers if all(other.parent != each.name for other in movers))
    return replace(joint, parent=next(last, None))


def _require_axis_nearby(joint: Joint, scene: Scene) -> None:
    """Refuse millimetres that were typed for a scene in metres: the part would swing clear."""
    low, high = scene.bounds
    distance = math.hypot(*np.cross((low + high) / 2 - joint.point, joint.axis))
    if scene.units and distance > _FAR * math.dist(low, high):
        shown = scene.display_units if scene.display_units != scene.units else "mm"
        raise ArgumentError(
            f"its axis is {format_length(distance, scene.units)} from the model, because bare "
            f"numbers are in {scene.units}; give --point a unit, as in 10{shown} 0 25{shown}, "
            f"or add --units {shown}"
        )
