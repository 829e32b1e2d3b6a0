"""Delete faces without area.

Such a face may be all that closes a T-junction. `t_junctions.py` then closes it again, by splitting
the face across its longest edge.
"""

import numpy as np

from meshclash.kernel.arrays import Bools, Floats
from meshclash.mesh.faces import degenerate_faces
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind
from meshclash.repairs.draft import Draft

_TWO_FACES = EdgeKind.MANIFOLD.value, EdgeKind.INCONSISTENT.value


def delete_degenerate(draft: Draft) -> Draft:
    """Delete the faces whose area is exactly zero."""
    return draft.without(degenerate_faces(draft.vertices, draft.faces), "degenerate-face")


def delete_rounded_degenerate(draft: Draft, rounding: float) -> Draft:
    """Delete the faces that only `rounding` gives an area, if they cause a fault.

    They do if they are not joined to the surface, or if they close a T-junction whose two sides
    intersect.
    """
    topology = draft.distinct_topology
    triangles = draft.vertices[topology.faces]
    is_thin = is_thinner_than(triangles, rounding)
    if not is_thin.any():
        return draft
    is_faulty = ~np.isin(topology.kind, _TWO_FACES).reshape(-1, 3).any(axis=1)
    # Splitting a neighbour cannot close the gap that a needle with two close corners would leave.
    is_cap = is_thin & ~is_faulty & (_edge_lengths(triangles).min(axis=1) > 2 * rounding)
    if is_cap.any():
        crossing = Mesh(draft.vertices, topology.faces).self_intersections()
        is_faulty |= is_cap & np.isin(topology.faces, topology.faces[crossing]).all(axis=1)
    deleted = np.zeros(len(draft.faces), np.bool_)
    deleted[draft.distinct] = is_thin & is_faulty
    return draft.without(deleted[draft.topology.first_copy], "degenerate-face")


def is_thinner_than(triangles: Floats, height: float) -> Bools:
    """Test whether each triangle's least height is at most `height`."""
    a, b, c = np.moveaxis(triangles, -2, 0)
    twice_area = np.linalg.norm(np.cross(b - a, c - a), axis=-1)
    return np.asarray(twice_area <= height * _edge_lengths(triangles).max(axis=-1))


def _edge_lengths(triangles: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(triangles - np.roll(triangles, 1, axis=-2), axis=-1)
    return lengths
