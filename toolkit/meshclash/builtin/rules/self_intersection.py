"""The rule `self-intersection`."""

from collections.abc import Iterator
from itertools import product
from typing import cast, get_args

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.builtin._arrays import Ints
from meshclash.builtin.rules._declared import is_union
from meshclash.builtin.rules._faults import Faults, connected, measured
from meshclash.builtin.rules._tessellation import (
    excuse,
    is_tessellated,
    unexplained_lines,
)
from meshclash.builtin.rules._wording import how_many, in_places
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

TOUCHING = Option(
    "touching",
    "warning",
    "The highest severity for faces that only touch.",
    choices=get_args(Severity),
)
SHELLS = Option(
    "shells",
    "error",
    "The highest severity for separate shells that overlap, as in a prop built of pieces.",
    choices=get_args(Severity),
)

_VERBS = {
    "crossing": ("crosses", "cross"),
    "overlapping": ("overlaps in a plane", "overlap in a plane"),
    "touching": ("only touches", "only touch"),
}
_TOUCHING_REMEDY = (
    "Split the faces where they touch so that they share vertices, or pull them apart. In Blender, "
    "Face > Intersect (Knife) splits them."
)
_SHELLS_REMEDY = (
    "If the model must be one solid, unite the shells: in Blender with Face > Intersect (Boolean), "
    "Union and Self Intersection; in Fusion or SolidWorks with Combine. If it is only drawn, use "
    "the profile `game`."
)


class SelfIntersection:
    name = "self-intersection"
    version = 1
    severity: Severity = "error"
    scope: Scope = "mesh"
    summary = "Faces of one mesh that cross, overlap in a plane, or touch."
    help = (
        "Where a surface passes through itself it has no clear inside, so booleans, slicers and "
        "volume meshers fail or guess. Faces that meet only in a vertex or an edge that they share "
        "are neighbours, and do not count. Every verdict is exact. Pairs of faces are counted, "
        "each kind in a finding of its own. Separate shells that overlap, which is how props are "
        "built, get findings apart from a shell that meets itself. The size is that of the longest "
        "line of intersection."
    )
    remedy = (
        "Pull the folded faces apart. In Blender, use Vertex > Smooth Vertices there, or a Remesh "
        "modifier. In a CAD tool, look for a fillet, sweep or offset that is tighter than its "
        "curve allows."
    )
    options = (TOUCHING, SHELLS)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        contacts = surface.distinct_mesh.self_contacts(limit=context.settings.max_counted)
        if not len(contacts):
            return
        pairs = surface.distinct[contacts.pairs]
        line = _lines(surface, pairs)
        is_fault = np.ones(len(pairs), bool)
        if is_tessellated(context):
            is_fault = np.isin(line, unexplained_lines(context, pairs, line))
            if count := int((~is_fault).sum()):
                meet = how_many(count, "pair of faces meets", "pairs of faces meet")
                message = f"{meet} where bodies touch or a curved wall is very thin"
                yield excuse(context, message, count, pairs[~is_fault])
        is_between = np.not_equal(*surface.shells.of_face[pairs].T)
        for kind, between in product(_VERBS, (False, True)):
            rows = np.flatnonzero(is_fault & (contacts.kinds == kind) & (is_between == between))
            if faults := measured(context, rows, line[rows], contacts.segments[rows]):
                yield _finding(context, contacts, faults, kind, between)


def _lines(surface: "plugins.Surface", pairs: Ints) -> Ints:
    """Label the pairs by their line of intersection.

    A line runs on from one pair to another if one face stays and the other two share a vertex.
    """
    keys = (
        pairs[:, :, None].astype(np.int64) * len(surface.vertices) + surface.faces[pairs[:, ::-1]]
    )
    return connected(keys.reshape(-1, 6))


def _finding(
    context: RuleContext, contacts: "mc.Contacts", faults: Faults, kind: str, between: bool
) -> Finding:
    surface = context.surface
    pairs = surface.distinct[contacts.pairs[faults.items]]
    copies = np.bincount(surface.first_copy)  # A duplicate intersects all that its original does.
    count = int(copies[pairs].prod(axis=1).sum())
    involved = np.flatnonzero(np.isin(surface.first_copy, pairs, kind="table"))
    one, many = _VERBS[kind]
    meet = how_many(count, f"pair of faces {one}", f"pairs of faces {many}")
    where = "between separate shells" if between else "within one shell"
    limits = [TOUCHING] * (kind == "touching") + [SHELLS] * between
    severities = [cast(Severity, context.option(limit)) for limit in limits]
    if between and is_union(context):
        severities.append("note")
    return context.finding(
        f"{'' if contacts.complete else 'at least '}{meet} {where}, {in_places(context, faults)}",
        count=count,
        size=faults.size,
        complete=contacts.complete,
        kind=kind,
        subkind="shells" if between else "",
        faces=surface.face_index[np.append(pairs, involved)],
        points=contacts.points[faults.items],
        at_most=max(severities, key=get_args(Severity).index, default="error"),
        remedy=_TOUCHING_REMEDY if kind == "touching" else _SHELLS_REMEDY if between else None,
    )
