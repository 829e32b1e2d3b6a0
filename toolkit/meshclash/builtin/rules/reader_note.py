"""The rule `reader-note`."""

from collections.abc import Iterator

from meshclash.plugins import Finding, RuleContext, Scope, Severity


class ReaderNote:
    name = "reader-note"
    version = 1
    severity: Severity = "note"
    scope: Scope = "scene"
    summary = "What the reader left out or assumed."
    help = (
        "Some files hold more than triangles at rest, such as skins and morph targets. A pass says "
        "nothing about what was not read."
    )
    remedy = "If it matters, export the pose or the shape that you want checked as plain triangles."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        for note in context.notes:
            yield context.finding(note, kind=note)
