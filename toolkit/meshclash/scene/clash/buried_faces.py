"""Take a pair's buried faces out of the ball's way, where they may be in it.

Trimming a solid's boundary costs more than most searches. It only matters if a buried face lies in
the other part, and that takes two shells that both reach the other part, or one with inner walls.
"""

import itertools

import numpy as np

from meshclash.kernel.transforms import transformed
from meshclash.mesh.solid.probes import windings_beside
from meshclash.mesh.solid.solid import Crowding, Solid, trimmed_solid_near, trimmed_solid_of
from meshclash.scene.clash.pair import Body, Pair

_PROBES = 16  # contact points, each tested for being buried


def without_buried_faces(pair: Pair, *, is_duplicate: bool = False, locally: bool = False) -> Pair:
    """Return the pair with trimmed boundaries, or `pair` itself if they would change nothing.

    Duplicates are trimmed without that test, since listing their contacts is slow. With `locally`,
    the result serves only to measure the overlap, since buried faces may remain outside it.
    """
    a, b = (
        Body(body.part, body.scale, _trimmed(body, pair.other_than(body) if locally else None))
        if body.solid.crowding and (is_duplicate or _is_in_the_way(pair, body, body.solid.crowding))
        else body
        for body in (pair.a, pair.b)
    )
    return pair if a is pair.a and b is pair.b else Pair(a, b, pair.tolerances, pair.boxes)


def _trimmed(body: Body, near: Body | None) -> Solid:
    if near is None:
        return trimmed_solid_of(body.part.mesh)
    box = list(itertools.product(*near.solid.boundary.bounds.T))
    corners = transformed(np.linalg.inv(body.part.pose) @ near.part.pose, box)
    return trimmed_solid_near(body.part.mesh, np.array([corners.min(axis=0), corners.max(axis=0)]))


def _is_in_the_way(pair: Pair, body: Body, crowding: Crowding) -> bool:
    """Return whether a buried face of `body` may lie in the other part."""
    solid, other = body.solid, pair.other_than(body)
    faces = pair.contacts.pairs[:, 0 if body is pair.a else 1]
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
