"""The objects of a `CollisionManager`, and the queries on two of them.

As in trimesh, a convex mesh is a solid, and two that overlap have a single penetration depth.
"""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshclash.bvh.collide.queries import pairs_between
from meshclash.bvh.distance.queries import distances_between
from meshclash.compat.data import ContactData, DistanceData
from meshclash.convex import queries
from meshclash.convex.results import Separation
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import find_contained
from meshclash.mesh.pair.operands import Operand, to_world
from meshclash.mesh.pair.queries import contacts

_NO_FACES = (-1, -1)
_ONE_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class Geometry:
    """A mesh that several objects can share. Only a `solid` one can contain another object."""

    mesh: Mesh
    convex: bool
    solid: bool


class CollisionObject(NamedTuple):
    name: Hashable
    geometry: Geometry
    poses: Floats  # (1, 4, 4)
    bounds: Floats  # (2, 3), in world space


def make_object(name: Hashable, geometry: Geometry, pose: Floats) -> CollisionObject:
    poses = pose[None].copy()
    corners = to_world(poses, np.array([list(itertools.product(*geometry.mesh.bounds.T))]))[0]
    return CollisionObject(name, geometry, poses, np.array([corners.min(0), corners.max(0)]))


def collide(a: CollisionObject, b: CollisionObject) -> bool:
    handles = a.geometry.mesh.bvh._handle, b.geometry.mesh.bvh._handle
    found = pairs_between(*handles, a.poses, b.poses, first_only=True)
    return bool(len(found.pose) or len(_contained_points(a, b)))


def contacts_of(a: CollisionObject, b: CollisionObject) -> list[ContactData]:
    """List the contacts of two objects that collide.

    Each pair of intersecting faces has one. Two convex or nested objects have a single contact.
    """
    names = a.name, b.name
    if a.geometry.convex and b.geometry.convex:
        overlap = _between_hulls(a, b)
        point = (overlap.point_a + overlap.point_b) / 2
        return [ContactData(names, _NO_FACES, point, overlap.normal, overlap.depth)]
    found = contacts(a.geometry.mesh, b.geometry.mesh, a.poses, b.poses)
    if not found:
        closest = _surface_distance(a, b)
        normal = normalised(closest["point_a"] - closest["point_b"])[0]
        depth = float(closest["distance"][0])
        return [ContactData(names, _NO_FACES, _contained_points(a, b)[0], normal, depth)]
    normals, depths = _face_penetrations(a, b, found.pairs)
    rows = zip(found.pairs.tolist(), found.points.copy(), normals, depths.tolist())
    return [ContactData(names, *row) for row in rows]


def distance_within(a: CollisionObject, b: CollisionObject, bound: float) -> DistanceData:
    """Find the distance: infinite beyond `bound`, and minus the depth if convex meshes overlap."""
    names = a.name, b.name
    closest = _surface_distance(a, b, bound)[0]
    contained = _contained_points(a, b) if closest["distance"] else np.empty((0, 3))
    if a.geometry.convex and b.geometry.convex and (len(contained) or not closest["distance"]):
        overlap = _between_hulls(a, b)
        return DistanceData(names, _NO_FACES, (overlap.point_a, overlap.point_b), 0 - overlap.depth)
    if len(contained):
        return DistanceData(names, _NO_FACES, (contained[0], contained[0].copy()), 0.0)
    faces = int(closest["face_a"]), int(closest["face_b"])
    return DistanceData(
        names, faces, (closest["point_a"], closest["point_b"]), float(closest["distance"])
    )


def _surface_distance(a: CollisionObject, b: CollisionObject, bound: float = math.inf) -> Records:
    return distances_between(a.geometry.mesh.bvh, b.geometry.mesh.bvh, a.poses, b.poses, bound)


def _contained_points(a: CollisionObject, b: CollisionObject) -> Floats:
    """Return a point of each component that lies inside the other object, if that is a solid."""
    points = [np.empty((0, 3))]
    for inner, outer in ((a, b), (b, a)):
        if outer.geometry.solid:
            operands = [Operand(item.geometry.mesh, item.poses) for item in (inner, outer)]
            points += [found for _, found in find_contained(operands[0], operands[1], _ONE_ROW)]
    return np.concatenate(points)


def _between_hulls(a: CollisionObject, b: CollisionObject) -> Separation:
    hulls = a.geometry.mesh.convex_hull, b.geometry.mesh.convex_hull
    return queries.distance(*hulls, a.poses[0], b.poses[0])


def _face_penetrations(
    a: CollisionObject, b: CollisionObject, pairs: Ints
) -> tuple[Floats, Floats]:
    """Return a normal and a depth for each pair of faces.

    They are the shorter of the two moves that put one face wholly in front of the other's plane.
    """
    (faces_a, normals_a), (faces_b, normals_b) = _faces(a, pairs[:, 0]), _faces(b, pairs[:, 1])
    behind_a = np.einsum("kcx,kx->kc", faces_a[:, :1] - faces_b, normals_a).max(axis=1, initial=0)
    behind_b = np.einsum("kcx,kx->kc", faces_b[:, :1] - faces_a, normals_b).max(axis=1, initial=0)
    normals = np.where((behind_a <= behind_b)[:, None], normals_a, -normals_b)
    return normals, np.minimum(behind_a, behind_b)


def _faces(item: CollisionObject, faces: Ints) -> tuple[Floats, Floats]:
    """Return some faces' corners and outward unit normals, in world space."""
    mesh = item.geometry.mesh
    corners = to_world(item.poses, mesh.vertices[mesh.faces[faces]])
    return corners, unit_normals(corners) * np.sign(np.linalg.det(item.poses[0, :3, :3]))
