"""The rule `hidden-shell`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._solids import solid
from meshclash.builtin.rules._triangles import SAMPLES, probed, sound_normals
from meshclash.builtin.rules._wording import counted
from meshclash.plugins import Finding, RuleContext, Scope, Severity

_STEP = 1e-6  # off the surface, as a share of the diagonal: past the rounding of a float32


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
    remedy = "Delete the shells."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        shells = surface.shells
        if len(shells) < 2:
            return
        normals = sound_normals(surface.triangles)
        sound = probed(surface.triangles)
        sound = sound[normals[sound].any(axis=1)]
        host, step = solid(surface), _STEP * surface.diagonal * normals

        def exposed(faces: Ints, samples: Floats) -> Ints:
            """The shells with a sample that is not buried."""
            points, aside = samples @ surface.triangles[faces], step[faces, None]
            front, back = (
                host.winding_number((points + sign * aside).reshape(-1, 3)) for sign in (1, -1)
            )
            # A shell's own share of the sum is 1 if it is closed, and 0 if it is a flat sheet.
            buried = (front > 0.25) & (front + back > 1.5)
            return np.unique(shells.of_face[faces].repeat(len(samples))[~buried]).astype(np.intp)

        hidden = np.zeros(len(shells), bool)
        tried, first = np.unique(shells.of_face[sound], return_index=True)
        hidden[tried] = True
        hidden[exposed(sound[first], SAMPLES[:1])] = False  # one point clears most shells
        hidden[exposed(sound[hidden[shells.of_face[sound]]], SAMPLES)] = False
        if count := int(hidden.sum()):
            yield context.finding(
                f"{counted(count, 'shell is', 'shells are')} buried in the rest of the mesh",
                count=count,
                faces=surface.face_index[hidden[shells.of_face]],
            )
