"""The faces of a surface that enclose something."""

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.builtin._arrays import Bools

_MAX_OPEN = 64  # the number of open components that are kept; a heuristic


def solid_mesh(surface: "plugins.Surface", among: Bools | bool = True) -> "mc.Mesh":
    """Return a mesh for inside tests: the closed shells and the largest open components.

    `among` is a mask that limits the faces further. Small open components, such as the leaves of a
    plant, are left out because they enclose nothing and each boundary edge slows a test down.
    """
    pieces = surface.components
    wanted = surface.shell_is_closed[surface.shells.of_face]
    open_pieces = np.unique(pieces.of_face[~wanted])
    largest = open_pieces[np.argsort(-pieces.area[open_pieces], kind="stable")[:_MAX_OPEN]]
    wanted = (wanted | np.isin(pieces.of_face, largest)) & among
    return surface.mesh if wanted.all() else surface.subset(wanted)
