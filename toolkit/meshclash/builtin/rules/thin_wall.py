"""The rule `thin-wall`."""

import math
from collections.abc import Iterator

import numpy as np

from meshclash.builtin.rules._triangles import SAMPLES, dots, probed, sound_normals, units
from meshclash.builtin.rules._wording import counted
from meshclash.plugins import (
    Finding,
    Option,
    RuleContext,
    Scope,
    Severity,
    Skipped,
    format_length,
    unit_factor,
)

MIN_THICKNESS = Option(
    "min_thickness",
    0.0,
    "In the model's units. 0 means 0.8 mm; if the file names no unit, 0.4% of the part's "
    "diagonal and at most 0.8.",
)

_TWO_NOZZLES_MM = 0.8
_SHARE_OF_DIAGONAL = 0.004
_STEP = 1e-7  # off the surface, as a share of the diagonal
_SLACK = 1e-3  # a wall drawn at just the limit passes, however it was rounded
_PARALLEL = math.cos(math.radians(20))


class ThinWall:
    name = "thin-wall"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Walls that are thinner than a limit."
    help = (
        "A wall thinner than the nozzle vanishes in the slicer or breaks off, and fast bodies "
        "tunnel through it. The thickness is measured straight in from the middle of each face to "
        "a face that looks the other way, so a blunt edge does not count. Of a mesh's instances, "
        "the smallest is measured. Faces are counted."
    )
    remedy = "Thicken the wall, or scale the model up."
    options = (MIN_THICKNESS,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        part = min(context.parts, key=lambda each: round(np.linalg.slogdet(each.pose)[1], 5))
        surface, linear = context.surface_of(part), part.pose[:3, :3]
        size = surface.diagonal * float(np.linalg.norm(linear, 2))
        limit = context.option(MIN_THICKNESS) or _default_limit(size, context.scene.units)

        # Rays are cast in the mesh's frame, scaled so that t is a distance in the world.
        inverse = np.linalg.inv(linear)
        normals = units(sound_normals(surface.triangles) @ inverse)
        faces = probed(surface.triangles)
        faces = faces[normals[faces].any(axis=1)]
        middles, inward = SAMPLES[0] @ surface.triangles[faces], -normals[faces] @ inverse.T
        step = _STEP * size * inward
        if not surface.mesh.contains((middles + step)[:: len(faces) // 256 + 1]).any():
            raise Skipped("the mesh is a sheet, with no inside")
        hits = surface.mesh.raycast(middles + step, inward, t_max=limit)
        thickness = hits.t + _STEP * size
        opposed = dots(normals[hits.face], normals[faces]) < -_PARALLEL
        thin = np.flatnonzero((thickness < limit * (1 - _SLACK)) & opposed)

        # Where shells overlap, two faces can be close with yet more material beyond them.
        near, across, step = middles[thin], inward[thin] * thickness[thin, None], step[thin]
        solid = surface.mesh.contains
        thin = thin[solid(near + across / 2) & ~solid(near - step) & ~solid(near + across + step)]
        if len(thin):
            thin = thin[np.argsort(thickness[thin], kind="stable")]
            wanted, least = (
                format_length(x, context.scene.units) for x in (limit, thickness[thin[0]])
            )
            lie = counted(len(thin), "face lies", "faces lie")
            yield context.finding(
                f"{lie} on walls thinner than {wanted}, down to {least}",
                count=len(thin),
                faces=surface.face_index[faces[thin]],
                points=middles[thin],
                part=None if part is context.part else part,
            )


def _default_limit(diagonal: float, unit: str | None) -> float:
    if unit is None:
        return min(_SHARE_OF_DIAGONAL * diagonal, _TWO_NOZZLES_MM)
    return _TWO_NOZZLES_MM * unit_factor("mm", unit)
