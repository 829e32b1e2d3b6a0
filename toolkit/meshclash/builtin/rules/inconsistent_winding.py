"""The rule `inconsistent-winding`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from meshclash.builtin._arrays import Ints
from meshclash.builtin.rules._faults import edge_faults
from meshclash.builtin.rules._triangles import SAMPLES, normalised, reliable_normals
from meshclash.builtin.rules._views import look_at, up_vector
from meshclash.builtin.rules._wording import edge_finding, how_many, in_places
from meshclash.editor import transformed
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

UNSEEN = Option(
    "unseen",
    "error",
    "The highest severity in an open shell, if no camera outside sees a back at those edges.",
    choices=get_args(Severity),
)

_ON_GROUND = 1e-3  # A point this share of the part's diagonal above its lowest is on the ground.


class InconsistentWinding:
    name = "inconsistent-winding"
    version = 1
    severity: Severity = "error"
    scope: Scope = "mesh"
    summary = "Neighbouring faces that disagree on which side is out."
    help = (
        "A flipped face vanishes under back-face culling, is lit from behind, and makes volumes "
        "and inside tests wrong. The edges between flipped faces and the rest are counted."
    )
    remedy = (
        "Run `meshclash fix`, or in Blender use Mesh > Normals > Recalculate Outside. In Fusion, "
        "use Reverse Normal on the faces."
    )
    options = (UNSEEN,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if faults := edge_faults(context, context.surface.inconsistent_edges):
            join = how_many(len(faults.items), "edge joins", "edges join")
            message = f"{join} faces of opposite winding, {in_places(context, faults)}"
            at_most = cast(Severity, context.option(UNSEEN))
            if at_most == "error" or _may_show(context, faults.items):
                yield edge_finding(context, faults, message)
            else:
                message += ", where no back of a face shows"
                yield edge_finding(context, faults, message, at_most=at_most)


def _may_show(context: RuleContext, edges: Ints) -> bool:
    """Return whether an edge is in a shell without openings, or a back at one can be seen.

    Nobody sees the underside of a face that lies on the ground.
    """
    surface = context.surface
    faces, shell = np.unique(surface.faces_on(edges)), surface.shells.of_face
    if not np.isin(shell[faces], shell[surface.open_edges // 3]).all():
        return True
    triangles = surface.triangles[faces]
    samples = (SAMPLES @ triangles).reshape(-1, 3)
    backs = -reliable_normals(triangles).repeat(len(SAMPLES), axis=0)
    samples, backs = samples[backs.any(axis=1)], backs[backs.any(axis=1)]
    up = up_vector(context.scene)
    for part in context.parts:
        alone = context.scene.with_parts([replace(part, mesh=surface.distinct_mesh, visible=True)])
        points = transformed(part.pose, samples)
        outward = normalised(backs @ np.linalg.inv(part.pose[:3, :3]))
        is_raised = (points - alone.bounds[0]) @ up > _ON_GROUND * context.diagonal(part)
        if look_at(alone, points, outward, is_raised).on_a_back.any():
            return True
    return False
