"""Measuring and cleaning the triangles that OpenCASCADE makes of a body."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from meshclash.builtin._graphs import component_labels
from meshclash.builtin.readers._arrays import Floats, Ints
from meshclash.plugins import Patch

# Barycentric coordinates in steps of a sixth, which include the edges' midpoints and the centroid.
_SAMPLES = np.array([(i, j, 6 - i - j) for i in range(7) for j in range(7 - i)]) / 6
# The quadratic that is 1 at an edge's midpoint and 0 on the other edges, at each sample.
_EDGE_WEIGHTS = 4 * _SAMPLES * np.roll(_SAMPLES, -1, axis=1)
_FLAT = 1e-6  # unit normals in float32 are within this of each other on a plane
_COINCIDENT = 1e-6  # in metres; exporters join faces to about a micrometre


def without_collapsed_faces(patch: Patch) -> Patch:
    """Drop the triangles that have two corners in one place, as at a pole or an apex.

    Such a triangle has no area, and its two other edges coincide, so it leaves no hole.
    """
    corners = patch.vertices[patch.faces]
    kept = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)
    if kept.all():
        return patch
    face_material = None if patch.face_material is None else patch.face_material[kept]
    cleaned = replace(patch, faces=patch.faces[kept], face_material=face_material, source_face=None)
    return cleaned.compacted()


def sags(patch: Patch) -> Floats:
    """Estimate how far the surface is from each triangle, from its normals at the corners.

    A parabola over a chord d sags by |n . d| / 4, where n is its normal at either end. The mean for
    the two ends is taken, but at most twice the smaller, because an apex has no true normal. A
    quadratic through the three edges' sags gives the sag inside the triangle.
    """
    assert patch.normals is not None
    corners, normals = patch.vertices[patch.faces], patch.normals[patch.faces]
    chords = np.roll(corners, -1, axis=1) - corners
    at_start = -(normals * chords).sum(axis=2) / 4
    at_end = (np.roll(normals, -1, axis=1) * chords).sum(axis=2) / 4
    bound = 2 * np.minimum(np.abs(at_start), np.abs(at_end))
    edge_sags = np.clip((at_start + at_end) / 2, -bound, bound)
    edge_sags[np.abs(np.roll(normals, -1, axis=1) - normals).max(axis=2) < _FLAT] = 0
    largest = np.zeros(len(corners))
    for weights in _EDGE_WEIGHTS:
        np.maximum(largest, np.abs(edge_sags @ weights), out=largest)
    return largest


def predicted_face_count(patch: Patch, chord_error: float) -> float:
    """Estimate how many triangles the same surface needs for a smaller chord error.

    Sag falls with the square of a triangle's width. A triangle is divided in one direction where
    its normals are coplanar, as on a cylinder, and otherwise in two.
    """
    assert patch.normals is not None
    ratios = np.maximum(sags(patch) / chord_error, 1)
    doubly_curved = np.abs(np.linalg.det(patch.normals[patch.faces])) > _FLAT
    return float(np.where(doubly_curved, ratios, np.sqrt(ratios)).sum())


def widest_opening(patch: Patch) -> float:
    """Return the width of the widest hole or crack, as twice its area over its perimeter."""
    points, welded = np.unique(patch.vertices, axis=0, return_inverse=True)
    starts = welded.ravel()[patch.faces]
    ends = np.roll(starts, -1, axis=1)
    size = (len(points), len(points))
    uses = coo_array((np.ones(starts.size), (starts.ravel(), ends.ravel())), size).tocsr()
    # A boundary edge is used an odd number of times. Its direction is the one that is used more.
    excess = (uses - uses.T).tocoo()
    boundary = (excess.data > 0) & (excess.data % 2 == 1)
    if not boundary.any():
        return 0.0
    first, second = excess.row[boundary], excess.col[boundary]
    loops = component_labels(len(points), first, second)[first]
    a, b = points[first].astype(np.float64), points[second].astype(np.float64)
    areas = np.column_stack([np.bincount(loops, each) for each in np.cross(a, b).T])
    perimeters = np.bincount(loops, np.linalg.norm(b - a, axis=1))
    return float((np.linalg.norm(areas[loops], axis=1) / perimeters[loops]).max())


def touching_groups(patches: list[Patch]) -> Ints:
    """Label the patches so that those that share a vertex, directly or not, have one label."""
    vertices = np.concatenate([patch.vertices for patch in patches])
    owners = np.repeat(np.arange(len(patches)), [len(patch.vertices) for patch in patches])
    cells = np.rint(vertices / _COINCIDENT).astype(np.int64)
    _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return component_labels(len(patches), owners, owners[first[cell.ravel()]])
