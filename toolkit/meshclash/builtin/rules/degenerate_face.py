"""The rule `degenerate-face`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class DegenerateFace:
    name = "degenerate-face"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Faces of exactly zero area."
    help = (
        "A face whose corners coincide or lie on one line has no normal, which turns into NaNs in "
        "shading, physics and mesh processing."
    )
    remedy = (
        "Collapse the face, or flip its longest edge; most editors call this dissolving "
        "degenerates."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        faces = np.flatnonzero(surface.mesh.degenerate)
        if len(faces):
            yield context.finding(
                f"{how_many(len(faces), 'face has', 'faces have')} no area",
                count=len(faces),
                faces=surface.face_index[faces],
                points=surface.vertices[surface.faces[faces]].mean(axis=1),
            )
