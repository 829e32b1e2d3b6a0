"""Point queries by brute force, and the meshes to try them on."""

import numpy as np
import trimesh


def solid_angle_sum(vertices, faces, points):
    """The generalised winding number by its definition."""
    sums = []
    for point in points:
        a, b, c = (vertices[faces] - point).transpose(1, 0, 2)
        la, lb, lc = (np.linalg.norm(corner, axis=1) for corner in (a, b, c))
        below = la * lb * lc + _dots(a, b) * lc + _dots(b, c) * la + _dots(c, a) * lb
        sums.append(np.arctan2(_dots(a, np.cross(b, c)), below).sum() / (2 * np.pi))
    return np.array(sums)


def face_distances(vertices, faces, point):
    """Return the distance to each face: to its plane if the point is over it, else to an edge."""
    corners = (vertices[faces] - point).transpose(1, 0, 2)
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    over, distances = normal.any(axis=1), []
    with np.errstate(invalid="ignore", divide="ignore"):
        for start, end in zip(corners, np.roll(corners, -1, axis=0)):
            edge = end - start
            t = np.nan_to_num(-_dots(start, edge) / _dots(edge, edge)).clip(0, 1)
            distances.append(np.linalg.norm(start + t[:, None] * edge, axis=1))
            over &= _dots(np.cross(start, edge), normal) >= 0
        to_plane = np.abs(_dots(corners[0], normal)) / np.linalg.norm(normal, axis=1)
    return np.where(over, to_plane, np.min(distances, axis=0))


def surface_distances(vertices, faces, points):
    return np.array([face_distances(vertices, faces, point).min() for point in points])


def cube():
    """Return the unit cube from 0 to 1, facing outward."""
    box = trimesh.creation.box()
    return np.array(box.vertices) + 0.5, np.array(box.faces)


def lumpy_ball(subdivisions=3):
    ball = trimesh.creation.icosphere(subdivisions)
    vertices = np.array(ball.vertices)
    return vertices * (1 + 0.25 * np.sin(5 * vertices).prod(axis=1))[:, None], np.array(ball.faces)


def soup(vertices, faces, rng, jitter):
    """Give each face corners of its own, and move them by about `jitter`."""
    corners = vertices[faces].reshape(-1, 3)
    return corners + rng.normal(0, jitter, corners.shape), np.arange(len(corners)).reshape(-1, 3)


def _dots(a, b):
    return np.einsum("ij,ij->i", a, b)
