"""The rule `inside-out`."""

from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Bools
from meshclash.builtin.rules._boxes import box_overlaps
from meshclash.builtin.rules._faults import piece_faults
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._tessellation import allowance, excuse, is_tessellated
from meshclash.builtin.rules._wording import across, how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

THOROUGH = Option(
    "thorough", False, "Recognise a cavity by an inside test, and not by bounding boxes alone."
)

# A shell whose volume over its area is under this share of its diagonal is flat within float32
# rounding, so the sign of its volume means nothing.
_MIN_THICKNESS = 1e-7


class InsideOut:
    name = "inside-out"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Closed shells whose faces all look inward."
    help = (
        "Such a shell is culled from outside, has a negative volume, and is subtracted where it "
        "should be added. The wall of a cavity is meant to look inward, and is not reported. "
        "Unless `thorough` is set, any shell within the bounds of the shells round it is taken for "
        "a cavity. Shells are counted."
    )
    remedy = (
        "Run `meshclash fix`, or in Blender select the shell and use Mesh > Normals > Flip. In "
        "Fusion, use Reverse Normal."
    )
    options = (THOROUGH,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        shells = surface.shells
        if not surface.shell_is_closed.any():
            raise Skipped("the mesh has no closed shell")
        is_negative = shells.volume < -_MIN_THICKNESS * shells.area * shells.diagonal
        inward = surface.shell_is_closed & is_negative
        if inward.any() and not inward.all():
            inward = (_exposed if context.option(THOROUGH) else _out_of_bounds)(surface, inward)
        if inward.any() and is_tessellated(context):
            explained = inward & ~_beyond_facets(surface, inward, allowance(context))
            if count := int(explained.sum()):
                seem = how_many(count, "shell of a thin wall seems", "shells of thin walls seem")
                faces = np.flatnonzero(explained[shells.of_face])
                yield excuse(context, f"{seem} inside out", count, faces)
            inward = inward & ~explained
        if faults := piece_faults(context, shells.of_face, inward):
            are = how_many(len(faults.sizes), "closed shell is", "closed shells are")
            yield context.finding(
                f"{are} inside out, {across(context, faults)}",
                count=len(faults.sizes),
                size=faults.size,
                faces=surface.face_index[faults.items],
            )


def _beyond_facets(surface: "plugins.Surface", inward: Bools, depth: float) -> Bools:
    """Return the inward shells that are thicker than `depth`, and stick out further than that."""
    shells = surface.shells
    beyond: Bools = inward & (-2 * shells.volume > depth * shells.area)
    if beyond.any() and not inward.all():
        faces = np.flatnonzero(beyond[shells.of_face])
        others = solid_mesh(surface, ~inward[shells.of_face])
        outside = others.signed_distance(surface.triangles[faces].mean(axis=1)) > depth
        return np.bincount(shells.of_face[faces[outside]], minlength=len(inward)) > 0
    return beyond


def _exposed(surface: "plugins.Surface", inward: Bools) -> Bools:
    """Return the inward shells that have a face outside the other shells."""
    shell = surface.shells.of_face
    faces = np.flatnonzero(inward[shell])
    middles = surface.vertices[surface.faces[faces]].mean(axis=1)
    outside = ~solid_mesh(surface, ~inward[shell]).contains(middles)
    return np.bincount(shell[faces[outside]], minlength=len(inward)) > 0


def _out_of_bounds(surface: "plugins.Surface", inward: Bools) -> Bools:
    """Return the inward shells that cannot be cavities, going by bounding boxes alone.

    A cavity's box lies within the box round all the other shells whose boxes overlap it.
    """
    shells = surface.shells
    boxes = np.stack([shells.low, shells.high], axis=1)
    inner, outer = boxes[inward], boxes[~inward]
    low, high = np.full((len(inner), 3), np.inf), np.full((len(inner), 3), -np.inf)
    for inner_row, outer_row in box_overlaps(inner, outer):
        np.minimum.at(low, inner_row, outer[outer_row, 0])
        np.maximum.at(high, inner_row, outer[outer_row, 1])
    outside = inward.copy()
    outside[inward] = ((inner[:, 0] < low) | (inner[:, 1] > high)).any(axis=1)
    return outside
