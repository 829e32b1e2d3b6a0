"""The rule `thin-wall`."""

import math
from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import connected, measured
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._tessellation import allowance, excuse, is_tessellated
from meshclash.builtin.rules._triangles import (
    SAMPLES,
    area_vectors,
    dots,
    faces_to_probe,
    lengths,
    normalised,
    reliable_normals,
)
from meshclash.builtin.rules._wording import how_many, in_places
from meshclash.plugins import (
    Finding,
    Option,
    RuleContext,
    Scope,
    Severity,
    Skipped,
    unit_factor,
)

MIN_THICKNESS = Option(
    "min_thickness",
    "0",
    'A length, such as 1.2 or "1.2mm". 0 means 0.8 mm; if the file names no unit, 0.4% of the '
    "part's diagonal and at most 0.8.",
    length=True,
)

_TWO_NOZZLES_MM = 0.8  # two lines from the usual 0.4 mm printer nozzle
_SHARE_OF_DIAGONAL = 0.004  # the same limit on a part 200 mm across, for a file with no unit
_STEP = 1e-7  # rays start this share of the diagonal under the surface: a float32 rounding
_LIMIT_MARGIN = 1e-3  # the share by which a wall drawn at the limit may be rounded down

# These three are heuristics.
_MIN_AREA = 0.01  # a thin region over this share of the area is reported, however small the part
_SHEET_PROBES = 256  # a mesh is a sheet if none of this many points just under it is inside
_PARALLEL = math.cos(math.radians(20))  # faces further from parallel form a wedge, not a wall


class ThinWall:
    name = "thin-wall"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Walls that are thinner than a limit."
    help = (
        "A wall thinner than the nozzle vanishes in the slicer or breaks off, and fast bodies "
        "tunnel through it. The thickness is measured straight in from the middle of each face to "
        "a face that looks the other way, so a blunt edge does not count. Of a mesh's instances, "
        "the smallest is measured. Faces are counted."
    )
    remedy = (
        "Thicken the wall, or scale the model up. In Blender, use Mesh > Transform > "
        "Shrink/Fatten. In Fusion, use Offset Face; in SolidWorks, Move Face."
    )
    options = (MIN_THICKNESS,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        # The instance with the least determinant. Rounding makes rigid copies tie.
        part = min(context.parts, key=lambda each: round(np.linalg.slogdet(each.pose)[1], 5))
        surface, linear, unit = context.surface_of(part), part.pose[:3, :3], context.scene.units
        size = surface.diagonal * float(np.linalg.norm(linear, 2))
        limit = context.length(MIN_THICKNESS) or _default_limit(size, unit)
        tried = faces_to_probe(surface.triangles)
        faces, thickness = _thin_faces(surface, tried, linear, limit, _STEP * size)
        areas = lengths(area_vectors(surface.triangles @ linear.T)) / 2
        if areas[faces].sum() <= min(limit**2, _MIN_AREA * areas.sum()):
            return  # the thin region is too small to report
        wanted = context.format_length(limit)
        if is_tessellated(context):
            is_near = thickness > limit - allowance(context) * size / surface.diagonal
            if count := int(is_near.sum()):
                message = (
                    f"{how_many(count, 'face lies', 'faces lie')} on walls just under {wanted}"
                )
                yield excuse(context, message, count, faces[is_near])
            faces, thickness = faces[~is_near], thickness[~is_near]
        rows = np.argsort(thickness, kind="stable")
        corners = surface.faces[faces[rows]]
        if faults := measured(context, rows, connected(corners), surface.vertices[corners], part):
            faces, least = faces[faults.items], context.format_length(thickness[faults.items].min())
            lie = how_many(len(faces), "face lies", "faces lie")
            yield context.finding(
                f"{lie} on walls thinner than {wanted}, down to {least}, "
                f"{in_places(context, faults)}",
                count=len(faces),
                size=faults.size,
                complete=len(tried) == len(areas),
                faces=surface.face_index[faces],
                points=SAMPLES[0] @ surface.triangles[faces],
                part=None if part is context.part else part,
            )


def _thin_faces(
    surface: "plugins.Surface", tried: Ints, linear: Floats, limit: float, offset: float
) -> tuple[Ints, Floats]:
    """Return the faces of `tried` on walls thinner than `limit`, and their world thicknesses."""
    inverse, inside = np.linalg.inv(linear), solid_mesh(surface).contains
    normals = normalised(reliable_normals(surface.triangles) @ inverse)
    if surface.shells.volume[surface.shell_is_closed].sum() < 0:
        normals = -normals
    faces = tried[normals[tried].any(axis=1)]

    # Rays are cast in the mesh's own space, scaled so that t is a world distance.
    middles, inward = SAMPLES[0] @ surface.triangles[faces], -normals[faces] @ inverse.T
    step = offset * inward
    if not inside((middles + step)[:: len(faces) // _SHEET_PROBES + 1]).any():
        raise Skipped("the mesh is a sheet, with no inside")
    hits = surface.distinct_mesh.raycast(middles + step, inward, t_max=limit)
    thickness = hits.t + offset
    opposed = dots(normals[surface.distinct[hits.face]], normals[faces]) < -_PARALLEL
    thin = np.flatnonzero((thickness < limit * (1 - _LIMIT_MARGIN)) & opposed)

    # Where shells overlap, two faces can be close with yet more material beyond them.
    near, across, step = middles[thin], inward[thin] * thickness[thin, None], step[thin]
    thin = thin[inside(near + across / 2) & ~inside(near - step) & ~inside(near + across + step)]
    return faces[thin], thickness[thin]


def _default_limit(diagonal: float, unit: str | None) -> float:
    if unit is None:
        return min(_SHARE_OF_DIAGONAL * diagonal, _TWO_NOZZLES_MM)
    return _TWO_NOZZLES_MM * unit_factor("mm", unit)
