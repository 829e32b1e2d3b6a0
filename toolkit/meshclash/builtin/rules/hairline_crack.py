"""The rule `hairline-crack`."""

from collections.abc import Iterator

import numpy as np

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
        "open edges that the weld closed are counted."
    )
    remedy = "Merge the vertices by distance, or export to a format that shares them, such as 3MF."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if context.settings.weld_tolerance == 0:
            raise Skipped("the weld tolerance is 0")
        surface = context.surface
        if len(edges := surface.cracks):
            width = surface.crack_width * np.linalg.norm(context.part.pose[:3, :3], 2)
            apart = context.format_length(float(width))
            closes = how_many(len(edges), "open edge closes", "open edges close")
            message = f"{closes} when vertices up to {apart} apart are welded"
            yield edge_finding(context, edges, message)
