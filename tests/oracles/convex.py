"""References for convex shapes: closed-form support values, and poses to try."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import meshclash as mc


def build(description):
    """The shape that `hard_cases` describes by a dict."""
    arguments = {name: value for name, value in description.items() if name != "type"}
    return getattr(mc, description["type"].title())(**arguments)


def support_value(shape, pose, direction):
    """Return the support value of a posed shape along a direction, by a closed form."""
    local = direction @ pose[:3, :3]
    across, up = np.hypot(local[0], local[1]), local[2]
    match shape:
        case mc.Sphere():
            value = shape.radius * np.linalg.norm(local)
        case mc.Box():
            value = shape.half_extents @ np.abs(local)
        case mc.Capsule():
            value = shape.radius * np.linalg.norm(local) + shape.half_height * abs(up)
        case mc.Cylinder():
            value = shape.radius * across + shape.half_height * abs(up)
        case mc.Cone():
            value = max(shape.half_height * up, shape.radius * across - shape.half_height * up)
        case mc.Hull():
            value = (shape.points @ local).max()
    return value + direction @ pose[:3, 3]


def clearance(a, b, pose_a, pose_b, normal):
    """Return the separation of two projections on a unit axis: at most the signed distance."""
    return -support_value(b, pose_b, -normal) - support_value(a, pose_a, normal)


def entry_distance(starts, moves, points):
    """Return how far each segment runs before it enters the hull of `points`; inf on a miss."""
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices.T]
    normals = np.cross(b - a, c - a)
    normals = normals * np.sign((normals * hull.equations[:, :3]).sum(axis=1, keepdims=True))
    room, rates = (normals * a).sum(axis=1) - starts @ normals.T, moves @ normals.T
    times = room / np.where(rates == 0, 1, rates)
    enter = np.max(times, axis=1, where=rates < 0, initial=0)
    leave = np.min(times, axis=1, where=rates > 0, initial=1)
    hit = (enter <= leave) & ~((rates == 0) & (room < 0)).any(axis=1)
    return np.where(hit, enter * np.linalg.norm(moves, axis=1), np.inf)


def pose(shift=(0, 0, 0), linear=None):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.eye(3) if linear is None else linear, shift
    return matrix


def rotation(rng):
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()
