"""The rule `sliver-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._tessellation import skip_if_tessellated
from meshclash.builtin.rules._triangles import inverse_aspect
from meshclash.builtin.rules._wording import face_finding, how_many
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
        "In Blender, use Face > Beautify Faces, or Merge by Distance on the short edge. From a CAD "
        "tool, export with a maximum edge length."
    )
    options = (MAX_ASPECT,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface, limit = context.surface, context.option(MAX_ASPECT)
        ratios = inverse_aspect(surface.triangles)
        faces = np.flatnonzero((ratios * limit < 1) & ~surface.mesh.degenerate)
        if faults := face_faults(context, faces[np.argsort(ratios[faces], kind="stable")]):
            skip_if_tessellated(context)
            are = how_many(len(faults.items), "face is", "faces are")
            message = f"{are} over {limit:,g} times as long as wide"
            yield face_finding(context, faults, message, with_points=True)
