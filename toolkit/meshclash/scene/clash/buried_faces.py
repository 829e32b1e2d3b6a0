"""Take a pair's buried faces out of the ball's way, where they may be in it.

Trimming a solid's boundary costs more than most searches. It only matters if a buried face lies in
the other part, and that takes two shells that both reach the other part, or one with inner walls.
"""

import numpy as np

from meshclash.kernel.arrays import Ints
from meshclash.kernel.transforms import transformed
from meshclash.mesh.solid.probes import windings_beside
from meshclash.mesh.solid.solid import trimmed_solid_of
from meshclash.scene.clash.pair import Body, Pair

_PROBES = 16  # contact points, each tested for being buried


def without_buried_faces(pair: Pair) -> Pair:
    """Return the pair with trimmed boundaries, or `pair` itself if they would change nothing."""
    a, b = (
        Body(body.part, body.scale, trimmed_solid_of(body.part.mesh))
        if _may_be_in_the_way(pair, body, pair.contacts.pairs[:, column])
        else body
        for column, body in enumerate((pair.a, pair.b))
    )
    return pair if a is pair.a and b is pair.b else Pair(a, b, pair.tolerances)


def _may_be_in_the_way(pair: Pair, body: Body, faces: Ints) -> bool:
    """`faces` has the body's face for each of the pair's contacts."""
    solid, other = body.solid, pair.other_than(body)
    if (crowding := solid.crowding) is None:
        return False
    to_own, to_other = np.linalg.inv(body.part.pose), np.linalg.inv(other.part.pose)
    # A shell without a contact is wholly inside the other part, or wholly outside.
    corners = solid.boundary.vertices[solid.boundary.faces[crowding.first_faces, 0]]
    is_inside = other.solid.material.contains(transformed(to_other @ body.part.pose, corners))
    reaching = np.concatenate([faces, crowding.first_faces[is_inside]])
    reaching = reaching[crowding.may_be_buried[reaching]]
    if not len(reaching):
        return False
    if crowding.is_branched[reaching].any() or np.ptp(crowding.shell[reaching]):
        return True
    # The other part may also lie wholly within a second shell, and then the contacts are buried.
    rows = slice(None, None, len(faces) // _PROBES + 1)
    points = transformed(to_own, pair.contacts.points[rows])
    offsets = crowding.crack * solid.boundary.face_normals[faces[rows]]
    sides = windings_beside(solid.material, points, offsets)
    return not len(faces) or bool((np.abs(sides) > 0.5).all(axis=0).any())
