"""The triangles of a convex hull, however flat."""

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Ints

_FLAT = 1e-13  # a thickness, as a share of the coordinates, that rounding alone can cause
_THIN = 1e-3


def triangulate_hull(points: Floats) -> tuple[Floats, Indices]:
    """The hull's vertices, in the order of `points`, and its outward faces.

    A polygon gets faces on both sides. A segment or a point gets one face without area.
    """
    coordinates = _principal_coordinates(points)
    if coordinates.shape[1] == 3:
        faces = _solid_faces(coordinates)
    elif coordinates.shape[1] == 2:
        faces = _polygon_faces(coordinates)
    else:
        position = coordinates.sum(axis=1)
        faces = np.array([[position.argmin(), position.argmax(), position.argmax()]])
    used, renumbered = np.unique(faces, return_inverse=True)
    return points[used], renumbered.reshape(-1, 3).astype(np.int32)


def _principal_coordinates(points: Floats) -> Floats:
    """The points in a right-handed frame in which they are not thin, less any axis of no width."""
    centred = (points - points[0]) / (np.abs(points).max() or 1.0)
    axes = np.linalg.svd(np.vstack([centred, np.zeros((2, 3))]), full_matrices=False).Vh
    coordinates = centred @ axes.T * np.sign(np.linalg.det(axes))
    widths = np.ptp(coordinates, axis=0)
    if widths.min() > _THIN * widths.max() > _FLAT:  # turning would blur what is exactly coplanar
        return np.asarray((points - points[0]) * 2.0 ** -np.frexp(np.abs(points).max())[1])
    return np.asarray(coordinates[:, widths > _FLAT] / widths[widths > _FLAT])


def _solid_faces(coordinates: Floats) -> Ints:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(coordinates, qhull_options="Q12")
    a, b, c = coordinates[hull.simplices.T]
    outward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    return np.asarray(np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1]))


def _polygon_faces(coordinates: Floats) -> Ints:
    from scipy.spatial import ConvexHull

    ring = ConvexHull(coordinates).vertices
    back = np.roll(ring[::-1], 2)  # a fan from the next vertex, so no diagonal is used twice
    fans = [np.broadcast_arrays(order[0], order[1:-1], order[2:]) for order in (ring, back)]
    return np.vstack([np.column_stack(fan) for fan in fans])
