"""Meshes and poses for queries on two shapes, and their distance by brute force."""

import numpy as np
import trimesh

import meshclash as mc
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.poses import Pose
from oracles.convex import pose, rotation
from oracles.points import surface_distances


def box(low, high, subdivisions=0):
    cube = trimesh.creation.box()
    for _ in range(subdivisions):
        cube = cube.subdivide()
    low, high = np.broadcast_to(low, 3), np.broadcast_to(high, 3)
    return mc.Mesh(low + (cube.vertices + 0.5) * (high - low), cube.faces)


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts)]
    return mc.Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def inside_out(mesh):
    return mc.Mesh(mesh.vertices, mesh.faces[:, ::-1])


def affine_poses(rng, count, spread):
    """Return poses that are in turn rigid, scaled and mirrored, and sheared."""
    poses = []
    for index in range(count):
        linear = rotation(rng)
        if index % 3:
            linear = linear * rng.uniform(0.3, 1.5, 3) * (1, 1, -1)
        if index % 3 == 2:
            linear = linear @ rotation(rng) * rng.choice([-1, 1])
        poses.append(pose(rng.normal(size=3) * spread, linear))
    return np.array(poses)


def in_world(points, matrix):
    x, y, z = (points[:, axis, None] * matrix[:3, axis] for axis in range(3))
    return x + y + z + matrix[:3, 3]


def kernel_pose(matrix):
    return Pose(*map(tuple, matrix[:3, :3].tolist()), tuple(matrix[:3, 3].tolist()))


def to_leaves(triangles):
    """Lay out (n, 3, 3) numbers as full leaves of a BVH. The count must be a multiple of 8."""
    return np.asarray(triangles, np.float32).reshape(-1, WIDTH, 9).transpose(0, 2, 1).ravel()


def from_leaves(words):
    return words.reshape(-1, 9, WIDTH).transpose(0, 2, 1).reshape(-1, 3, 3).astype(float)


def surface_gap(a, b, pose_a, pose_b):
    """Return the least distance over all vertex-face pairs and all edge-edge pairs."""
    at_a, at_b = in_world(a.vertices, pose_a), in_world(b.vertices, pose_b)
    if mc.triangles_intersect(at_a[a.faces][:, None], at_b[b.faces]).any():
        return 0.0
    corners = *surface_distances(at_a, a.faces, at_b), *surface_distances(at_b, b.faces, at_a)
    (p, u), (q, v) = _edges(at_a, a.faces), _edges(at_b, b.faces)
    offset, normal = q - p[:, None], np.cross(u[:, None], v)
    with np.errstate(invalid="ignore", divide="ignore"):
        square = (normal * normal).sum(axis=2)
        s = (np.cross(offset, v) * normal).sum(axis=2) / square
        t = (np.cross(offset, u[:, None]) * normal).sum(axis=2) / square
        distances = np.abs((offset * normal).sum(axis=2)) / np.sqrt(square)
    return distances.min(initial=min(corners), where=(s >= 0) & (s <= 1) & (t >= 0) & (t <= 1))


def _edges(vertices, faces):
    ends = np.unique(np.sort(trimesh.geometry.faces_to_edges(faces), axis=1), axis=0)
    return vertices[ends[:, 0]], vertices[ends[:, 1]] - vertices[ends[:, 0]]
