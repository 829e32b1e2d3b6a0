"""The objects of a `CollisionManager`, and the queries on two of them.

As in trimesh, a convex mesh is a solid, and two that overlap have a single penetration depth.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from meshclash.bvh.collide.queries import pairs_between
from meshclash.bvh.distance.queries import distances_between
from meshclash.bvh.layout import face_corners, open_tree
from meshclash.bvh.transform import map_triangle
from meshclash.compat.data import ContactData, DistanceData
from meshclash.compat.records import describe, object_at, pose_of
from meshclash.convex import queries
from meshclash.convex.results import Separation
from meshclash.kernel.arrays import Floats, Ints, Record
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.memory import address_of
from meshclash.kernel.poses import determinant
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, cross, dot, negated, store3, sub
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.faces import normalised
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import find_contained
from meshclash.mesh.pair.operands import Operand

_NO_FACES = (-1, -1)
_ONE_ROW = np.zeros(1, np.int64)


class Geometry:
    """A mesh that several objects can share. Only a `solid` one can contain another object."""

    def __init__(self, mesh: Mesh, convex: bool, solid: bool) -> None:
        self.mesh, self.convex, self.solid = mesh, convex, solid
        self.record = describe(mesh, convex, solid)

    def __reduce__(self) -> tuple[Any, ...]:
        return Geometry, (self.mesh, self.convex, self.solid)


class CollisionObject:
    """A named geometry, and the record that kernels read at `address`. `Group` sets its pose."""

    def __init__(self, name: Hashable, geometry: Geometry, rank: int, leaf: int) -> None:
        self.name, self.geometry, self.rank, self.leaf = name, geometry, rank, leaf
        # NumPy copies plain bytes much faster than records.
        record = np.frombuffer(bytearray(geometry.record.tobytes()), geometry.record.dtype)
        record["rank"] = rank
        self.poses: Floats = record["poses"][0]  # (1, 4, 4), which keeps the record alive
        self.address = address_of(self.poses)


def are_nested(a: CollisionObject, b: CollisionObject) -> bool:
    return _contained_point(a, b) is not None


def contacts_of(a: CollisionObject, b: CollisionObject) -> list[ContactData]:
    """List the contacts of two objects that collide.

    Each pair of intersecting faces has one. Two convex or nested objects have a single contact.
    """
    names = a.name, b.name
    if a.geometry.convex and b.geometry.convex:
        overlap = _between_hulls(a, b)
        point = (overlap.point_a + overlap.point_b) / 2
        return [ContactData(names, _NO_FACES, point, overlap.normal, overlap.depth)]
    mesh_a, mesh_b = a.geometry.mesh, b.geometry.mesh
    found = pairs_between(mesh_a.bvh._handle, mesh_b.bvh._handle, a.poses, b.poses)
    if not len(found.faces) and (inside := _contained_point(a, b)) is not None:
        closest = distances_between(mesh_a.bvh, mesh_b.bvh, a.poses, b.poses)
        normal = normalised(closest["point_a"] - closest["point_b"])[0]
        return [ContactData(names, _NO_FACES, inside, normal, float(closest["distance"][0]))]
    points = Contacts(found, posed(mesh_a, a.poses), posed(mesh_b, b.poses)).points.copy()
    normals, depths = np.empty_like(points), np.empty(len(points))
    _find_penetrations(a.address, b.address, found.faces, normals, depths)
    rows = zip(found.faces.tolist(), points, normals, depths.tolist())
    return [ContactData(names, *row) for row in rows]


def overlap_of(a: CollisionObject, b: CollisionObject, intersect: bool) -> DistanceData | None:
    """Find the distance of two objects that are nested, or are convex and `intersect`.

    It is minus the depth if both are convex, and otherwise 0. If they are neither, return `None`.
    """
    names = a.name, b.name
    if not intersect:
        if (inside := _contained_point(a, b)) is None:
            return None
        if not (a.geometry.convex and b.geometry.convex):
            return DistanceData(names, _NO_FACES, (inside, inside.copy()), 0.0)
    overlap = _between_hulls(a, b)
    return DistanceData(names, _NO_FACES, (overlap.point_a, overlap.point_b), 0 - overlap.depth)


def _contained_point(a: CollisionObject, b: CollisionObject) -> Floats | None:
    """Return a point of a component that lies inside the other object, if that is a solid."""
    for inner, outer in ((a, b), (b, a)):
        if outer.geometry.solid:
            operands = [Operand(item.geometry.mesh, item.poses) for item in (inner, outer)]
            for _, points in find_contained(operands[0], operands[1], _ONE_ROW):
                if len(points):
                    return np.array(points[0])
    return None


def _between_hulls(a: CollisionObject, b: CollisionObject) -> Separation:
    hulls = a.geometry.mesh.convex_hull, b.geometry.mesh.convex_hull
    return queries.distance(*hulls, a.poses[0], b.poses[0])


@kernel
def _find_penetrations(
    address_a: int, address_b: int, pairs: Ints, normals: Floats, depths: Floats
) -> None:
    """Write a normal and a depth for each pair of faces.

    They are the shorter of the two moves that put one face wholly in front of the other's plane.
    """
    for row in range(len(pairs)):
        face_a, normal_a = _face_of(object_at(address_a), pairs[row, 0])
        face_b, normal_b = _face_of(object_at(address_b), pairs[row, 1])
        behind_a = _depth_behind(face_a[0], normal_a, face_b)
        behind_b = _depth_behind(face_b[0], normal_b, face_a)
        store3(normals, row, normal_a if behind_a <= behind_b else negated(normal_b))
        depths[row] = min(behind_a, behind_b)


@inlined
def _face_of(item: Record, face: int) -> tuple[Triangle, Vec3]:
    """Return a face's corners and its outward unit normal, in world space."""
    tree, pose = open_tree(item.tree), pose_of(item)
    corners = map_triangle(pose, face_corners(tree.vertices, tree.faces, face))
    x, y, z = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]))
    size = math.copysign(math.hypot(math.hypot(x, y), z), determinant(pose))
    return corners, (x / size, y / size, z / size) if size else ZERO


@inlined
def _depth_behind(origin: Vec3, normal: Vec3, face: Triangle) -> float:
    """Return how far a face reaches behind a plane, or 0."""
    depth = 0.0
    for corner in face:
        depth = max(depth, dot(sub(origin, corner), normal))
    return depth
