"""The solid that a mesh stands for, however its faces are wound, repeated or cut.

The solid is the union of what the mesh's shells enclose, less its cavities. Five steps find it.

1. Cracks and T-junctions are closed, and copies of a face are merged (`mending.py`).
2. A shell that is closed as it is wound encloses the points where its winding number is not 0.
3. In any other shell, the winding is disregarded. A patch of faces is a wall if it has the open air
   on one side only. With air on both sides it is a sheet, and encloses nothing (`walls.py`).
4. A shell inside another is a cavity or more material, as its winding says. Where the winding has
   no clear majority, nested shells alternate between cavity and material (`nesting.py`).
5. Faces with material on both sides are left out of the solid's boundary (`boundary.py`).

Some regions can be read as material or as air. These are left out of the solid and kept as its
`doubtful` part, so that a caller can tell when an answer depends on them.

A mesh of closed shells that are all wound the same way is its own solid, and skips steps 1 to 4.
"""

from typing import NamedTuple

import numpy as np

from meshclash.broadphase.pairs import overlapping_pairs
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arrays import Bools, Floats, Indices
from meshclash.mesh.measures import Pieces, measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.boundary import without_buried_faces
from meshclash.mesh.solid.mending import mend
from meshclash.mesh.solid.nesting import nest
from meshclash.mesh.solid.patches import repeated
from meshclash.mesh.solid.walls import find_walls

# A gap is a hairline crack if it is narrower than this fraction of the mesh's diagonal. That is a
# tenth of the default clash tolerance.
_CRACK_PER_DIAGONAL = 1e-6
# It is also one if rounding can explain it: that moves each side of the gap by the precision, and
# we allow as much again for the exporter's arithmetic.
_CRACK_PER_PRECISION = 4.0
# Coarse coordinates must not close a part's real features, so the width has this upper limit.
_MAX_CRACK_PER_DIAGONAL = 1e-3
# Points are placed a crack's width off the faces. Their own rounding must be a small part of that.
_MIN_CRACK_PER_COORDINATE = 256 * EPSILON

# The numbers of faces for which it pays to trim only round one place. A smaller mesh is trimmed
# whole in no more time. A larger one would build a large BVH for each of many places.
_TRIMMED_LOCALLY = range(256, 4096)

_FEW_SHELLS = 100  # Up to here, comparing all pairs of boxes is quicker than building a tree.


class Crowding(NamedTuple):
    """Which faces of a boundary may be buried. The first three have a row for each face."""

    shell: Indices
    may_be_buried: Bools
    is_branched: Bools  # whether the face's shell may have inner walls
    first_faces: Indices  # one for each shell that may have buried faces
    crack: float


class Solid(NamedTuple):
    """A solid, as two meshes. For a clean mesh, both are the mesh itself."""

    material: Mesh  # contains the solid's points; for a sheet, it is the boundary
    boundary: Mesh  # the faces between the solid and the air, and any sheets
    crowding: Crowding | None = None  # `None` if no face of `boundary` is buried
    is_sheet: bool = False  # whether it encloses next to nothing
    has_sheets: bool = False
    shell: Indices | None = None  # for each face of `material`; `None` if there is only one
    doubtful: Mesh | None = None  # contains the points that may be material too
    displacement: float = 0.0  # the furthest that closing cracks moved the surface


def solid_of(mesh: Mesh) -> Solid:
    """Return the solid that a mesh stands for, without step 5. The mesh must have faces."""
    mesh._require_finite()
    return _as_it_is(mesh) if mesh._derived(_is_one_closed_shell) else mesh._derived(_find_solid)


def trimmed_solid_of(mesh: Mesh) -> Solid:
    """Return the solid with step 5 too, which is the costliest."""
    return mesh._derived(_trim)


def trimmed_solid_near(mesh: Mesh, box: Floats) -> Solid:
    """Return a solid that has no buried faces in a (2, 3) box. It may have some elsewhere."""
    solid = solid_of(mesh)
    if solid.crowding and len(solid.boundary.faces) in _TRIMMED_LOCALLY:
        corners = solid.boundary.vertices[solid.boundary.faces.T]
        is_near = ((corners.min(axis=0) <= box[1]) & (corners.max(axis=0) >= box[0])).all(axis=1)
        return _trimmed(solid, solid.crowding, is_near & solid.crowding.may_be_buried)
    return trimmed_solid_of(mesh)


def _trim(mesh: Mesh) -> Solid:
    solid = solid_of(mesh)
    crowding = solid.crowding
    return _trimmed(solid, crowding, crowding.may_be_buried) if crowding else solid


