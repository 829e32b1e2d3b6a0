"""The rule `floating-debris`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import piece_faults
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._wording import across, how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

MAX_SIZE = Option(
    "max_size", 0.05, "The diagonal of debris, as a share of the largest piece's.", maximum=1
)

# If small pieces make up more than this share of the area, they are the model itself, like the
# leaves of a plant. The value is a heuristic.
_MAX_AREA = 0.2


class FloatingDebris:
    name = "floating-debris"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Tiny pieces that hang in the air, away from the rest."
    help = (
        "Leftovers of scanning and modelling enlarge the bounds, print as crumbs and snag in "
        "physics. A small piece that rests on or in the rest, such as a rivet, is not debris. "
        "Pieces are counted."
    )
    remedy = (
        "Delete the pieces, or attach them. In Blender, select the main piece with Select Linked, "
        "invert the selection and delete. In SolidWorks, use Delete/Keep Body."
    )
    options = (MAX_SIZE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        pieces = surface.components
        sizes = pieces.diagonal
        small = sizes < context.option(MAX_SIZE) * sizes.max(initial=0)
        if not small.any():
            return
        if pieces.area[small].sum() > _MAX_AREA * pieces.area.sum():
            raise Skipped("much of the mesh is made of small pieces")
        large = ~small[pieces.of_face]
        rest = surface.subset(surface.distinct[large[surface.distinct]])
        middles = (pieces.low + pieces.high) / 2
        floating = small.copy()
        floating[small] = rest.closest_point(middles[small]).distance > sizes[small]
        floating[floating] = ~solid_mesh(surface, large).contains(middles[floating])
        if faults := piece_faults(context, pieces.of_face, floating):
            floats = how_many(len(faults.sizes), "tiny piece floats", "tiny pieces float")
            of_face = pieces.of_face[faults.items]
            yield context.finding(
                f"{floats} apart from the rest, {across(context, faults)}",
                count=len(faults.sizes),
                size=faults.size,
                faces=surface.face_index[faults.items],
                points=middles[of_face[np.diff(of_face, prepend=-1) != 0]],
            )
