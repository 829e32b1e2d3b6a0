"""The part of a surface that has an inside."""

import numpy as np

import meshclash as mc
from meshclash import plugins
from meshclash.builtin._arrays import Bools

_MOST_OPEN = 64


def solid(surface: "plugins.Surface", among: Bools | bool = True) -> "mc.Mesh":
    """A mesh for inside tests: the closed shells and the largest open pieces, `among` some faces.

    Each test takes time for every open edge, and the leaves of a tree enclose nothing.
    """
    pieces = surface.components
    wanted = surface.shell_is_closed[surface.shells.of_face]
    open_pieces = np.unique(pieces.of_face[~wanted])
    largest = open_pieces[np.argsort(-pieces.area[open_pieces], kind="stable")[:_MOST_OPEN]]
    wanted = (wanted | np.isin(pieces.of_face, largest)) & among
    return surface.mesh if wanted.all() else surface.subset(wanted)
