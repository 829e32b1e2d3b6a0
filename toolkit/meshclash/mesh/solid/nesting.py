"""Decide which shells are cavities.

If every shell is closed as it is wound, the winding stands. Otherwise only a nested shell, which
has material all round it, can be a cavity:

- If it and the outer shells each have a clear majority, it is a cavity when they are opposite.
- If not, the even-odd rule decides: it is a cavity when an odd number of shells surround it.

A region that is taken for air is in doubt in three cases: a cavity whose winding leans the other
way, a cavity by the even-odd rule that other shells run through, and the place where two shells
of opposite winding run through each other and cancel.
"""

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.patches import face_areas, renumbered, repeated, sample
from meshclash.mesh.solid.probes import windings_beside
from meshclash.mesh.solid.walls import CLEAR_MAJORITY, Walls

_SAMPLES = 32  # on each shell
_LEANING = 0.35  # a mean `lean` above this is more than two faces in three
# A shell that runs through another is taken for a block beside it, and not for a cavity in it, if
# the other has at least this share of its volume. A rod through a cavity has less.
_COMPARABLE_VOLUME = 0.5


def nest(vertices: Floats, walls: Walls, is_crowded: Bools, crack: float) -> tuple[Ints, Bools]:
    """Return each face's weight in the solid, and whether it bounds a region that is in doubt.

    `is_crowded` marks the faces of the shells that are near enough to others to be nested.
    """
    outward, shell = walls.outward * ~walls.is_sheet, walls.shell
    is_trusted, chosen = walls.is_trusted.all(), is_crowded & (outward != 0)
    as_wound = np.where(walls.lean < 0, -outward, outward) if is_trusted else outward
    # No shell is a cavity if all are clearly wound the same way.
    leans = walls.lean[outward != 0]
    if not chosen.any() or (leans == 1).all() or (leans == -1).all():
        return as_wound, walls.is_doubtful

    area = face_areas(vertices, walls.faces) * (outward != 0)
    shell_area = np.bincount(shell, area).clip(min=np.finfo(float).tiny)
    lean = np.bincount(shell, area * walls.lean) / shell_area
    filled = Mesh(vertices, repeated(walls.faces, outward))
    least, most = _count_surrounding(filled, walls, chosen, crack)
    is_nested = least > 0
    outer_area = shell_area * ~is_nested
    outer_lean = float(np.average(lean, weights=outer_area)) if outer_area.any() else 0.0
    if is_trusted:
        cancels = ~is_nested & (most > 0) & ((lean < 0) != (outer_lean < 0))
        return as_wound, cancels[shell]

    # The outer shells say whether the whole mesh is inside out.
    lean = -lean if outer_lean < -_LEANING else lean
    is_clear = np.minimum(np.abs(lean), abs(outer_lean)) > CLEAR_MAJORITY
    is_cavity, is_doubtful = is_nested & is_clear & (lean < 0), np.zeros(len(lean), np.bool_)
    if (is_odd := ~is_clear & is_nested & (least % 2 == 1)).any():
        crossing = _largest_crossing_share(filled, np.repeat(shell, np.abs(outward)), len(lean))
        is_odd &= (crossing < _COMPARABLE_VOLUME) | (lean < -CLEAR_MAJORITY)
        is_cavity, is_doubtful = is_cavity | is_odd, is_odd & ((lean > _LEANING) | (crossing > 0))
    return np.where(is_cavity[shell], -outward, outward), walls.is_doubtful | is_doubtful[shell]


def _count_surrounding(
    filled: Mesh, walls: Walls, chosen: Bools, crack: float
) -> tuple[Ints, Ints]:
    """For each shell, return the least and the greatest number of other shells round its samples.

    `filled` has every shell pointing outward. A shell that only abuts another has it on one side
    of the face, and that does not count.
    """
    faces = repeated(walls.faces[chosen], np.sign(walls.outward[chosen]))
    points, normals, _ = sample(filled._vertices, faces, renumbered(walls.shell[chosen]), _SAMPLES)
    outside, inside = windings_beside(filled, points, crack * normals)
    counts = np.rint(np.minimum(outside, inside - 1)).astype(np.int64)
    least, most = np.zeros((2, walls.shell.max() + 1), np.int64)
    rows = np.unique(walls.shell[chosen])
    least[rows], most[rows] = counts.min(axis=1), counts.max(axis=1)
    return least, most


def _largest_crossing_share(filled: Mesh, shell: Ints, count: int) -> Floats:
    """For each shell, divide the volume of the largest other one that it intersects by its own."""
    own = renumbered(shell)
    volume = np.abs(measure(filled._vertices, filled._faces, own).volume)[own]
    pairs = filled.self_intersections()
    a, b = np.vstack([pairs, pairs[:, ::-1]]).T
    shares = np.zeros(count)
    ratios = np.divide(volume[b], volume[a], out=np.ones(len(a)), where=volume[a] > 0)
    np.maximum.at(shares, shell[a], ratios * (shell[a] != shell[b]))
    return shares
