"""Arithmetic on stacks of triangles, (m, 3, 3), that several rules need."""

import numpy as np

from meshclash.builtin._arrays import Floats, Ints

# The barycentric coordinates of four sample points: the middle, then just inside each corner.
# They are uneven so that they avoid lines of symmetry, where other edges tend to lie.
SAMPLES = np.array([[0.32, 0.33, 0.35], [0.97, 0.01, 0.02], [0.02, 0.97, 0.01], [0.01, 0.02, 0.97]])

# Rounding a corner to float32 moves it by about 1e-7 of the face's length or more. Under this
# inverse aspect ratio that turns the normal by over half a degree.
_MIN_INVERSE_ASPECT = 1e-5

# A face under this inverse aspect ratio is a needle. Both numbers are heuristics that bound time.
_NEEDLE = 1e-3
_MAX_NEEDLES = 2000


def is_mirror(pose: Floats) -> bool:
    return bool(np.linalg.slogdet(pose[:3, :3])[0] < 0)


def dots(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...i,...i->...", a, b)
    return products


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def normalised(vectors: Floats) -> Floats:
    """Scale vectors to length 1. A zero vector stays zero."""
    sizes = lengths(vectors)[..., None]
    return vectors / np.where(sizes > 0, sizes, 1)


def area_vectors(triangles: Floats) -> Floats:
    """Return each triangle's normal, with a length of twice its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _longest_edges(triangles: Floats) -> Floats:
    longest: Floats = lengths(triangles - triangles[:, [1, 2, 0]]).max(axis=1)
    return longest


def inverse_aspect(triangles: Floats) -> Floats:
    """Return the shortest altitude over the longest edge: 0.87 if equilateral, 0 if degenerate."""
    longest = _longest_edges(triangles)
    ratios: Floats = lengths(area_vectors(triangles)) / np.where(longest > 0, longest, 1) ** 2
    return ratios


def reliable_normals(triangles: Floats) -> Floats:
    """Return unit normals, or zero for a face so thin that rounding sets its direction."""
    reliable = inverse_aspect(triangles) > _MIN_INVERSE_ASPECT
    return np.where(reliable[:, None], normalised(area_vectors(triangles)), 0.0)


def faces_to_probe(triangles: Floats) -> Ints:
    """Return the faces to cast rays from: all but the needles, and an even sample of those.

    The boxes of a triangle fan's needles all overlap, so a ray from each takes quadratic time.
    """
    wanted = inverse_aspect(triangles) >= _NEEDLE
    needles = np.flatnonzero(~wanted)
    wanted[needles[:: len(needles) // _MAX_NEEDLES + 1]] = True
    return np.flatnonzero(wanted)
