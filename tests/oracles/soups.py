"""Meshes and poses that are rich in exact coincidences."""

import numpy as np
from scipy.spatial.transform import Rotation

# (scale, offset) that keep small integers exact
SCALES_AND_OFFSETS = [(1.0, 0.0), (2.0**-100, 0.0), (2.0**100, 0.0), (1.0, 2.0**40)]


def lattice_soup(rng, count, size=6, extent=2):
    """(count, 3, 3) triangles on a small lattice: many touch, share corners or have no area."""
    starts = rng.integers(size, size=(count, 1, 3))
    return (starts + rng.integers(extent + 1, size=(count, 3, 3))).astype(float)


def unwelded(triangles):
    """Return the vertices and faces of a `Mesh` in which no two triangles share a vertex."""
    return triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)


def pose_of(linear=None, shift=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = np.eye(3) if linear is None else linear, shift
    return pose


def random_rotation(rng):
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def in_world(points, pose):
    """Apply a pose as the project defines world coordinates, rounding included."""
    x, y, z = (points[..., axis, None] for axis in range(3))
    return ((pose[:3, 0] * x + pose[:3, 1] * y) + pose[:3, 2] * z) + pose[:3, 3]
