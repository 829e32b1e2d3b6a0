"""Turn the closed shells that look inward, unless they are the walls of cavities.

Shells are settled from the outside in. One that looks inward is a cavity if material surrounds it.
If a shell is turned, so is a shell directly inside it that would otherwise look the same way: the
two were a hollow solid that was inside out as a whole.
"""

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.faces import unit_normals
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.patches import Patches, repeated
from meshclash.mesh.solid.probes import windings_beside
from meshclash.repairs.draft import Draft

# The sign of a shell's volume means nothing if its mean thickness is under this share of its
# diagonal. The rule `inside-out` has the same limit.
_MIN_THICKNESS = 1e-7
# Each level of nesting costs a pass over the mesh, so shells that lie deeper are left as they are.
_MAX_DEPTH = 16


def turn_inside_out(draft: Draft, offset: float) -> Draft:
    """Turn the shells. The winding number is tested at `offset` from their faces."""
    vertices, faces = draft.vertices, draft.topology.faces
    patches = Patches(vertices, draft.topology)
    shell = patches.of_face
    shells = measure(vertices, faces, shell)
    is_consistent = np.bincount(shell, patches.turn < 0) == 0
    has_volume = np.abs(patches.volume) > _MIN_THICKNESS * shells.area * shells.diagonal
    sign = np.sign(patches.volume).astype(np.int64) * (has_volume & is_consistent)
    is_closed = patches.is_closed & (sign != 0)
    if not (is_closed & (sign < 0)).any():
        return draft

    # An open shell is never turned, but it can surround a cavity.
    sign *= is_closed | patches.encloses
    probes = _Probes(vertices, faces, shell, sign, offset)
    depth = probes.least_winding(is_closed, sign)
    weight = np.where(is_closed, 1, sign)  # -1 for the shells that are to be turned
    is_turned = np.zeros(len(sign), np.bool_)
    for level in np.unique(depth[is_closed])[:_MAX_DEPTH]:
        chosen, outer = is_closed & (depth == level), (sign != 0) & (~is_closed | (depth < level))
        in_material = probes.least_winding(chosen, weight * outer) > 0
        in_turned = probes.least_winding(chosen, sign * (is_turned & (depth == level - 1))) > 0
        is_turned |= chosen & np.where(in_material, in_turned & (sign > 0), sign < 0)
        weight[is_turned] = -1
    return draft.turned(is_turned[shell]).counted("inside-out", is_turned.sum())


class _Probes:
    """A point just outside the middle of each face. `sign` is -1 for a shell that looks inward."""

    def __init__(
        self, vertices: Floats, faces: Indices, shell: Indices, sign: Ints, offset: float
    ) -> None:
        self._vertices, self._faces, self._shell = vertices, faces, shell
        triangles = vertices[faces]
        self._points = triangles.mean(axis=1)
        self._offsets = offset * sign[shell, None] * unit_normals(triangles)

    def least_winding(self, chosen: Bools, weight: Ints) -> Ints:
        """Return the least winding number just outside each chosen shell, and at least 0.

        It is that of the shells with a `weight` of 1, and of those with -1 turned over.
        """
        least = np.zeros(len(chosen), np.int64)
        if np.count_nonzero(chosen | (weight != 0)) > 1 and weight.any():
            mesh = Mesh(self._vertices, repeated(self._faces, weight[self._shell]))
            rows = chosen[self._shell]
            outside, _ = windings_beside(mesh, self._points[rows], self._offsets[rows])
            least[chosen] = len(chosen)
            np.minimum.at(least, self._shell[rows], np.rint(outside).clip(min=0).astype(np.int64))
        return least
