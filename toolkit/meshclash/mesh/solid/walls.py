"""Decide which faces are the walls of a solid, and which way is out.

A shell that is closed as it is wound is taken as it is. The other faces are split into patches:

- A closed patch is a wall, and the sign of its volume says which way is out.
- An open patch with the open air mostly on one side is a wall that faces that side.
- Any other patch that encloses a volume by its shape is a wall, like a closed one.
- The rest are sheets, fins and partitions, which bound nothing.

Before that, two kinds of patch are removed: the second side of a two-sided surface, and the doubled
faces where two blocks of one shell meet. The patches on either side of them then join up.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.faces import unit_normals
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.mending import Mended
from meshclash.mesh.solid.patches import Patches, face_areas, renumbered, repeated
from meshclash.mesh.solid.probes import windings_beside
from meshclash.mesh.solid.visibility import Visibility
from meshclash.mesh.topology import EdgeKind, Topology

# A winding has a clear majority if the mean of `lean` exceeds this: four faces in five agree.
CLEAR_MAJORITY = 0.6

# A side is hidden if under this share of its rays escape. A few get out through holes.
_HIDDEN = 0.02
# A patch is a wall if the escapes from one side are under this share of those from the other. From
# inside a cube, 0.2 escape if one side is missing, 0.4 if two are, and 0.6 if three are.
_ONE_SIDED = 0.5
# Where two blocks meet there are twice as many faces as on their outside. This is halfway.
_DOUBLED = 1.5
# The two sides of a quad that is not flat may be cut along different diagonals. They still count as
# one surface if they are closer than this share of a face's size, the square root of its area.
_WARP = 0.02


class Walls(NamedTuple):
    """Distinct faces, and what is known of each. A weight counts a face as `repeated` does."""

    faces: Indices
    shell: Indices
    outward: Ints  # the weight that makes the face's shell point outward
    lean: Floats  # 1 if the mesh winds the face outward, -1 if inward, and 0 if both ways
    is_sheet: Bools  # whether the face bounds nothing, so that its weight will be 0
    is_doubtful: Bools  # whether it is a sheet that may be meant as a wall
    is_branched: Bools  # whether its shell has edges with three faces or more
    is_trusted: Bools  # whether its shell is closed as it is wound


def find_walls(vertices: Floats, mended: Mended, crack: float) -> Walls:
    is_trusted = _in_closed_shell(vertices, mended, crack)
    if is_trusted.all():
        return _as_wound(vertices, mended, is_trusted)
    others = _by_patches(vertices, mended, ~is_trusted, crack)
    if not is_trusted.any():
        return others
    trusted = _as_wound(vertices, mended, is_trusted)
    others = others._replace(shell=others.shell + trusted.shell.max() + 1)
    return Walls._make(
        np.concatenate([getattr(trusted, f), getattr(others, f)]) for f in Walls._fields
    )


def _in_closed_shell(vertices: Floats, mended: Mended, crack: float) -> Bools:
    """Mark the faces of the shells that are closed as they are wound, and are not two-sided.

    A two-sided surface is closed too, but it has the winding number 0 on both of its sides.
    """
    topology, net, shell = mended.topology, mended.net, mended.topology.shell
    direction = np.sign(np.roll(mended.faces, -1, axis=1) - mended.faces)
    surplus = np.bincount(topology.edge, (direction * net[:, None]).ravel(), topology.edge.size)
    is_closed = ~_any_in_shell(shell, np.asarray(surplus.reshape(-1, 3).any(axis=1)))
    is_closed &= _any_in_shell(shell, net != 0)
    is_suspect = is_closed & ((net == 0) | _is_on_branch(topology))
    if is_suspect.any():
        faces = mended.faces[is_suspect]
        corners, closed = vertices[faces], Mesh(vertices, repeated(mended.faces, net * is_closed))
        offsets = np.maximum(crack, _WARP * np.sqrt(face_areas(vertices, faces)))[:, None]
        sides = windings_beside(closed, corners.mean(axis=1), offsets * unit_normals(corners))
        is_suspect[is_suspect] = ~np.any(sides, axis=0)
    return is_closed & ~_any_in_shell(shell, is_suspect)


def _as_wound(vertices: Floats, mended: Mended, chosen: Bools) -> Walls:
    faces, net = mended.faces[chosen], mended.net[chosen]
    shell = renumbered(mended.topology.shell[chosen])
    copies = np.zeros(shell.max() + 1, np.int64)  # of each whole shell, which counts only once
    np.gcd.at(copies, shell, net)
    net = net // copies[shell]
    counted = repeated(faces, net), np.repeat(shell, np.abs(net))
    sign = _sign(measure(vertices, *counted).volume)[shell]
    is_branched = _any_in_shell(shell, _is_on_branch(mended.topology)[chosen])
    no = np.zeros(len(faces), np.bool_)
    return Walls(faces, shell, sign * net, sign.astype(float), no, no, is_branched, ~no)


def _by_patches(vertices: Floats, mended: Mended, chosen: Bools, crack: float) -> Walls:
    topology = mended.topology if chosen.all() else Topology(mended.faces[chosen], len(vertices))
    patches = Patches(vertices, topology)
    net = (mended.net[chosen] * patches.turn).astype(float)
    if (patches.is_branched & ~patches.is_closed).any():
        patches, net = _without_extra_layers(patches, mended.copies[chosen], net, crack)
    patch, net = patches.of_face, net.clip(-1, 1)
    signed_area = np.bincount(patch, net * face_areas(vertices, patches.faces))
    as_wound = np.sign(signed_area) * (np.abs(signed_area) > CLEAR_MAJORITY * patches.area)
    side, is_sheet, is_doubtful = _judge(patches, as_wound.astype(np.int64), crack)
    # Open walls that share edges belong to one shell. Any other patch is a shell of its own.
    is_alone, joined = (patches.is_closed | is_sheet)[patch], patches.topology.shell
    return Walls(
        patches.faces,
        renumbered(np.where(is_alone, patch, len(patches) + joined)),
        side[patch],
        side[patch] * net,
        is_sheet[patch],
        is_doubtful[patch],
        patches.is_branched[patch],
        np.zeros(len(patch), np.bool_),
    )


def _without_extra_layers(
    patches: Patches, copies: Ints, net: Floats, crack: float
) -> tuple[Patches, Floats]:
    """Remove second sides, and the faces between blocks. Return the new patches and their `net`."""
    visibility = Visibility(patches, crack)
    layers, rows = visibility.layers(copies, net), visibility.open
    is_extra, is_hidden = layers.is_redundant, np.maximum(*visibility.escapes) < _HIDDEN
    if (visible_area := patches.area[rows] * ~is_hidden).any():
        usual = np.average(layers.copies, weights=visible_area)
        is_extra = is_extra | (is_hidden & (layers.copies > _DOUBLED * usual))
    if not is_extra.any():
        return patches, net
    patch_net, is_kept = np.full(len(patches), np.nan), np.ones(len(patches), np.bool_)
    patch_net[rows], is_kept[rows] = layers.net, ~is_extra
    net = np.where(patches.is_closed[patches.of_face], net, patch_net[patches.of_face])
    kept = is_kept[patches.of_face]
    joined = Patches(patches.vertices, Topology(patches.faces[kept], len(patches.vertices)))
    return joined, net[kept] * joined.turn


def _judge(patches: Patches, as_wound: Ints, crack: float) -> tuple[Ints, Bools, Bools]:
    """Return for each patch the side that is out, whether it is a sheet, and whether in doubt.

    `as_wound` is the side that the mesh's winding clearly says is out, or 0.
    """
    side, is_sheet = _sign(patches.volume), ~patches.encloses
    is_doubtful = np.zeros(len(patches), np.bool_)
    if np.count_nonzero(~patches.is_closed) <= 1 and not is_sheet.any():
        return side, is_sheet, is_doubtful
    visibility = Visibility(patches, crack)
    rows, (in_front, behind) = visibility.open, visibility.escapes
    most, least = np.maximum(in_front, behind), np.minimum(in_front, behind)
    is_hidden = most < _HIDDEN
    by_rays = ~is_hidden & (least < _ONE_SIDED * most)
    # Loose patches round a sealed cavity are hidden, and only their winding tells of it.
    by_winding = is_hidden & is_sheet[rows] & ~patches.is_branched[rows] & (as_wound[rows] != 0)
    choices = _sign(in_front - behind), as_wound[rows]
    side[rows] = np.select([by_rays, by_winding], choices, side[rows])
    is_sheet[rows] &= ~(by_rays | by_winding)
    if is_sheet.any():
        is_doubtful[rows] = is_sheet[rows] & ~is_hidden & visibility.has_opposite_faces(-side[rows])
    return side, is_sheet, is_doubtful


def _is_on_branch(topology: Topology) -> Bools:
    return np.asarray((topology.kind == EdgeKind.NONMANIFOLD.value).reshape(-1, 3).any(axis=1))


def _any_in_shell(shell: Indices, is_marked: Bools) -> Bools:
    """Mark every face of the shells that have a marked face."""
    return (np.bincount(shell, is_marked) > 0)[shell]


def _sign(values: Floats) -> Ints:
    return np.where(values < 0, -1, 1)
