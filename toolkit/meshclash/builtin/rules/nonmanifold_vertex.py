"""The rule `nonmanifold-vertex`."""

from collections.abc import Iterator

from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class NonmanifoldVertex:
    name = "nonmanifold-vertex"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Vertices where surfaces meet in a single point."
    help = (
        "The faces round such a vertex form two fans or more, like the waist of an hourglass. "
        "Subdivision, offsetting and half-edge structures need one, and a print has no material "
        "there."
    )
    remedy = "Split the vertex and move the copies apart, or thicken the joint."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        pinched = surface.fan_count > 1
        if count := int(pinched.sum()):
            yield context.finding(
                f"{how_many(count, 'vertex is', 'vertices are')} all that joins the faces there",
                count=count,
                faces=surface.face_index[pinched[surface.faces].any(axis=1)],
                points=surface.vertices[pinched],
            )
