"""The rule `open-boundary`."""

from collections.abc import Iterator

from meshclash.builtin.rules._declared import may_be_open
from meshclash.builtin.rules._wording import edge_finding, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class OpenBoundary:
    name = "open-boundary"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Edges with a face on one side only: holes and the borders of sheets."
    help = (
        "A surface with holes encloses no volume, so slicers, booleans and mass properties have to "
        "guess. It is normal in a model that is only drawn, and allowed in a 3MF support or "
        "surface. Edges are counted."
    )
    remedy = "Fill the holes, or give the sheet a thickness."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if not may_be_open(context) and len(edges := context.surface.open_edges):
            message = f"{how_many(len(edges), 'edge is', 'edges are')} open"
            yield edge_finding(context, edges, message)
