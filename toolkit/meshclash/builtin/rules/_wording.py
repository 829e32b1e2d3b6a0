"""Findings that several rules word alike."""

import numpy as np
from numpy.typing import NDArray

from meshclash.plugins import Finding, RuleContext


def counted(count: int, one: str, many: str) -> str:
    """`counted(1200, "face is", "faces are")` is "1,200 faces are"."""
    return f"{count:,} {one if count == 1 else many}"


def edge_finding(context: RuleContext, edges: NDArray[np.int64], message: str) -> Finding:
    """A finding on some edges of the surface, with the faces along them."""
    surface = context.surface
    listed = edges[: context.settings.max_listed + 1]  # one more shows that the list is cut short
    return context.finding(
        message,
        count=len(edges),
        faces=surface.face_index[surface.faces_on(listed)],
        edges=surface.vertices[surface.ends(listed)],
    )
