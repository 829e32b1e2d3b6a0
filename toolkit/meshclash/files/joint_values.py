"""Joints' values as people write them, and the notes on values beyond a joint's limits."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from meshclash.files.units import format_joint_value, parse_angle, parse_length

if TYPE_CHECKING:
    from meshclash.motion.joint import Joint
    from meshclash.scene.scene import Scene

# A limit is often written with few digits, so 180deg counts as being within 3.14159.
_LIMIT_ROUNDING = 1e-5


def free_joint(scene: Scene, name: str) -> Joint:
    """Return the joint with this name. Refuse one that is unknown, fixed or a mimic."""
    return scene._articulation.configurations.free_joint(name)


def parse_joint_value(text: str, joint: Joint, scene: Scene) -> float:
    """Convert "90deg" or "5mm". A bare number is in radians, or in the scene's unit."""
    return parse_angle(text) if joint.turns else parse_length(text, scene.units)


def beyond_limits(joint: Joint, values: Iterable[float], scene: Scene) -> str | None:
    """Return a sentence about the value that is furthest beyond a joint's limits, if any is."""

    def excess(value: float) -> float:
        return max(joint.lower - value, value - joint.upper) - _LIMIT_ROUNDING * abs(value)

    def shown(value: float) -> str:
        return format_joint_value(value, joint.turns, scene.units, scene.display_units)

    if excess(worst := max(values, key=excess)) <= 0:
        return None
    side, limit = ("upper", joint.upper) if worst > joint.upper else ("lower", joint.lower)
    hint = "; a bare number is in radians" if joint.turns and abs(worst) > 2 * math.pi else ""
    fault = f"joint {joint.name!r} is at {shown(worst)}, beyond its {side} limit of {shown(limit)}"
    return f"{fault}, and is checked there{hint}"
