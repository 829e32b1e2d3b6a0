"""Messages and findings that several rules share."""

import numpy as np

from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import Faults
from meshclash.plugins import Finding, RuleContext, Severity

_FIRST_EDGES = 2  # Their faces are the ones that a message names.


def how_many(count: int, one: str, many: str) -> str:
    """Join a count to its singular or plural phrase: "1 face is", "1,200 faces are"."""
    return f"{count:,} {one if count == 1 else many}"


def across(context: RuleContext, faults: Faults) -> str:
    """Word the size of the faults: "3 mm across", or "up to 3 mm across" for several."""
    return f"{'up to ' * (len(faults.sizes) > 1)}{context.format_length(faults.size)} across"


def in_places(context: RuleContext, faults: Faults) -> str:
    """Word the number and the size of the faults: "in 2 places up to 3 mm across"."""
    return f"in {how_many(len(faults.sizes), 'place', 'places')} {across(context, faults)}"


def face_finding(
    context: RuleContext, faults: Faults, message: str, *, with_points: bool = False
) -> Finding:
    """Make a finding on faults whose items are the surface's faces. The message gets their size."""
    surface, faces = context.surface, faults.items
    return context.finding(
        f"{message}, {in_places(context, faults)}",
        count=len(faces),
        size=faults.size,
        faces=surface.face_index[faces],
        points=surface.vertices[surface.faces[faces]].mean(axis=1) if with_points else (),
    )


def edge_finding(
    context: RuleContext, faults: Faults, message: str, *, at_most: Severity = "error"
) -> Finding:
    """Make a finding on faults whose items are half-edges, one for each edge."""
    faces, edges = faces_and_edges(context, faults.items)
    count, size = len(faults.items), faults.size
    return context.finding(
        message, count=count, size=size, faces=faces, edges=edges, at_most=at_most
    )


def faces_and_edges(context: RuleContext, half_edges: Ints) -> tuple[Ints, Floats]:
    """Return the mesh's faces on some edges, and the edges' ends, as a finding lists them."""
    surface = context.surface
    listed = half_edges[: context.settings.max_listed + 1]  # one more shows that the list is cut
    faces = np.append(surface.faces_on(listed[:_FIRST_EDGES]), surface.faces_on(listed))
    return surface.face_index[faces].astype(np.int64), surface.vertices[surface.endpoints(listed)]
