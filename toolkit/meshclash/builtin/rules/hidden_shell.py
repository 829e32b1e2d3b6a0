"""The rule `hidden-shell`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import piece_faults
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._triangles import SAMPLES, faces_to_probe, reliable_normals
from meshclash.builtin.rules._wording import across, how_many
from meshclash.plugins import Finding, RuleContext, Scope, Severity

# Samples lie this share of the diagonal off the surface, which is about 16 float32 roundings.
_STEP = 1e-6


class HiddenShell:
    name = "hidden-shell"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Shells that are wholly buried in the rest of the mesh."
    help = (
        "Nobody sees them, but they cost faces, and some slicers print them as voids. The wall of "
        "a cavity is not buried. Each face is tried at its middle and its corners. Shells are "
        "counted."
    )
    remedy = (
        "Delete the shells. In Blender, turn on X-Ray and pick each with Select Linked. In Fusion "
        "or SolidWorks, Combine the bodies."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        shells = surface.shells
        if len(shells) < 2:
            return
        normals = reliable_normals(surface.triangles)
        probed = faces_to_probe(surface.triangles)
        probed = probed[normals[probed].any(axis=1)]
        solid, step = solid_mesh(surface), _STEP * surface.diagonal * normals

        def exposed(faces: Ints, samples: Floats) -> Ints:
            """Return the shells that have a sample outside the rest of the mesh."""
            points, offset = samples @ surface.triangles[faces], step[faces, None]
            front, back = (
                solid.winding_number((points + sign * offset).reshape(-1, 3)) for sign in (1, -1)
            )
            # A shell adds 1 to front + back if it is closed, and 0 if it is a flat sheet. A solid
            # round it adds 2, so 1.5 separates the cases. In front of a cavity's wall there is no
            # material, so front is 0; in front of a buried face it is at least 0.5.
            buried = (front > 0.25) & (front + back > 1.5)
            return np.unique(shells.of_face[faces].repeat(len(samples))[~buried]).astype(np.intp)

        hidden = np.zeros(len(shells), bool)
        tried, first = np.unique(shells.of_face[probed], return_index=True)
        hidden[tried] = True
        hidden[exposed(probed[first], SAMPLES[:1])] = False  # one point clears most shells
        hidden[exposed(probed[hidden[shells.of_face[probed]]], SAMPLES)] = False
        if faults := piece_faults(context, shells.of_face, hidden):
            are = how_many(len(faults.sizes), "shell is", "shells are")
            yield context.finding(
                f"{are} buried in the rest of the mesh, {across(context, faults)}",
                count=len(faults.sizes),
                size=faults.size,
                faces=surface.face_index[faults.items],
            )
