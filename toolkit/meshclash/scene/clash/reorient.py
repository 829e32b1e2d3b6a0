"""A mesh's flipped faces, turned back for judging.

Beside a flipped face the winding number puts the inside on the wrong side of the wall. A part that
rests there would seem to be sunk, and one that is sunk there to rest.
"""

from weakref import WeakKeyDictionary

import numpy as np

from meshclash.kernel.arrays import Bools
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, connected_groups, welded_topology

_REWOUND: WeakKeyDictionary[Mesh, Mesh | None] = WeakKeyDictionary()


def rewound(mesh: Mesh) -> Mesh:
    """The same faces in order, each wound as most of its shell is: often `mesh` itself."""
    if mesh not in _REWOUND:
        flipped = _flipped(mesh)
        faces = (
            np.where(flipped[:, None], mesh.faces[:, ::-1], mesh.faces) if flipped.any() else None
        )
        _REWOUND[mesh] = None if faces is None else Mesh(mesh.vertices, faces)
    return _REWOUND[mesh] or mesh


def _flipped(mesh: Mesh) -> Bools:
    """Each face is two items, as it is and turned over. Those that agree across an edge join."""
    edges = welded_topology(mesh._vertices, mesh._faces)
    disagrees = edges.kind == EdgeKind.INCONSISTENT.value
    if not disagrees.any():
        return np.zeros(len(mesh.faces), np.bool_)
    joined = disagrees | (edges.kind == EdgeKind.MANIFOLD.value)
    sides = np.arange(len(joined), dtype=np.int32)
    partners = np.where(joined, edges.edge, sides)
    links = (2 * (partners // 3) + (disagrees & (partners != sides))).reshape(-1, 3)
    groups = connected_groups(np.hstack([links, links ^ 1]).reshape(-1, 3).astype(np.int32))
    as_is, turned = groups[0::2], groups[1::2]
    votes = np.bincount(as_is, minlength=len(groups))
    return np.asarray(2 * votes[turned] + (turned < as_is) > 2 * votes[as_is])  # with a tie-break
