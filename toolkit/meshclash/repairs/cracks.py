"""Weld the two sides of hairline cracks."""

from dataclasses import replace

import numpy as np

from meshclash.kernel.arrays import Bools, Indices
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.surface import Surface
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.draft import Draft

_ATTEMPTS = 4  # each costs a pass over the mesh


def weld_cracks(draft: Draft, width: float, rounding: float) -> Draft:
    """Weld the vertices up to `width` apart, where that closes a boundary edge.

    A gap that is wider than `rounding` may be meant, as between two layers of cloth. It is closed
    only where that makes no edge non-manifold and no face the copy of another.
    """
    before = draft.distinct_topology
    was_open = before.kind == EdgeKind.OPEN.value
    if not was_open.any():
        return draft
    target = _targets(draft, width)
    for _ in range(_ATTEMPTS):
        if np.array_equal(target[before.faces], before.faces):
            break
        after = Topology(target[before.faces], len(target))
        is_spoilt = np.isin(target, _spoilt_vertices(before, after) if width > rounding else ())
        if not is_spoilt.any():
            is_closed = ~np.isin(after.kind, (EdgeKind.OPEN.value, EdgeKind.COLLAPSED.value))
            if not (count := (was_open & is_closed).sum()):
                break
            welded = replace(draft, faces=target[draft.faces])
            kept = _are_collapsed(draft.faces) | ~_are_collapsed(welded.faces)
            return welded.select(kept).counted("hairline-crack", count)
        target[is_spoilt] = np.flatnonzero(is_spoilt)
    return draft


def _targets(draft: Draft, width: float) -> Indices:
    """Return the vertex that each vertex is welded to, as the rule `hairline-crack` finds it."""
    faces, count = draft.distinct_topology.faces, len(draft.vertices)
    # A weld keeps the vertex with the lower index. That should be the one with more faces, which
    # is more likely to be where it belongs.
    order = np.argsort(-np.bincount(faces.ravel(), minlength=count), kind="stable")
    surface = Surface(Mesh(draft.vertices[order], np.argsort(order)[faces]), width)
    target = np.arange(count, dtype=np.int32)
    target[faces[surface.face_index]] = order[surface.faces]
    return target


def _spoilt_vertices(before: Topology, after: Topology) -> Indices:
    """Return the vertices of the new non-manifold edges and of the new copies of faces."""
    branched = EdgeKind.NONMANIFOLD.value
    edges = np.flatnonzero((after.kind == branched) & (before.kind != branched))
    is_copy = (after.first_copy != np.arange(len(after.faces))) & ~_are_collapsed(after.faces)
    return np.append(after.ends(edges), after.faces[is_copy])


def _are_collapsed(faces: Indices) -> Bools:
    return np.asarray((faces == np.roll(faces, 1, axis=1)).any(axis=1))
