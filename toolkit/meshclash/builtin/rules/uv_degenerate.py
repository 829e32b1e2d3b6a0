"""The rule `uv-degenerate`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._textures import textured_faces
from meshclash.builtin.rules._triangles import inverse_aspect, reliable_normals
from meshclash.builtin.rules._wording import face_finding, how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

ALLOW_PALETTE = Option(
    "allow_palette", False, "Skip a mesh if most of its faces have no area in the texture."
)

# A face has no area in the texture if its inverse aspect ratio there is under this share of the
# one in space. That allows for about a hundred float32 roundings of the UVs.
_SQUASHED = 1e-5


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
    remedy = "Unwrap the faces. In Blender, select them and use UV > Unwrap."
    options = (ALLOW_PALETTE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        mesh, surface = context.mesh, context.surface
        if mesh.uv is None:
            raise Skipped("the mesh has no UVs")
        uv = mesh.uv[mesh.faces[surface.face_index]]
        mapped = np.isfinite(uv).all(axis=(1, 2))
        layout = np.zeros((len(uv), 3, 3))
        layout[mapped, :, :2] = uv[mapped]
        squashed = inverse_aspect(layout) < _SQUASHED * inverse_aspect(surface.triangles)
        faces = np.flatnonzero(mapped & squashed & reliable_normals(surface.triangles).any(axis=1))
        if 2 * len(faces) > mapped.sum() and context.option(ALLOW_PALETTE):
            raise Skipped("the mesh picks flat colours from a palette")
        if faults := face_faults(context, textured_faces(context, faces)):
            have = how_many(len(faults.items), "face has", "faces have")
            yield face_finding(context, faults, f"{have} no area in the texture")
