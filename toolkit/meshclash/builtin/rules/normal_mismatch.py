"""The rule `normal-mismatch`."""

import math
from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._faults import face_faults
from meshclash.builtin.rules._tessellation import skip_if_tessellated
from meshclash.builtin.rules._triangles import dots, normalised, reliable_normals
from meshclash.builtin.rules._wording import face_finding, how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

MAX_ANGLE = Option("max_angle", 90.0, "In degrees, between a normal and its face's.", maximum=180)

# The cosine of the angle may be this far past its limit, since files round normals to as few as
# three decimals.
_NORMAL_TOLERANCE = 1e-3


class NormalMismatch:
    name = "normal-mismatch"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Faces whose stored normals look away from their front."
    help = (
        "The winding decides what is culled and the normals decide what is lit. Where they "
        "disagree the face is dark or lit from behind, as after a mirror that turned only one of "
        "the two. A face counts if the normals of all three corners are off, so smoothing over a "
        "sharp edge does not."
    )
    remedy = (
        "In Blender, use Mesh > Normals > Reset Vectors. If the normals were right, use Mesh > "
        "Normals > Flip on the faces."
    )
    options = (MAX_ANGLE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        mesh, surface, limit = context.mesh, context.surface, context.option(MAX_ANGLE)
        if mesh.normals is None:
            raise Skipped("the mesh has no normals")
        normals = normalised(np.nan_to_num(mesh.normals, posinf=0, neginf=0))
        stored = normals[mesh.faces[surface.face_index]]
        front = reliable_normals(surface.triangles)
        off = dots(stored, front[:, None]) < math.cos(math.radians(limit)) - _NORMAL_TOLERANCE
        faces = np.flatnonzero((off & stored.any(axis=2)).all(axis=1) & front.any(axis=1))
        if faults := face_faults(context, faces):
            skip_if_tessellated(context)
            have = how_many(len(faults.items), "face has", "faces have")
            message = f"{have} normals over {limit:g} degrees from the front"
            yield face_finding(context, faults, message)
