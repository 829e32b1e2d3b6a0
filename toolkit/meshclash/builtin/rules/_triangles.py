"""Arithmetic on stacks of triangles, (m, 3, 3), that several rules need."""

import numpy as np

from meshclash.builtin._arrays import Floats, Ints

# Barycentric: the middle, then just inside each corner. Uneven, to stay off lines of symmetry.
SAMPLES = np.array([[0.32, 0.33, 0.35], [0.97, 0.01, 0.02], [0.02, 0.97, 0.01], [0.01, 0.02, 0.97]])

_FLAT = 1e-5
_NEEDLE = 1e-3
_MOST_NEEDLES = 2000


def is_mirror(pose: Floats) -> bool:
    return bool(np.linalg.slogdet(pose[:3, :3])[0] < 0)


def dots(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...i,...i->...", a, b)
    return products


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def units(vectors: Floats) -> Floats:
    """At length 1; zero stays zero."""
    sizes = lengths(vectors)[..., None]
    return vectors / np.where(sizes > 0, sizes, 1)


def area_vectors(triangles: Floats) -> Floats:
    """Along each normal, and twice as long as the area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def longest_sides(triangles: Floats) -> Floats:
    longest: Floats = lengths(triangles - triangles[:, [1, 2, 0]]).max(axis=1)
    return longest


def slimness(triangles: Floats) -> Floats:
    """The least height over the longest side: 0.87 if equilateral, 0 if flat."""
    longest = longest_sides(triangles)
    ratios: Floats = lengths(area_vectors(triangles)) / np.where(longest > 0, longest, 1) ** 2
    return ratios


def sound_normals(triangles: Floats) -> Floats:
    """Unit normals; zero for a face so slim that rounding decides which way it looks."""
    return np.where(slimness(triangles)[:, None] > _FLAT, units(area_vectors(triangles)), 0.0)


def probed(triangles: Floats) -> Ints:
    """The faces to cast rays from: all, but only an even spread of very many needles.

    The boxes of a fan's needles all overlap, so a ray from each would take quadratic time.
    """
    wanted = slimness(triangles) >= _NEEDLE
    needles = np.flatnonzero(~wanted)
    wanted[needles[:: len(needles) // _MOST_NEEDLES + 1]] = True
    return np.flatnonzero(wanted)
