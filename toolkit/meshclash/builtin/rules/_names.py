"""Game engines' naming conventions for colliders and levels of detail."""

import re

import meshclash as mc
from meshclash.plugins import Option, RuleContext

_COLLIDER = "^(UCX|UBX|USP|UCP)_"  # Unreal's prefixes for a hull, a box, a sphere and a capsule

COLLIDERS = Option(
    "pattern",
    _COLLIDER,
    "A regular expression for the prefix or suffix that marks a part as a collider.",
    regex=True,
)
STAND_INS = Option(
    "ignore",
    f"{_COLLIDER}|_LOD[1-9]",
    "A regular expression for parts to leave out, such as colliders and levels of detail.",
    regex=True,
)


def real_parts(context: RuleContext) -> list["mc.Part"]:
    """Return the parts that have faces, less the colliders and the lower levels of detail."""
    return [
        part
        for part in context.parts
        if len(context.surface_of(part).faces)
        and not (context.option(STAND_INS, part) and _matches(context, STAND_INS, part))
    ]


def colliders(context: RuleContext) -> list["mc.Part"]:
    return [
        part
        for part in context.parts
        if _matches(context, COLLIDERS, part) and len(context.surface_of(part).faces)
    ]


def _matches(context: RuleContext, pattern: Option[str], part: "mc.Part") -> bool:
    return re.search(context.option(pattern, part), part.name) is not None
