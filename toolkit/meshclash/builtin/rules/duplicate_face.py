"""The rule `duplicate-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Bools, Ints
from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._tessellation import excuse, is_tessellated
from meshclash.builtin.rules._wording import face_finding, how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity

ALLOW_TWO_SIDED = Option("allow_two_sided", False, "Let a face have one copy that is turned over.")
ALLOW_DEGENERATE = Option(
    "allow_degenerate",
    False,
    "Leave copies of faces without area, which never show, to degenerate-face.",
)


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
    remedy = (
        "Run `meshclash fix`, or in Blender use Mesh > Clean Up > Merge by Distance. In a CAD "
        "tool, delete the copied body. For a surface seen from both sides, use a double-sided "
        "material."
    )
    options = (ALLOW_TWO_SIDED, ALLOW_DEGENERATE)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        copies = np.flatnonzero(surface.first_copy != np.arange(len(surface.faces)))
        if not len(copies):
            return
        if context.option(ALLOW_DEGENERATE):
            copies = copies[~surface.mesh.degenerate[copies]]
        is_back = _are_backs(surface, copies)
        if context.option(ALLOW_TWO_SIDED):
            copies = copies[~is_back]
        elif is_tessellated(context) and is_back.any():
            backs, copies = copies[is_back], copies[~is_back]
            lie = how_many(len(backs), "face lies", "faces lie")
            yield excuse(context, f"{lie} against another, where bodies touch", len(backs), backs)
        if faults := face_faults(context, copies):
            repeat = how_many(len(faults.items), "face repeats", "faces repeat")
            yield face_finding(context, faults, f"{repeat} an earlier face")


def _are_backs(surface: "plugins.Surface", copies: Ints) -> Bools:
    """Mark the first copy of each face that is wound the other way."""
    first = surface.first_copy[copies]
    a, b, c = surface.faces[copies].T
    x, y, z = surface.faces[first].T
    # The parity of the three comparisons tells which way round a face is wound.
    turned = np.flatnonzero(((a < b) ^ (b < c) ^ (c < a)) != ((x < y) ^ (y < z) ^ (z < x)))
    is_back = np.zeros(len(copies), bool)
    is_back[turned[np.unique(first[turned], return_index=True)[1]]] = True
    return is_back
