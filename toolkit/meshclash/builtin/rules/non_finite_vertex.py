"""The rule `non-finite-vertex`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class NonFiniteVertex:
    name = "non-finite-vertex"
    version = 1
    severity: Severity = "error"
    scope: Scope = "mesh"
    has_sizes = False
    summary = "Vertices with a coordinate that is NaN or infinite."
    help = (
        "One such vertex spoils bounds, physics and culling for the whole mesh. Coordinates past "
        "1e90, on which arithmetic overflows, count too. The other rules look at the remaining "
        "faces."
    )
    remedy = (
        "Delete the vertices, and look for a division by zero in the modifier or script that made "
        "them. In Blender, `mesh.validate()` in the Python console resets them."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface, mesh = context.surface, context.mesh
        if count := len(surface.non_finite_vertices):
            faces = np.delete(np.arange(len(mesh.faces)), surface.face_index)
            corners = np.setdiff1d(mesh.faces[faces], surface.non_finite_vertices)
            yield context.finding(
                f"{how_many(count, 'vertex is', 'vertices are')} not finite",
                count=count,
                faces=faces,
                points=mesh.vertices[corners],  # only the finite corners can be shown
            )
