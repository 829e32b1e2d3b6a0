"""The rule `reader-note`."""

from collections.abc import Iterator

from meshclash.plugins import Finding, RuleContext, Scope, Severity


class ReaderNote:
    name = "reader-note"
    version = 1
    severity: Severity = "note"
    scope: Scope = "scene"
    has_sizes = False
    summary = "What the reader left out or assumed."
    help = (
        "Some files hold more than triangles, or leave something unsaid. A pass says nothing about "
        "what was not read. If geometry that should be there is missing, the finding is an error "
        "that no profile, config or baseline can turn off."
    )
    remedy = "If it matters, export the pose or the shape that you want checked as plain triangles."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        # `check` itself reports the lossy notes, so that turning this rule off cannot hide them.
        lossy = {text for n in context.scene.notes if n.lossy for text in (n.message, str(n))}
        for note in context.notes:
            if note not in lossy:
                yield context.finding(note, kind=note)
