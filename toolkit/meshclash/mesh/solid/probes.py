"""Winding numbers just in front of faces and just behind them."""

import numpy as np

from meshclash.kernel.arrays import Floats, Ints
from meshclash.mesh.faces import crossed
from meshclash.mesh.mesh import Mesh

# A copy of the mesh is made if rays along another axis cross this many times fewer faces.
_MIN_GAIN = 8.0


def windings_beside(mesh: Mesh, points: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Return the winding numbers at `points + offsets`, and those at `points - offsets`.

    A winding number costs as much as the faces that are above the point. In a column of shells,
    probing every shell would take quadratic time, so such a mesh is turned on its side.
    """
    probes = np.stack([points + offsets, points - offsets])
    if (turned := mesh._derived(_turned)) is not None:
        mesh, probes = turned[0], probes[..., turned[1]]
    in_front, behind = mesh.winding_number(probes)
    return in_front, behind


def _turned(mesh: Mesh) -> tuple[Mesh, Ints] | None:
    """Return a copy with its axes in a better order, and that order. `None` if little is gained."""
    a, b, c = mesh.vertices[mesh.faces.T]
    # A ray along an axis crosses, on average, the faces' projected area over the box's section.
    crossings = np.abs(crossed(b - a, c - a)).sum(axis=0) * (mesh.bounds[1] - mesh.bounds[0])
    if _MIN_GAIN * crossings.min() >= crossings[2]:
        return None
    axes = np.roll(np.arange(3), 2 - crossings.argmin())
    return Mesh(mesh.vertices[:, axes], mesh.faces), axes
