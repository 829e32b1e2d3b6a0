"""The rule `steep-overhang`."""

from collections.abc import Iterator

from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, pluralize
from meshclash_overhang.slopes import STEEPEST, overhanging

ANGLE = Option("angle", STEEPEST, "The most degrees that a face may lean out.", maximum=90)


class SteepOverhang:
    name = "steep-overhang"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "part"  # The answer depends on the pose, so "mesh" would be wrong.
    summary = "Faces that lean out too far to print without support."
    help = "A printer lays each layer on the one below. Faces that lie on the bed are not counted."
    remedy = "Stand the part on another face, or add supports."
    options = (ANGLE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface, angle = context.surface, context.option(ANGLE)
        faces = overhanging(surface.triangles, context.part.pose, angle)
        if len(faces):
            yield context.finding(
                f"an overhang of more than {angle:g} degrees in {pluralize(len(faces), 'face')}",
                count=len(faces),
                faces=surface.face_index[faces],
            )
