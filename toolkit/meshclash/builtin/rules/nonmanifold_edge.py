"""The rule `nonmanifold-edge`."""

from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Bools, Ints
from meshclash.builtin.rules._declared import has_indexed_edges, indexed_surface
from meshclash.builtin.rules._faults import edge_faults
from meshclash.builtin.rules._tessellation import excuse, is_tessellated
from meshclash.builtin.rules._wording import edge_finding, how_many, in_places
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
    remedy = (
        "Delete the inner faces, or unite the solids. In Blender, Select > Select All by Trait > "
        "Interior Faces finds them. In Fusion or SolidWorks, Combine the bodies."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        edges = context.surface.nonmanifold_edges
        if len(edges) and has_indexed_edges(context):
            edges = indexed_surface(context).nonmanifold_edges
        if len(edges) and is_tessellated(context):
            is_shared = _are_between_solids(context.surface, edges)
            if count := int(is_shared.sum()):
                message = f"bodies that touch share {how_many(count, 'edge', 'edges')}"
                yield excuse(context, message, count, context.surface.faces_on(edges[is_shared]))
            edges = edges[~is_shared]
        if faults := edge_faults(context, edges):
            have = how_many(len(faults.items), "edge has", "edges have")
            message = f"{have} more than two faces, {in_places(context, faults)}"
            yield edge_finding(context, faults, message)


def _are_between_solids(surface: "plugins.Surface", edges: Ints) -> Bools:
    """Mark the edges along which as many faces run one way as the other, as closed solids do."""
    base = len(surface.vertices)
    start, end = surface.faces.astype(np.int64), np.roll(surface.faces, -1, axis=1)
    keys = np.sort((start * base + end).ravel())
    ends = surface.endpoints(edges).astype(np.int64)
    both_ways = ends * base + ends[:, ::-1]
    uses = np.searchsorted(keys, both_ways, "right") - np.searchsorted(keys, both_ways, "left")
    is_balanced: Bools = uses[:, 0] == uses[:, 1]
    return is_balanced
