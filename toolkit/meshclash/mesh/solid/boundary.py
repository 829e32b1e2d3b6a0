"""The boundary of a union of shells: their faces, less the parts with material on both sides.

A point of a face is buried if the two points a crack's width in front of it and behind it are both
inside. So faces that a hairline gap separates are buried too. That answer can only change where a
copy of the face, moved by the same offset, intersects the mesh. Each face is cut along those
segments by a random binary space partition (Paterson and Yao, 1990), and each piece is tested.

The result is a set of loose triangles with slits up to a few crack widths wide. It serves for
distances, but not for inside tests.
"""

import numpy as np

from meshclash.bvh.collide.queries import pairs_between
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.faces import crossed, normalised, unit_normals
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.probes import windings_beside

# A segment is no reason to cut if it stays within this many crack widths of the triangle's edges.
# That leaves out the segments from a face's own neighbours, unless they form a sharp groove.
_MARGIN = 2.0

# The barycentric weights of the points tested in an open mesh. The centroid alone will not do,
# since a piece may leave the solid through a hole, where there is no face to cut it.
_TESTED_IF_OPEN = np.array([[4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6


def without_buried_faces(
    material: Mesh, faces: Indices, exposed: Indices, crack: float
) -> Mesh | None:
    """Return a mesh of `exposed` and the unburied parts of `faces`, or `None` if none is buried."""
    triangles = material.vertices[faces]
    normals = unit_normals(triangles)
    pieces, face = _cut(triangles, normals, *_segments(material, triangles, normals, crack), crack)
    weights = np.full((1, 3), 1 / 3) if material._interior.is_closed else _TESTED_IF_OPEN
    points = pieces[:, :1] + weights @ (pieces - pieces[:, :1])
    sides = windings_beside(material, points, crack * normals[face, None])
    is_buried = (np.abs(sides) > 0.5).all(axis=(0, 2))
    if not is_buried.any():
        return None
    is_whole = np.bincount(face, is_buried, len(faces)) == 0
    # The tests on a sliver are unreliable, and a wrong one would leave an obstacle in the solid.
    is_kept = ~is_buried & ~is_whole[face] & _is_wider_than(pieces, crack)
    whole = material.vertices[np.vstack([faces[is_whole], exposed])]
    kept = np.vstack([whole, pieces[is_kept]])
    return _loose_mesh(kept) if len(kept) else None


def _loose_mesh(triangles: Floats) -> Mesh:
    return Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))


def _segments(
    material: Mesh, triangles: Floats, normals: Floats, crack: float
) -> tuple[Floats, Ints]:
    """Return the segments in which the moved triangles meet the mesh, and each one's triangle."""
    offsets, pose = crack * normals[:, None], np.eye(4)[None]
    moved = _loose_mesh(np.vstack([triangles + offsets, triangles - offsets]))
    found = pairs_between(moved.bvh._handle, material.bvh._handle, pose, pose)
    contacts = Contacts(found, posed(moved, pose), posed(material, pose))
    lengths = np.hypot.reduce(contacts.segments[:, 1] - contacts.segments[:, 0], axis=1)
    order = np.random.default_rng(0).permutation(np.flatnonzero(lengths > crack))
    return contacts.segments[order], contacts.pairs[order, 0] % len(triangles)


def _cut(
    pieces: Floats, normals: Floats, segments: Floats, owner: Ints, crack: float
) -> tuple[Floats, Ints]:
    """Cut triangles until no segment enters one. Return the pieces, and each one's triangle.

    In each round, every piece that segments enter is cut in three along the first of them.
    """
    face, finished, finished_face = np.arange(len(pieces)), [], []
    while len(pieces):
        enters = _enters(segments, pieces[owner], normals[face[owner]], _MARGIN * crack)
        segments, owner = segments[enters], owner[enters]
        cut, first, row = np.unique(owner, return_index=True, return_inverse=True)
        finished.append(np.delete(pieces, cut, axis=0))
        finished_face.append(np.delete(face, cut))
        pieces = _split(pieces[cut], normals[face[cut]], segments[first]).reshape(-1, 3, 3)
        face = np.repeat(face[cut], 3)
        segments = np.repeat(np.delete(segments, first, axis=0), 3, axis=0)
        owner = (3 * np.delete(row, first)[:, None] + np.arange(3)).ravel()
    return np.concatenate(finished), np.concatenate(finished_face)


def _enters(segments: Floats, triangles: Floats, normals: Floats, margin: float) -> Bools:
    """Test whether each segment has a point that is over `margin` inside its triangle's edges."""
    edges = np.roll(triangles, -1, axis=1) - triangles
    inward = normalised(crossed(normals[:, None], edges).reshape(-1, 3)).reshape(edges.shape)
    start, end = (
        np.einsum("nki,nki->nk", segments[:, [k]] - triangles, inward) - margin for k in (0, 1)
    )
    crossing = np.divide(start, start - end, out=np.zeros_like(start), where=start != end)
    entry, leaving = np.where(start < 0, crossing, 0), np.where(end < 0, crossing, 1)
    is_outside = (np.maximum(start, end) <= 0).any(axis=1)
    return np.asarray(~is_outside & (entry.max(axis=1) < leaving.min(axis=1)))


def _split(triangles: Floats, normals: Floats, segments: Floats) -> Floats:
    """Cut each triangle in three along the line of a segment that enters it, (n, 3, 3, 3)."""
    across = crossed(normals, segments[:, 1] - segments[:, 0])
    heights = np.einsum("nki,ni->nk", triangles - segments[:, :1], across)
    is_above = heights > 0
    alone = (is_above == (is_above.sum(axis=1) == 1)[:, None]).argmax(axis=1)
    corners = np.arange(len(triangles)), (alone + np.arange(3)[:, None]) % 3
    (a, b, c), (height_a, height_b, height_c) = triangles[corners], heights[corners][..., None]
    on_ab = a + (b - a) * (height_a / (height_a - height_b))
    on_ac = a + (c - a) * (height_a / (height_a - height_c))
    return np.array([[a, on_ab, on_ac], [on_ab, b, c], [on_ab, c, on_ac]]).transpose(2, 0, 1, 3)


def _is_wider_than(triangles: Floats, width: float) -> Bools:
    edges = np.roll(triangles, -1, axis=1) - triangles
    twice_area = np.hypot.reduce(crossed(edges[:, 0], edges[:, 1]), axis=1)
    return np.asarray(twice_area > width * np.hypot.reduce(edges, axis=2).max(axis=1))
