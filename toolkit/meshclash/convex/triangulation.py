"""The triangles of a convex hull, by Qhull. The points may be coplanar, collinear or equal."""

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Ints

# A width below this fraction of the largest coordinate counts as none. It is about 1,000 roundings,
# well above what rotating a flat set of points adds.
_FLAT = 1e-13
_THIN = 1e-3  # points with a smaller ratio of least to greatest width are stretched


def triangulate_hull(points: Floats) -> tuple[Floats, Indices]:
    """Return the hull's vertices, in the order of `points`, and its outward faces.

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
    """Stretch thin points along their principal axes, and drop any axis without width."""
    centred = (points - points[0]) / (np.abs(points).max() or 1.0)
    axes = np.linalg.svd(np.vstack([centred, np.zeros((2, 3))]), full_matrices=False).Vh
    coordinates = centred @ axes.T * np.sign(np.linalg.det(axes))
    widths = np.ptp(coordinates, axis=0)
    if widths.min() > _THIN * widths.max() > _FLAT:  # a rotation would spoil exact coplanarity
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
