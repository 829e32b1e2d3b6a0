"""The rule `inside-out`."""

from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Bools
from meshclash.builtin.rules._boxes import box_overlaps
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._wording import how_many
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
    remedy = "Flip the faces of the shell."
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
        if count := int(inward.sum()):
            yield context.finding(
                f"{how_many(count, 'closed shell is', 'closed shells are')} inside out",
                count=count,
                faces=surface.face_index[inward[shells.of_face]],
            )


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
