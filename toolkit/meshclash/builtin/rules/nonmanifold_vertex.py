"""The rule `nonmanifold-vertex`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._declared import has_indexed_edges, indexed_surface
from meshclash.builtin.rules._tessellation import excuse, is_tessellated
from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class NonmanifoldVertex:
    name = "nonmanifold-vertex"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    has_sizes = False
    summary = "Vertices where surfaces meet in a single point."
    help = (
        "The faces round such a vertex form two fans or more, like the waist of an hourglass. "
        "Subdivision, offsetting and half-edge structures need one, and a print has no material "
        "there."
    )
    remedy = (
        "Part the surfaces, or thicken the joint. In Blender, use Vertex > Rip Vertices. In a CAD "
        "tool, let the bodies overlap and Combine them."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        pinched = surface.fan_count > 1
        if pinched.any() and has_indexed_edges(context):
            indexed = indexed_surface(context)
            also_by_index = np.zeros_like(pinched)
            also_by_index[surface.faces[(indexed.fan_count > 1)[indexed.faces]]] = True
            pinched &= also_by_index
        if not (count := int(pinched.sum())):
            return
        faces = np.flatnonzero(pinched[surface.faces].any(axis=1))
        if is_tessellated(context):
            message = f"bodies that touch share {how_many(count, 'vertex', 'vertices')}"
            yield excuse(context, message, count, faces)
        else:
            yield context.finding(
                f"{how_many(count, 'vertex is', 'vertices are')} all that joins the faces there",
                count=count,
                faces=surface.face_index[faces],
                points=surface.vertices[pinched],
            )
