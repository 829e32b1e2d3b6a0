"""What a file declares about a part's topology, in the part's metadata. 3MF and robots do."""

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.plugins import RuleContext


def may_be_open(context: RuleContext) -> bool:
    """Return whether the mesh is a support or a surface, which need not be closed."""
    return all(part.metadata.get("open") == "allowed" for part in context.parts)


def is_union(context: RuleContext) -> bool:
    """Return whether the mesh is a robot's link, which is defined as the union of its shapes."""
    return all(part.metadata.get("class") == "link" for part in context.parts)


def has_indexed_edges(context: RuleContext) -> bool:
    """Return whether the file defines an edge by its vertices' indices, and not by their places."""
    return all(part.metadata.get("edges") == "by-index" for part in context.parts)


def indexed_surface(context: RuleContext) -> "plugins.Surface":
    """Return the topology that the file's indices define. Its coordinates mean nothing.

    Each vertex is moved to a place of its own, so that none is welded. Faces and half-edges are
    numbered as in `context.surface`.
    """
    mesh = context.mesh
    places = np.zeros(mesh.vertices.shape)
    places[:, 0] = np.arange(len(places))
    return plugins.Surface(mc.Mesh(places, mesh.faces[context.surface.face_index]), 0)
