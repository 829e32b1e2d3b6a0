"""The rule `duplicate-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

ALLOW_TWO_SIDED = Option("allow_two_sided", False, "Let a face have one copy that is turned over.")


class DuplicateFace:
    name = "duplicate-face"
    version = 1
    severity: Severity = "error"
    scope: Scope = "mesh"
    summary = "Faces with the same three vertices as an earlier face."
    help = (
        "Copies flicker, double the weight of a surface and leave it without a clear inside. The "
        "order of the vertices does not matter. Each copy beyond the first counts once."
    )
    remedy = "Delete the copies. For a surface seen from both sides, use a double-sided material."
    options = (ALLOW_TWO_SIDED,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        first = surface.first_copy
        copies = np.flatnonzero(first != np.arange(len(first)))
        if len(copies) and context.option(ALLOW_TWO_SIDED):
            a, b, c = surface.faces[copies].T
            x, y, z = surface.faces[first[copies]].T
            # The parity of the three comparisons tells which way round a face is wound.
            turned = np.flatnonzero(((a < b) ^ (b < c) ^ (c < a)) != ((x < y) ^ (y < z) ^ (z < x)))
            _, backs = np.unique(first[copies[turned]], return_index=True)
            copies = np.delete(copies, turned[backs])
        if len(copies):
            yield context.finding(
                f"{how_many(len(copies), 'face repeats', 'faces repeat')} an earlier face",
                count=len(copies),
                faces=surface.face_index[copies],
            )
