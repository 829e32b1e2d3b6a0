"""Messages and findings that several rules share."""

import numpy as np
from numpy.typing import NDArray

from meshclash.plugins import Finding, RuleContext


def how_many(count: int, one: str, many: str) -> str:
    """Join a count to its singular or plural phrase: "1 face is", "1,200 faces are"."""
    return f"{count:,} {one if count == 1 else many}"


def edge_finding(context: RuleContext, edges: NDArray[np.int64], message: str) -> Finding:
    """Make a finding on some edges and their faces. Each edge is given as one of its half-edges."""
    surface = context.surface
    listed = edges[: context.settings.max_listed + 1]  # one more shows that the list is cut short
    return context.finding(
        message,
        count=len(edges),
        faces=surface.face_index[surface.faces_on(listed)],
        edges=surface.vertices[surface.endpoints(listed)],
    )
