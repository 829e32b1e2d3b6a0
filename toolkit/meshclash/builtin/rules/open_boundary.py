"""The rule `open-boundary`."""

from collections.abc import Iterator

from meshclash.builtin.rules._declared import may_be_open
from meshclash.builtin.rules._faults import edge_faults
from meshclash.builtin.rules._loops import Loops
from meshclash.builtin.rules._tessellation import allowance, excuse, is_tessellated
from meshclash.builtin.rules._triangles import lengths
from meshclash.builtin.rules._wording import across, edge_finding, how_many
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
    remedy = (
        "`meshclash fix` fills small holes. In Blender, use Mesh > Clean Up > Fill Holes, or a "
        "Solidify modifier for a sheet. In Fusion, use Patch and Stitch, or Thicken."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if may_be_open(context) or not len(edges := context.surface.open_edges):
            return
        if is_tessellated(context):
            loops = Loops.of(context.surface)
            widths = 2 * lengths(loops.area_vector) / loops.perimeter
            is_crack = (widths <= allowance(context))[loops.of_edge]
            if count := int(is_crack.sum()):
                message = f"{how_many(count, 'edge is', 'edges are')} open along narrow cracks"
                yield excuse(context, message, count, edges[is_crack] // 3)
            edges = edges[~is_crack]
        if faults := edge_faults(context, edges):
            are = how_many(len(faults.items), "edge is", "edges are")
            openings = how_many(len(faults.sizes), "opening", "openings")
            message = f"{are} open, around {openings} {across(context, faults)}"
            yield edge_finding(context, faults, message)
