"""The rule `inconsistent-winding`."""

from collections.abc import Iterator

from meshclash.builtin.rules._wording import edge_finding, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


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
    remedy = "Recalculate the normals so that all faces look outward."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if len(edges := context.surface.inconsistent_edges):
            message = (
                f"{how_many(len(edges), 'edge joins', 'edges join')} faces of opposite winding"
            )
            yield edge_finding(context, edges, message)
