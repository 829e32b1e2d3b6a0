"""The rule `self-intersection`."""

from collections.abc import Iterator
from typing import cast, get_args

import numpy as np

from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

TOUCHING = Option(
    "touching",
    "warning",
    "The highest severity for faces that only touch.",
    choices=get_args(Severity),
)

_VERBS = {
    "crossing": ("crosses", "cross"),
    "overlapping": ("overlaps in a plane", "overlap in a plane"),
    "touching": ("only touches", "only touch"),
}
_TOUCHING_REMEDY = (
    "Split the faces where they touch so that they share vertices, or pull them apart."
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
        "each kind in a finding of its own."
    )
    remedy = "Unite the overlapping shells with a boolean, or pull the faces apart."
    options = (TOUCHING,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        contacts = surface.distinct_mesh.self_contacts(limit=context.settings.max_counted)
        if not len(contacts):
            return
        copies = np.bincount(
            surface.first_copy
        )  # a duplicate intersects all that its original does
        for kind, (one, many) in _VERBS.items():
            chosen = np.flatnonzero(contacts.kinds == kind)
            if not len(chosen):
                continue
            pairs = surface.distinct[contacts.pairs[chosen]]
            count = int(copies[pairs].prod(axis=1).sum())
            involved = np.flatnonzero(np.isin(surface.first_copy, pairs, kind="table"))
            message = how_many(count, f"pair of faces {one}", f"pairs of faces {many}")
            touching = kind == "touching"
            yield context.finding(
                message if contacts.complete else f"at least {message}",
                count=count,
                complete=contacts.complete,
                kind=kind,
                faces=surface.face_index[np.append(pairs, involved)],
                points=contacts.points[chosen],
                at_most=cast(Severity, context.option(TOUCHING)) if touching else "error",
                remedy=_TOUCHING_REMEDY if touching else None,
            )
