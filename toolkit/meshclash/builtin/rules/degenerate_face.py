"""The rule `degenerate-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._tessellation import skip_if_tessellated
from meshclash.builtin.rules._wording import face_finding, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class DegenerateFace:
    name = "degenerate-face"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Faces of exactly zero area."
    help = (
        "A face whose corners coincide or lie on one line has no normal, which turns into NaNs in "
        "shading, physics and mesh processing."
    )
    remedy = (
        "Run `meshclash fix`, or in Blender use Mesh > Clean Up > Degenerate Dissolve. From a CAD "
        "tool, export STEP or 3MF instead."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if faults := face_faults(context, np.flatnonzero(context.surface.mesh.degenerate)):
            skip_if_tessellated(context)
            have = how_many(len(faults.items), "face has", "faces have")
            yield face_finding(context, faults, f"{have} no area", with_points=True)
