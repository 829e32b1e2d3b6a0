"""The rule `uv-degenerate`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._textures import textured
from meshclash.builtin.rules._triangles import slimness, sound_normals
from meshclash.builtin.rules._wording import counted
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

ALLOW_PALETTE = Option(
    "allow_palette", False, "Skip a mesh if most of its faces have no area in the texture."
)

_SQUASHED = 1e-5  # slimmer by this in the texture than in space is a line, but for rounding


class UVDegenerate:
    name = "uv-degenerate"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Faces that have an area, but none in the texture."
    help = (
        "A line or a point of the texture is smeared over the face, and no tangent can be computed "
        "for a normal map. Models that pick flat colours from a palette do this on purpose."
    )
    remedy = "Unwrap the faces."
    options = (ALLOW_PALETTE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        mesh, surface = context.mesh, context.surface
        if mesh.uv is None:
            raise Skipped("the mesh has no UVs")
        uv = mesh.uv[mesh.faces[surface.face_index]]
        mapped = np.isfinite(uv).all(axis=(1, 2))
        layout = np.zeros((len(uv), 3, 3))
        layout[mapped, :, :2] = uv[mapped]
        squashed = slimness(layout) < _SQUASHED * slimness(surface.triangles)
        faces = np.flatnonzero(mapped & squashed & sound_normals(surface.triangles).any(axis=1))
        if 2 * len(faces) > mapped.sum() and context.option(ALLOW_PALETTE):
            raise Skipped("the mesh picks flat colours from a palette")
        if len(shown := textured(mesh, surface.face_index[faces])):
            yield context.finding(
                f"{counted(len(shown), 'face has', 'faces have')} no area in the texture",
                count=len(shown),
                faces=shown,
            )
