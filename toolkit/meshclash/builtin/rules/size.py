"""The rule `size`."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.editor import transformed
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

UNIT = Option(
    "unit",
    "m",
    "The unit of a limit that is a bare number.",
    choices=("um", "mm", "cm", "m", "km", "in", "ft"),
)
MIN_SIZE = Option("min_size", "0.005", 'The least size, such as 0.005 or "5mm".', length=True)
MAX_SIZE = Option("max_size", "500", "The greatest size; 0 for no limit.", length=True)

# A size may pass a limit by this share. The message shows three digits, and with a smaller margin
# it could say that 1 mm is under the limit of 1 mm.
_LIMIT_MARGIN = 0.005


class Size:
    name = "size"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "scene"
    enabled_by_default = False
    has_sizes = False
    summary = "Models that are too large or too small to be in the right unit."
    help = (
        "A model exported in millimetres and read in metres is a thousand times too large. The "
        "size is the longest side of the box round all parts. A file that names no unit is taken "
        "to be in `unit`, unless --assume-units is given."
    )
    remedy = (
        "Export again in the unit that the next program expects, or scale the model. In Blender, "
        "see Unit Scale under Scene > Units, and the exporter's Scale. In a CAD tool, set the unit "
        "in the export dialog."
    )
    options = (UNIT, MIN_SIZE, MAX_SIZE)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        boxes = [
            _bounds(context, part) for part in context.parts if len(context.surface_of(part).faces)
        ]
        if not boxes:
            raise Skipped("the model has no faces")
        low, high = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
        unit, stated = context.option(UNIT), context.scene.units
        size = float((high - low).max()) * unit_factor(stated or unit, unit)
        least, most = context.length(MIN_SIZE, units=unit), context.length(MAX_SIZE, units=unit)
        shown = context.scene.display_units
        if size < least * (1 - _LIMIT_MARGIN):
            kind, fault = "small", f"under the limit of {format_length(least, unit, shown)}"
        elif size > most * (1 + _LIMIT_MARGIN) > 0:
            kind, fault = "large", f"over the limit of {format_length(most, unit, shown)}"
        else:
            return
        guess = "" if stated else f", if its unit is {unit}"
        message = f"the model is {format_length(size, unit, shown)} across, {fault}{guess}"
        yield context.finding(message, kind=kind, points=(low + high) / 2)


def _bounds(context: RuleContext, part: "mc.Part") -> Floats:
    surface = context.surface_of(part)
    used = np.zeros(len(surface.vertices), bool)
    used[surface.faces] = True
    points = transformed(part.pose, surface.vertices[used])
    return np.array([points.min(axis=0), points.max(axis=0)])
