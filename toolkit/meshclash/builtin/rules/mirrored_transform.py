"""The rule `mirrored-transform`."""

from collections.abc import Iterator

from meshclash.builtin.rules._triangles import is_mirror
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class MirroredTransform:
    name = "mirrored-transform"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "part"
    enabled_by_default = False
    has_sizes = False
    summary = "Parts whose transform has a negative scale."
    help = (
        "A mirror reverses the winding of every face. Engines that do not correct for it draw the "
        "part inside out, and most physics engines refuse it."
    )
    remedy = (
        "Apply the transform and flip the faces. In Blender, use Object > Apply > Scale, then Mesh "
        "> Normals > Recalculate Outside. In a CAD tool, make a mirrored part."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        if is_mirror(context.part.pose):
            middle = context.mesh.bounds.mean(axis=0)
            yield context.finding("the part's transform is a mirror", points=middle, whole=True)
