"""Delete faces without area, and those that only rounding gives an area if they cause a fault."""

from dataclasses import replace

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Indices
from meshclash.mesh.faces import degenerate_faces
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.repairs.cracks import weld_cracks
from meshclash.repairs.draft import Draft
from meshclash.repairs.t_junctions import split_t_junctions

_TWO_FACES = EdgeKind.MANIFOLD.value, EdgeKind.INCONSISTENT.value
_ATTEMPTS = 4  # each costs a pass over the mesh


def delete_loose_degenerate(draft: Draft, rounding: float) -> Draft:
    """Delete the faces without area that at most one edge joins to the surface."""
    topology = draft.distinct_topology
    rows = np.flatnonzero(np.isin(topology.kind, _TWO_FACES).reshape(-1, 3).sum(axis=1) <= 1)
    rows = rows[is_thinner_than(draft.vertices[topology.faces[rows]], rounding)]
    deleted = np.flatnonzero(draft.distinct)[rows]
    return draft.without(np.isin(draft.topology.first_copy, deleted), "degenerate-face")


def dissolve_degenerate(draft: Draft, rounding: float) -> Draft:
    """Delete the faces without area that are part of the surface, and close the slits.

    Such a face closes a T-junction, so the face across its longest edge is split in its place.
    Where a slit cannot be closed, its faces stay.
    """
    chosen = degenerate_faces(draft.vertices, draft.faces) | _are_folded(draft, rounding)
    for _ in range(_ATTEMPTS):
        if not chosen.any():
            break
        slit = draft.without(chosen, "degenerate-face")
        closed = split_t_junctions(weld_cracks(slit, rounding, rounding), [rounding])
        opened = np.setdiff1d(_boundary_vertices(closed), _boundary_vertices(draft))
        if not len(opened):
            return replace(closed, changes=slit.changes)
        group = Topology(draft.faces[chosen], len(draft.vertices)).component
        chosen[chosen] = ~np.isin(group, group[np.isin(draft.faces[chosen], opened).any(axis=1)])
    return draft


def is_thinner_than(triangles: Floats, height: float) -> Bools:
    """Test whether each triangle's least height is at most `height`."""
    edges = triangles - np.roll(triangles, 1, axis=-2)
    twice_area = np.linalg.norm(np.cross(edges[..., 0, :], edges[..., 1, :]), axis=-1)
    return np.asarray(twice_area <= height * np.linalg.norm(edges, axis=-1).max(axis=-1))


def _are_folded(draft: Draft, rounding: float) -> Bools:
    """Mark the faces that are thinner than `rounding`, among faces that intersect."""
    is_thin = is_thinner_than(draft.vertices[draft.faces], rounding)
    if not is_thin.any():
        return is_thin
    faces = draft.distinct_topology.faces
    near = faces[np.isin(faces, draft.faces[is_thin]).any(axis=1)]
    crossing = near[Mesh(draft.vertices, near).self_intersections()]
    return np.asarray(is_thin & np.isin(draft.faces, crossing).all(axis=1))


def _boundary_vertices(draft: Draft) -> Indices:
    topology = draft.distinct_topology
    return np.unique(topology.ends(topology.half_edges(EdgeKind.OPEN)))
