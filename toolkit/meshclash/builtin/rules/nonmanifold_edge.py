"""The rule `nonmanifold-edge`."""

from collections.abc import Iterator

from meshclash.builtin.rules._declared import has_indexed_edges, indexed_surface
from meshclash.builtin.rules._wording import edge_finding, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class NonmanifoldEdge:
    name = "nonmanifold-edge"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Edges shared by three faces or more."
    help = (
        "At such an edge it is unclear which faces are neighbours and which side is inside. It "
        "comes from inner walls, from solids that meet along an edge, and from duplicate faces. In "
        "a 3MF file, faces share an edge only if they share its vertices' indices."
    )
    remedy = "Delete the inner faces, or move the solids apart or into each other and unite them."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        edges = context.surface.nonmanifold_edges
        if len(edges) and has_indexed_edges(context):
            edges = indexed_surface(context).nonmanifold_edges
        if len(edges):
            message = f"{how_many(len(edges), 'edge has', 'edges have')} more than two faces"
            yield edge_finding(context, edges, message)
