"""Weld the two sides of hairline cracks."""

from dataclasses import replace

import numpy as np

from meshclash.mesh.mesh import Mesh
from meshclash.mesh.surface import Surface
from meshclash.mesh.topology import EdgeKind
from meshclash.repairs.draft import Draft


def weld_cracks(draft: Draft, width: float) -> Draft:
    """Weld the vertices up to `width` apart, where that closes a boundary edge."""
    if not len(draft.distinct_topology.half_edges(EdgeKind.OPEN)):
        return draft
    faces, count = draft.distinct_topology.faces, len(draft.vertices)
    # A weld keeps the vertex with the lower index. That should be the one with more faces, which
    # is more likely to be where it belongs.
    order = np.argsort(-np.bincount(faces.ravel(), minlength=count), kind="stable")
    surface = Surface(Mesh(draft.vertices[order], np.argsort(order)[faces]), width)
    if not len(surface.cracks):
        return draft
    target = np.arange(count, dtype=np.int32)
    target[faces[surface.face_index]] = order[surface.faces]
    survives = np.zeros(len(draft.faces), np.bool_)
    survives[np.flatnonzero(draft.distinct)[surface.face_index]] = True
    welded = replace(draft, faces=target[draft.faces]).select(survives[draft.topology.first_copy])
    return welded.counted("hairline-crack", len(surface.cracks))
