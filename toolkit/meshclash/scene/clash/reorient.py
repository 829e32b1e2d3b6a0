"""Make the winding of a mesh consistent, by turning over the minority of faces in each shell.

Near a flipped face, the winding number puts the inside on the wrong side of the surface. A part
that rests on that face would seem to overlap, and one that overlaps there would seem to rest.
"""

import numpy as np

from meshclash.kernel.arrays import Bools
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, connected_groups


def reoriented(mesh: Mesh) -> Mesh:
    """Return a consistently wound mesh with the same face indices: `mesh` itself if it is one."""
    return mesh._derived(_reoriented_copy) or mesh


def _reoriented_copy(mesh: Mesh) -> Mesh | None:
    """Return `None` if no face is flipped, so that the mesh's cache does not refer to the mesh."""
    flipped = _flipped_faces(mesh)
    if not flipped.any():
        return None
    return Mesh(mesh.vertices, np.where(flipped[:, None], mesh.faces[:, ::-1], mesh.faces))


def _flipped_faces(mesh: Mesh) -> Bools:
    """Find the faces that are wound against the majority of their shell.

    The method uses the orientation double cover. Face f has two nodes in a graph: 2f as it is, and
    2f + 1 turned over. Two nodes are joined if they agree in winding across an edge. An orientable
    shell then forms two components, one for each consistent orientation, and we keep the one that
    leaves more faces as they are. A Moebius strip forms a single component, and is left alone.
    """
    topology = mesh._topology
    disagrees = topology.kind == EdgeKind.INCONSISTENT.value
    if not disagrees.any():
        return np.zeros(len(mesh.faces), np.bool_)
    has_two_faces = disagrees | (topology.kind == EdgeKind.MANIFOLD.value)
    half_edges = np.arange(len(has_two_faces), dtype=np.int32)
    # The later half-edge of each edge points to its twin. Every other one points to itself.
    twins = np.where(has_two_faces, topology.edge, half_edges)
    neighbours = (2 * (twins // 3) + (disagrees & (twins != half_edges))).reshape(-1, 3)
    graph = np.hstack([neighbours, neighbours ^ 1]).reshape(-1, 3).astype(np.int32)
    components = connected_groups(graph)
    as_is, turned = components[0::2], components[1::2]
    votes = np.bincount(as_is, minlength=len(components))
    # A tie goes to the component with the lower number.
    return np.asarray(2 * votes[turned] + (turned < as_is) > 2 * votes[as_is])
