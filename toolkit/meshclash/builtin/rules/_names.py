"""Game engines' naming conventions for colliders and levels of detail."""

import contextlib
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
    "A regular expression or a pattern for parts to leave out, such as colliders and levels of "
    "detail.",
    regex=True,
    parts=True,
)


def real_parts(context: RuleContext) -> list["mc.Part"]:
    """Return the parts that have faces, less the colliders and the lower levels of detail."""
    patterns = {part.name: context.option(STAND_INS, part) for part in context.parts}
    ignored = {text: _selected(context.scene, text) for text in set(patterns.values())}
    return [
        part
        for part in context.parts
        if part.name not in ignored[patterns[part.name]] and len(context.surface_of(part).faces)
    ]


def _selected(scene: "mc.Scene", text: str) -> set[str]:
    """Return the parts that `text` selects as a pattern, or as a regular expression for names."""
    if not text:
        return set()
    names = set(scene.select(text))
    with contextlib.suppress(re.error):  # A pattern such as "*_nut" is no regular expression.
        search = re.compile(text).search
        names |= {
            p.name for p in scene if search(p.name) or search(p.metadata.get("body_of", p.name))
        }
    return names


def colliders(context: RuleContext) -> list["mc.Part"]:
    return [
        part
        for part in context.parts
        if _matches(context, COLLIDERS, part) and len(context.surface_of(part).faces)
    ]


def _matches(context: RuleContext, pattern: Option[str], part: "mc.Part") -> bool:
    return re.search(context.option(pattern, part), part.name) is not None
