"""The objects of a `CollisionManager`, and the queries on two of them.

As in trimesh, a convex mesh is a solid, and two of them overlap by one depth.
"""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.queries import pairs_between
from meshclash.bvh.distance.mesh_mesh import distances_between
from meshclash.compat.data import ContactData, DistanceData
from meshclash.convex import queries
from meshclash.convex.results import Separation
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import find_contained
from meshclash.mesh.pair.operands import Operand, mapped
from meshclash.mesh.pair.queries import contacts

_NO_FACES = (-1, -1)
_ONE_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class Geometry:
    mesh: Mesh
    convex: bool
    solid: bool


class CollisionObject(NamedTuple):
    name: Hashable
    geometry: Geometry
    poses: Floats  # (1, 4, 4)
    bounds: Floats  # in the world


def make_object(name: Hashable, geometry: Geometry, pose: Floats) -> CollisionObject:
    poses = pose[None].copy()
    corners = mapped(poses, np.array([list(itertools.product(*geometry.mesh.bounds.T))]))[0]
    return CollisionObject(name, geometry, poses, np.array([corners.min(0), corners.max(0)]))


def collide(a: CollisionObject, b: CollisionObject) -> bool:
    found = pairs_between(*_handles(a, b), a.poses, b.poses, hasty=True)
    return bool(len(found.pose) or len(_buried_points(a, b)))


def contacts_of(a: CollisionObject, b: CollisionObject) -> list[ContactData]:
    """Of two that collide: one for each pair of faces, or else one for the whole."""
    names = a.name, b.name
    if a.geometry.convex and b.geometry.convex:
        overlap = _between_hulls(a, b)
        point = (overlap.point_a + overlap.point_b) / 2
        return [ContactData(names, _NO_FACES, point, overlap.normal, overlap.depth)]
    found = contacts(a.geometry.mesh, b.geometry.mesh, a.poses, b.poses)
    if not found:
        gap = distances_between(*_handles(a, b), a.poses, b.poses)
        normal, depth = normalised(gap["point_a"] - gap["point_b"])[0], float(gap["distance"][0])
        return [ContactData(names, _NO_FACES, _buried_points(a, b)[0], normal, depth)]
    normals, depths = _face_exits(a, b, found.pairs)
    rows = zip(found.pairs.tolist(), found.points.copy(), normals, depths.tolist())
    return [ContactData(names, *row) for row in rows]


def distance_within(a: CollisionObject, b: CollisionObject, bound: float) -> DistanceData:
    """Infinite beyond the bound; minus the depth if two convex meshes overlap."""
    names = a.name, b.name
    gap = distances_between(*_handles(a, b), a.poses, b.poses, bound)[0]
    buried = _buried_points(a, b) if gap["distance"] else np.empty((0, 3))
    if a.geometry.convex and b.geometry.convex and (len(buried) or not gap["distance"]):
        overlap = _between_hulls(a, b)
        return DistanceData(names, _NO_FACES, (overlap.point_a, overlap.point_b), 0 - overlap.depth)
    if len(buried):
        return DistanceData(names, _NO_FACES, (buried[0], buried[0].copy()), 0.0)
    faces = int(gap["face_a"]), int(gap["face_b"])
    return DistanceData(names, faces, (gap["point_a"], gap["point_b"]), float(gap["distance"]))


def _handles(a: CollisionObject, b: CollisionObject) -> tuple[Records, Records]:
    return a.geometry.mesh.bvh._handle, b.geometry.mesh.bvh._handle


def _buried_points(a: CollisionObject, b: CollisionObject) -> Floats:
    """A point of each shell that lies inside the other object, if that is a solid."""
    points = [np.empty((0, 3))]
    for inner, outer in ((a, b), (b, a)):
        if outer.geometry.solid:
            held, holder = (Operand(side.geometry.mesh, side.poses) for side in (inner, outer))
            points += [found for _, found in find_contained(held, holder, _ONE_ROW)]
    return np.concatenate(points)


def _between_hulls(a: CollisionObject, b: CollisionObject) -> Separation:
    hulls = a.geometry.mesh.convex_hull, b.geometry.mesh.convex_hull
    return queries.distance(*hulls, a.poses[0], b.poses[0])


def _face_exits(a: CollisionObject, b: CollisionObject, pairs: Ints) -> tuple[Floats, Floats]:
    """For each pair, the shorter way to bring one face in front of the other: normal and depth."""
    (faces_a, normals_a), (faces_b, normals_b) = _faces(a, pairs[:, 0]), _faces(b, pairs[:, 1])
    behind_a = np.einsum("kcx,kx->kc", faces_a[:, :1] - faces_b, normals_a).max(axis=1, initial=0)
    behind_b = np.einsum("kcx,kx->kc", faces_b[:, :1] - faces_a, normals_b).max(axis=1, initial=0)
    normals = np.where((behind_a <= behind_b)[:, None], normals_a, -normals_b)
    return normals, np.minimum(behind_a, behind_b)


def _faces(side: CollisionObject, faces: Ints) -> tuple[Floats, Floats]:
    """Corners and outward normals, in the world."""
    mesh = side.geometry.mesh
    corners = mapped(side.poses, mesh.vertices[mesh.faces[faces]])
    return corners, unit_normals(corners) * np.sign(np.linalg.det(side.poses[0, :3, :3]))