def _trimmed(solid: Solid, crowding: Crowding, chosen: Bools) -> Solid:
    if not chosen.any():
        return solid
    faces = solid.boundary._faces
    trimmed = without_buried_faces(solid.material, faces[chosen], faces[~chosen], crowding.crack)
    return solid._replace(boundary=trimmed or solid.boundary, crowding=None)


def _is_one_closed_shell(mesh: Mesh) -> bool:
    topology = mesh._topology
    return topology.is_manifold and not np.count_nonzero(topology.shell)


def _as_it_is(mesh: Mesh) -> Solid:
    is_sheet = mesh._interior.is_sheet
    return Solid(mesh, mesh, is_sheet=is_sheet, has_sheets=is_sheet)


def _find_solid(mesh: Mesh) -> Solid:
    vertices, crack = mesh._vertices, _crack_width(mesh)
    if (shells := _sound_shells(mesh)) and not mesh._interior.is_sheet:
        is_branched = np.zeros(len(mesh.faces), np.bool_)
        crowding = _crowding(shells, _near_other_shells(shells, crack), is_branched, crack)
        return Solid(mesh, mesh, crowding, shell=shells.of_face)
    mended = mend(mesh, crack)
    if not len(mended.faces):
        return Solid(mesh, mesh, is_sheet=True, has_sheets=True)
    if (
        (mended.net == 1).all()
        and mended.displacement
        and _is_one_closed_shell(whole := Mesh(vertices, mended.faces))
    ):
        return _as_it_is(whole)._replace(displacement=mended.displacement)
    walls = find_walls(vertices, mended, crack)
    shells = measure(vertices, walls.faces, walls.shell)
    is_crowded = _near_other_shells(shells, crack)
    weight, is_doubtful = nest(vertices, walls, is_crowded, crack)

    faces = repeated(walls.faces, weight)
    material = mesh if np.array_equal(faces, mesh._topology.faces) else Mesh(vertices, faces)
    is_sheet = not weight.any() or material._interior.is_sheet
    surface = material if (np.abs(weight) == 1).all() else Mesh(vertices, walls.faces)
    doubtful = repeated(walls.faces, is_doubtful * walls.outward)
    return Solid(
        surface if is_sheet else material,
        surface,
        None if is_sheet else _crowding(shells, is_crowded, walls.is_branched, crack),
        is_sheet,
        is_sheet or bool((walls.is_sheet & (weight == 0)).any()),
        np.repeat(walls.shell, np.abs(weight)),
        Mesh(vertices, doubtful) if len(doubtful) else None,
        mended.displacement,
    )


def _sound_shells(mesh: Mesh) -> Pieces | None:
    """Return the shells if all are closed and wound the same way, and none is a doubled face."""
    topology = mesh._topology
    if not topology.is_manifold or np.bincount(topology.shell).min() == 2:
        return None
    shells = measure(mesh._vertices, topology.faces, topology.shell)
    return shells if shells.volume.min() > 0 or shells.volume.max() < 0 else None


def _crowding(
    shells: Pieces, is_crowded: Bools, is_branched: Bools, crack: float
) -> Crowding | None:
    if not (may_be_buried := is_crowded | is_branched).any():
        return None
    first_faces = shells.first_face[may_be_buried[shells.first_face]]
    return Crowding(shells.of_face, may_be_buried, is_branched, first_faces, crack)


def _crack_width(mesh: Mesh) -> float:
    diagonal = float(np.hypot.reduce(mesh.bounds[1] - mesh.bounds[0]))
    width = max(_CRACK_PER_DIAGONAL * diagonal, _CRACK_PER_PRECISION * mesh.precision)
    least = _MIN_CRACK_PER_COORDINATE * float(np.abs(mesh.bounds).max())
    return max(min(width, _MAX_CRACK_PER_DIAGONAL * diagonal), least)


def _near_other_shells(shells: Pieces, crack: float) -> Bools:
    """Mark the faces of the shells whose boxes come within a crack's width of another's."""
    low, high = shells.low - crack, shells.high + crack
    if len(shells) <= _FEW_SHELLS:
        reaches = (low[:, None] <= high).all(axis=2)
        is_near: Bools = (reaches & reaches.T).sum(axis=1) > 1  # each box meets itself
    else:
        is_near = np.zeros(len(shells), np.bool_)
        is_near[overlapping_pairs(np.stack([low, high], axis=1))] = True
    return is_near[shells.of_face]
