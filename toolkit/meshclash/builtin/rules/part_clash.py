"""The rule `part-clash`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast, get_args

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.builtin.rules._names import STAND_INS, real_parts
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

TOLERANCE = Option(
    "tolerance",
    "0",
    "The depth of overlap that counts as touching. 0 means 1e-5 of the smaller part.",
    length=True,
)
CLEARANCE = Option("clearance", "0", 'The gap that parts must keep, such as "0.2mm".', length=True)
FACETED = Option(
    "faceted",
    "note",
    "The highest severity for an overlap no deeper than the facets of its round surfaces.",
    choices=get_args(Severity),
)

_MESSAGES = {
    "duplicate": "{a!r} and {b!r} are the same surface in the same place",
    "enclosed": "one of {a!r} and {b!r} lies inside the other",
    "overlapping": "{a!r} and {b!r} overlap by {depth}",
    "near": "{a!r} and {b!r} are only {gap} apart",
    "undecided": "{a!r} and {b!r} cannot be judged",
}


class PartClash:
    name = "part-clash"
    version = 2
    severity: Severity = "error"
    scope: Scope = "scene"
    enabled_by_default = False
    splits = True
    summary = "Parts that overlap, enclose or duplicate each other."
    help = (
        "Such parts cannot be assembled, print as one lump, and fly apart in a simulation's first "
        "step. Parts that only touch are fine. The bodies of a part count as parts, unless "
        "--no-split is given. `meshclash collide` lists the same clashes."
    )
    remedy = (
        "Move or resize one of the parts, or delete the copy. Interference Detection in SolidWorks "
        "and Inspect > Interference in Fusion show the overlap. In Blender, a Boolean modifier set "
        "to Difference cuts it away."
    )
    options = (TOLERANCE, CLEARANCE, FACETED, STAND_INS)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surfaces = {part: context.surface_of(part) for part in real_parts(context)}
        meshes = {surface: _without_copies(surface) for surface in set(surfaces.values())}
        parts = [replace(part, mesh=meshes[surface]) for part, surface in surfaces.items()]
        if len(parts) < 2:
            raise Skipped("the model has only one part")
        scene = context.scene.with_parts(parts)
        tolerance, clearance = context.length(TOLERANCE) or None, context.length(CLEARANCE)
        for clash in scene.clashes(tolerance=tolerance, clearance=clearance):
            if not clash.passes:
                yield _finding(context, clash)


def _without_copies(surface: "plugins.Surface") -> "mc.Mesh":
    """Keep one copy of a face in each direction. Many copies make the search quadratic."""
    if len(surface.distinct) == len(surface.faces):
        return surface.mesh
    falls = (surface.faces < np.roll(surface.faces, 1, axis=1)).sum(axis=1)  # 1 or 2, by winding
    keys = 4 * surface.first_copy.astype(np.int64) + falls
    return surface.subset(np.sort(np.unique(keys, return_index=True)[1]))


def _size(context: RuleContext, clash: "mc.Clash", kind: str) -> float | None:
    """Return an overlap's depth, what a gap lacks, or the diagonal of a buried or copied part."""
    if kind == "undecided":
        return None
    if kind == "near":
        return max(context.length(CLEARANCE) - clash.gap, 0.0)
    if kind == "overlapping":
        return clash.depth
    return min(context.diagonal(context.scene[name]) for name in (clash.a, clash.b))


def _finding(context: RuleContext, clash: "mc.Clash") -> Finding:
    kind = "undecided" if clash.caveat and clash.kind in ("touching", "near") else clash.kind
    depth, gap = context.format_length(clash.depth), context.format_length(clash.gap)
    message = _MESSAGES[kind].format(a=clash.a, b=clash.b, depth=depth, gap=gap)
    if clash.caveat:
        message += f". {clash.caveat.removesuffix('.')}"
    elif clash.faceted:
        message += ", no more than the facets of an exact fit would"
    return context.finding(
        message,
        kind=kind,
        size=_size(context, clash, kind),
        points=clash.point,
        at_most=cast(Severity, context.option(FACETED)) if clash.faceted else "error",
        remedy="" if kind == "undecided" else None,
        part=context.scene[clash.a],
        other=context.scene[clash.b],
    )
