"""The overlay `findings`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from meshclash.builtin.overlays._marks import finding_marks
from meshclash.editor import Choice, Drawing, Label, Overlay, OverlayContext, Switch, headline

_SEVERITIES = ("note", "warning", "error")
_MAX_LABELS = 12


class Findings(Overlay):
    name = "findings"
    help = "The faces, edges and points that any rule has found at fault."
    controls = (
        Choice("from", _SEVERITIES, "The lowest severity to show."),
        Switch("labels", True, "Name the rule beside each of the worst findings."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        severities = _SEVERITIES[_SEVERITIES.index(context.settings["from"]) :]
        parts = {None, *(part.name for part in context.subjects)}
        shown = [f for f in context.findings if f.severity in severities and f.part in parts]
        for rank, finding in enumerate(each for each in shown if each is not context.focus):
            yield from context.cached(finding, partial(list, finding_marks(finding, context.scene)))
            if finding.point and context.settings["labels"] and rank < _MAX_LABELS:
                yield Label(np.array(finding.point), finding.rule, headline(finding, None).color)
