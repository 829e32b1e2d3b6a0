"""The rule `sliver-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._triangles import inverse_aspect
from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

MAX_ASPECT = Option("max_aspect", 500.0, "The longest side over the height on it.", minimum=1)


class SliverFace:
    name = "sliver-face"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Faces that are very long for their width."
    help = (
        "A sliver's normal is at the mercy of rounding, which shows as specks in shading and as "
        "bumps and snags in physics. Faces of exactly no area are left to degenerate-face."
    )
    remedy = (
        "Collapse the short edge or flip the long one, or tessellate with a limit on edge length."
    )
    options = (MAX_ASPECT,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface, limit = context.surface, context.option(MAX_ASPECT)
        ratios = inverse_aspect(surface.triangles)
        faces = np.flatnonzero((ratios * limit < 1) & ~surface.mesh.degenerate)
        if len(faces):
            faces = faces[np.argsort(ratios[faces], kind="stable")]
            are = how_many(len(faces), "face is", "faces are")
            yield context.finding(
                f"{are} over {limit:,g} times as long as wide",
                count=len(faces),
                faces=surface.face_index[faces],
                points=surface.triangles[faces].mean(axis=1),
            )
