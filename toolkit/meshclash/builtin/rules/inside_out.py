"""The rule `inside-out`."""

from collections.abc import Iterator

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Bools
from meshclash.builtin.rules._boxes import overlaps
from meshclash.builtin.rules._solids import solid
from meshclash.builtin.rules._wording import counted
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

THOROUGH = Option(
    "thorough", False, "Tell a cavity by an inside test, and not by bounding boxes alone."
)

_FLAT = 1e-7  # thinner than this, for its size, a shell has only rounding for a volume


class InsideOut:
    name = "inside-out"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    summary = "Closed shells whose faces all look inward."
    help = (
        "Such a shell is culled from outside, has a negative volume, and is subtracted where it "
        "should be added. The wall of a cavity is as it should be; unless `thorough` is set, any "
        "shell within the bounds of those round it passes for one. Shells are counted."
    )
    remedy = "Flip the faces of the shell."
    options = (THOROUGH,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        shells = surface.shells
        if not surface.shell_is_closed.any():
            raise Skipped("the mesh has no closed shell")
        inward = surface.shell_is_closed & (shells.volume < -_FLAT * shells.area * shells.diagonal)
        if inward.any() and not inward.all():
            inward = (_exposed if context.option(THOROUGH) else _out_of_bounds)(surface, inward)
        if count := int(inward.sum()):
            yield context.finding(
                f"{counted(count, 'closed shell is', 'closed shells are')} inside out",
                count=count,
                faces=surface.face_index[inward[shells.of_face]],
            )


def _exposed(surface: "plugins.Surface", inward: Bools) -> Bools:
    """The inward shells with a face outside the other shells."""
    shell = surface.shells.of_face
    faces = np.flatnonzero(inward[shell])
    middles = surface.vertices[surface.faces[faces]].mean(axis=1)
    outside = ~solid(surface, ~inward[shell]).contains(middles)
    return np.bincount(shell[faces[outside]], minlength=len(inward)) > 0


def _out_of_bounds(surface: "plugins.Surface", inward: Bools) -> Bools:
    """The inward shells that reach out of the box round the other shells whose boxes they meet."""
    shells = surface.shells
    boxes = np.stack([shells.low, shells.high], axis=1)
    guests, hosts = boxes[inward], boxes[~inward]
    low, high = np.full((len(guests), 3), np.inf), np.full((len(guests), 3), -np.inf)
    for guest, host in overlaps(guests, hosts):
        np.minimum.at(low, guest, hosts[host, 0])
        np.maximum.at(high, guest, hosts[host, 1])
    outside = inward.copy()
    outside[inward] = ((guests[:, 0] < low) | (guests[:, 1] > high)).any(axis=1)
    return outside
