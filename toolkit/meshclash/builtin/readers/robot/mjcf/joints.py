"""MJCF's hinges and slides, and the equality constraints that make one joint mimic another."""

from dataclasses import replace

import numpy as np

from meshclash import Joint
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element
from meshclash.builtin.readers.robot.attributes import (
    choice,
    direction,
    invalid,
    number,
    numbers,
    required,
    vector,
)
from meshclash.builtin.readers.robot.mjcf.document import Document
from meshclash.builtin.readers.robot.mjcf.poses import Angles
from meshclash.plugins import ReadContext, pluralize

_IDENTITY = (0.0, 1.0, 0.0, 0.0, 0.0)  # the default coefficients of a joint equality


def type_of(element: Element) -> str:
    if element.tag == "freejoint":
        return "free"
    return choice(element, "type", ("hinge", "slide", "ball", "free"))


def moving_joint(element: Element, frame: Floats, parent: str | None, angles: Angles) -> Joint:
    """Read a hinge or a slide. The document draws its body with the joint at the value `ref`."""
    turns = type_of(element) == "hinge"
    unit = angles.unit if turns else 1.0
    lower, upper = vector(element, "range", (0, 0)) * unit
    limited = choice(element, "limited", ("auto", "true", "false"))
    is_limited = limited == "true" or (limited == "auto" and bool(lower or upper))
    if is_limited and lower >= upper:
        raise invalid(element, "is limited, but its range does not go from less to more")
    return Joint(
        element.get("name"),
        ("revolute" if is_limited else "continuous") if turns else "prismatic",
        point=frame[:3, :3] @ vector(element, "pos", (0, 0, 0)) + frame[:3, 3],
        axis=frame[:3, :3] @ direction(element, "axis", vector(element, "axis", (0, 0, 1))),
        lower=lower if is_limited else None,
        upper=upper if is_limited else None,
        value=number(element, "ref", 0) * unit,
        parent=parent,
    )


def apply_equalities(context: ReadContext, document: Document, joints: dict[str, Joint]) -> None:
    """Turn linear couplings of two joints into mimics. Note the constraints that remain."""
    remaining = []
    for element in map(document.with_defaults, document.root.iterfind("equality/*")):
        if choice(element, "active", ("true", "false")) == "false":
            continue
        if element.tag == "joint" and (mimic := _mimic(element, joints)):
            joints[mimic.name] = mimic
        else:
            remaining.append(element.tag)
    if remaining:
        context.note(
            f"it has {pluralize(len(remaining), 'equality constraint')} that meshclash does not "
            f"enforce ({', '.join(sorted(set(remaining)))}), so each joint moves on its own"
        )


def _mimic(equality: Element, joints: dict[str, Joint]) -> Joint | None:
    """Solve y - y0 = a0 + a1 (x - x0) for the first joint, unless it is bound already."""
    names = required(equality, "joint1"), equality.get("joint2")
    if unknown := [name for name in names if name and name not in joints]:
        raise invalid(equality, f"names {unknown[0]!r}, which is no hinge or slide")
    given = list(numbers(equality, "polycoef", range(1, 6))) if equality.get("polycoef") else []
    constant, slope, *higher = given + list(_IDENTITY[len(given) :])
    if not names[1] or np.any(higher):
        return None
    follower, leader = joints[names[0]], joints[names[1]]
    source = leader
    while source.mimic:
        source = joints[source.mimic]
    if follower.mimic or source is follower:
        return None
    offset = follower.value + constant - slope * leader.value
    return replace(follower, mimic=leader.name, multiplier=slope, offset=offset)
