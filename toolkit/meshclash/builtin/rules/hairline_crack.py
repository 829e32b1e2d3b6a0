"""The rule `hairline-crack`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import Faults
from meshclash.builtin.rules._tessellation import skip_if_tessellated
from meshclash.builtin.rules._wording import edge_finding, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity, Skipped


class HairlineCrack:
    name = "hairline-crack"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Seams that are open only by a rounding error."
    help = (
        "CAD programs often write a shared vertex twice, with different last digits. The surface "
        "looks closed, but a program that matches vertices exactly sees holes and overlaps. The "
        "other rules see the surface with these seams welded, so the fault is reported once. The "
        "open edges that the weld closed are counted. The size is the width of the widest crack."
    )
    remedy = (
        "Run `meshclash fix`, or in Blender use Mesh > Clean Up > Merge by Distance. From a CAD "
        "tool, export a format that shares vertices, such as 3MF."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if context.settings.weld_tolerance == 0:
            raise Skipped("the weld tolerance is 0")
        surface = context.surface
        if len(edges := surface.cracks):
            skip_if_tessellated(context)
            width = surface.crack_width * float(np.linalg.norm(context.largest.pose[:3, :3], 2))
            apart = context.format_length(width)
            closes = how_many(len(edges), "open edge closes", "open edges close")
            message = f"{closes} when vertices up to {apart} apart are welded"
            yield edge_finding(context, Faults(edges, np.array([width])), message)
