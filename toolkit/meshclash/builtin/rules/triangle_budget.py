"""The rule `triangle-budget`."""

from collections.abc import Iterator, Sequence

import meshclash as mc
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

MAX_FACES = Option("max_faces", 100_000, "For the whole model; 0 for no limit.")
MAX_PART_FACES = Option("max_part_faces", 0, "For each part; 0 for no limit.")


class TriangleBudget:
    name = "triangle-budget"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "scene"
    enabled_by_default = False
    has_sizes = False
    summary = "Models and parts with more triangles than allowed."
    help = (
        "Each triangle costs memory and time in every frame. Every instance counts. The count is "
        "the number of triangles."
    )
    remedy = (
        "In Blender, add a Decimate modifier. From a CAD tool, export with a coarser refinement; "
        "for a STEP file, give a larger --chord-error."
    )
    options = (MAX_FACES, MAX_PART_FACES)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        total = sum(len(part.mesh.faces) for part in context.parts)
        if 0 < (budget := context.option(MAX_FACES)) < total:
            message = f"the model has {total:,} triangles, over its budget of {budget:,}"
            heaviest = max(context.parts, key=lambda part: len(part.mesh.faces))
            if len(context.parts) > 1:
                message += f"; {heaviest.name!r} has the most, {len(heaviest.mesh.faces):,}"
            yield _finding(context, message, context.parts, budget)
        for part in context.parts:
            count, budget = len(part.mesh.faces), context.option(MAX_PART_FACES, part)
            if 0 < budget < count:
                message = f"the part has {count:,} triangles, over its budget of {budget:,}"
                yield _finding(context, message, [part], budget, part)


def _finding(
    context: RuleContext,
    message: str,
    counted: Sequence["mc.Part"],
    budget: int,
    part: "mc.Part | None" = None,
) -> Finding:
    """Make the finding. It is a note if the triangles that the file itself stores are in budget."""
    stored = sum(len(each.mesh.faces) for each in counted if context.chord_error(each) is None)
    heaviest = max(counted, key=lambda each: len(each.mesh.faces))
    return context.finding(
        message if stored > budget else f"{message}; meshclash's tessellation explains that",
        count=sum(len(each.mesh.faces) for each in counted),
        points=heaviest.bounds.mean(axis=0),
        at_most="error" if stored > budget else "note",
        part=part,
        whole=True,
    )
