"""The rule `uv-overlap`."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._textures import textured_faces
from meshclash.builtin.rules._wording import how_many, in_places
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

ALLOW_STACKED = Option(
    "allow_stacked", False, "Let faces have exactly the same UVs, as mirrored halves do."
)


class UVOverlap:
    name = "uv-overlap"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Faces of one material that cover the same part of the texture."
    help = (
        "They cannot be painted apart, and a lightmap or any other baked map goes wrong there. "
        "Mirrored halves and tiling textures overlap on purpose. Coordinates are compared as they "
        "are, not wrapped. Faces are counted."
    )
    remedy = (
        "In Blender's UV editor, use Select > Select Overlap and then UV > Pack Islands. Move the "
        "intended copies a whole tile away."
    )
    options = (ALLOW_STACKED,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        mesh = context.mesh
        if mesh.uv is None:
            raise Skipped("the mesh has no UVs")
        # The layout is a flat mesh, with each material in a plane of its own.
        corners = np.empty((len(mesh.faces), 3, 3))
        corners[..., :2] = mesh.uv[mesh.faces]
        corners[..., 2] = mesh.face_material[:, None]
        flat = mc.Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
        layout = plugins.Surface(flat, 0)
        contacts = layout.distinct_mesh.self_contacts(limit=context.settings.max_counted)
        overlapping = np.zeros(len(layout.faces), bool)
        overlapping[layout.distinct[contacts.pairs[contacts.kinds == "overlapping"]]] = True
        if not context.option(ALLOW_STACKED):
            overlapping |= np.bincount(layout.first_copy, minlength=len(overlapping)) > 1
        faces = layout.face_index[overlapping[layout.first_copy] & ~layout.mesh.degenerate]
        in_surface = np.flatnonzero(np.isin(context.surface.face_index, faces))
        if faults := face_faults(context, textured_faces(context, in_surface)):
            share = how_many(len(faults.items), "face shares", "faces share")
            yield context.finding(
                f"{share} texture space with another, {in_places(context, faults)}",
                count=len(faults.items),
                size=faults.size,
                complete=contacts.complete,
                faces=context.surface.face_index[faults.items],
            )
